title: NumPy
modules: [numpy]
scripts: [f2py]
imports:
  linalg: from numpy import linalg
  ma: from numpy import ma
names:
  numpy: arange array asarray dtype empty eye float32 float64 inf int32 int64 linspace nan ones zeros
  numpy.testing: assert_allclose assert_array_equal assert_equal
