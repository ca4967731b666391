"""What a script lacks and a run can find: the package's public names, and a package that an error asks for."""

import pytest

from reprobot.investigate.missing_packages import wanted_package
from reprobot.sandbox.model import Failure, Run, StepRun
from tests.support.bugs import BAD, GOOD, day, ends, report

SCRIPT = "import demo\nprint(total([1, 2]))"
ERROR = "ValueError: the running total overflowed its buffer"


def publish(index, **more):
    for number, source in enumerate((GOOD, BAD, GOOD)):
        files = {"demo/sums/__init__.py": "from ._own import *", "demo/sums/_own.py": source}
        files |= {f"demo/{name}.py": text for name, text in more.items()}
        index.add("demo", f"1.{number}", day(10 * number), "", files=files)


def test_a_public_name_is_found_in_the_installed_build(ask, index):
    publish(index, tests="def total(values): ...", uses="from demo.sums import total", broken="total = 1 / 0")
    findings = ask(report("1.1", ERROR, SCRIPT))
    assert ends(findings) == ("1.0", "1.1", "1.2")
    assert findings.program.repairs == ("added from demo.sums import total",)


@pytest.mark.parametrize(
    ("script", "more"),
    [
        (SCRIPT, {"other": "def total(values): ..."}),
        ("import demo\nprint(floor(1.5))", {"other": "from math import floor"}),
        ("import demo\nprint(total.fit())", {}),
    ],
    ids=["two-of-that-name", "not-its-own", "a-variable-of-that-name"],
)
def test_a_name_that_is_not_plainly_the_packages_is_still_asked_for(ask, index, script, more):
    publish(index, **more)
    findings = ask(report("1.1", ERROR, script))
    assert (findings.status, [each.kind for each in findings.obstacles]) == ("not-runnable", ["undefined-names"])


@pytest.mark.parametrize(
    ("error", "message", "package"),
    [
        ("ImportError", "You must install matplotlib to use plot_tree.", "matplotlib"),
        ("RuntimeError", "Please install the `h5py` package first.", "h5py"),
        ("ValueError", "Cannot draw. Pillow is not installed.", "pillow"),
        ("ImportError", "AutoModel requires the PyTorch library but it was not found.", "torch"),
        ("ImportError", "No module named 'yaml'", "pyyaml"),
        ("ImportError", "Missing optional dependency 'openpyxl'. Use pip to install it.", "openpyxl"),
        ("ValueError", "This solver requires y.", None),
        ("RuntimeError", "No engine was found. Please install one.", None),
    ],
)
def test_a_package_is_added_only_if_the_error_plainly_asks_for_it(error, message, package):
    assert wanted_package(Run((StepRun(1, Failure("exception", error, message)),))) == package
