import pytest

from reprobot.report.model import Program, Step
from reprobot.sandbox.model import Place
from reprobot.verdict.script import Script


@pytest.mark.parametrize(
    ("line", "is_check"),
    [
        ("assert conversion(1) == 2", True),
        ("assert platform_fee(1) == 2", True),
        ("assert demo.__version__ == '1.0'", False),
        ("assert sys.platform == 'win32'", False),
    ],
)
def test_only_an_assertion_about_the_version_or_the_system_is_no_check_of_the_result(line, is_check):
    assert Script(Program((Step("python", line, "a.py"),))).is_check(Place("a.py", 1)) == is_check
