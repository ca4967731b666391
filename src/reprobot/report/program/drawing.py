"""Makes a script draw what a window or a notebook drew for the reporter. Many faults show only then."""

import ast
import re

from reprobot.report.context import Context
from reprobot.report.syntax import dotted

_USES_PYPLOT = re.compile(r"^(?:import|from) .*\b(?:pyplot|pylab|seaborn)\b", re.MULTILINE)
_NOTEBOOK = re.compile(r"notebook|jupyter|colab|\wError +Traceback \(most", re.IGNORECASE)
_FRAME_OF_THE_SCRIPT = re.compile(r"in <module>|<cell line|^Cell In", re.MULTILINE)
"""A traceback frame in the script itself, as in `in <module>`. With one, the failure was not in drawing."""
_DRAW_VALUE = """
forms = ("_repr_mimebundle_", "_repr_html_", "_repr_png_", "_repr_svg_", "_repr_latex_")
[repr(last_value), *(getattr(last_value, form, str)() for form in forms)]"""
_DRAW_FIGURES = """
from matplotlib import pyplot
[pyplot.figure(number).canvas.draw() for number in pyplot.get_fignums()]"""


def with_drawing(code: str, tree: ast.Module, context: Context) -> tuple[str, list[str]]:
    """The code with lines added that draw its last value and its figures, and a description of each edit.

    Nothing is added if the report shows no failure, or shows it on a line other than `show()`.
    """
    symptom, last, edits = context.symptom, tree.body[-1] if tree.body else None, []
    if last is None or symptom is None or (symptom.line and "show(" not in symptom.line):
        return code, []
    has_figures = _USES_PYPLOT.search(code)
    is_shown_by_notebook = (has_figures or _NOTEBOOK.search(context.prose)) and _is_a_value(last)
    if is_shown_by_notebook and not (context.shows_values or _FRAME_OF_THE_SCRIPT.search(context.prose)):
        lines = code.split("\n")
        lines[last.lineno - 1] = f"last_value = {lines[last.lineno - 1]}"
        code = "\n".join(lines) + _DRAW_VALUE
        edits.append("drew the last value, as a notebook does")
    if has_figures and (symptom.line or "savefig(" not in code):
        code += _DRAW_FIGURES
        edits.append("drew the figures, as a window does")
    return code, edits


def _is_a_value(node: ast.stmt) -> bool:
    """Whether a notebook would display this statement's value, if it were the last of a cell."""
    if not isinstance(node, ast.Expr) or node.col_offset:
        return False
    called = dotted(node.value.func) if isinstance(node.value, ast.Call) else ""
    return called.rpartition(".")[2] not in ("print", "display", "show", "savefig")
