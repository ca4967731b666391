title: SymPy
modules: [sympy]
imports:
  sp: import sympy as sp
  sym: import sympy as sym
names:
  sympy: >-
    Abs Add And Array Basic Derivative Dummy E Eq Expr FiniteSet Float Function I Identity Integer Integral Interval
    Lambda Limit Matrix MatrixSymbol Max Min Mod Mul N Ne Not Or Piecewise Point Poly Pow Product Rational S Sum
    Symbol Tuple Union acos apart asin atan atan2 binomial cancel ccode ceiling collect conjugate cos cosh cot cse
    diag diff dsolve exp expand eye factor factorial floor gamma im integrate lambdify latex limit linsolve log nan
    nsimplify ones oo pi pprint pretty refine roots series sign simplify sin sinh solve solveset sqrt srepr summation
    symbols sympify tan tanh together trigsimp var zeros zoo
  sympy.abc: x y z
