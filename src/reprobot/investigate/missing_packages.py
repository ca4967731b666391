"""Packages that a run turns out to need, though the script does not import them: an Excel engine, say. Pure."""

import re

from reprobot.report.known import STANDARD_MODULES
from reprobot.report.requirements import is_reporters_own
from reprobot.report.vocabulary import distribution_of
from reprobot.requirement import safe_requirement
from reprobot.sandbox.model import Run

_NAME = r"""(?:the |an? )?['"`]?([A-Za-z][\w-]+)['"`]?(?: (?:python )?(?:package|library|module))?"""
_IN_AN_IMPORT_ERROR = (r"No module named '(\w+)'", rf"Missing optional dependency {_NAME}", rf"\brequires {_NAME}\.?$")
_IN_ANY_ERROR = (
    r"""pip3? install (?:-U |--upgrade )?['"`]?([A-Za-z][\w-]+)""",
    rf"\b(?:must|please|needs? to|have to) (?:first )?install {_NAME}",
    rf"\b(?:requires|needs) {_NAME} (?:to be installed|but it (?:was|is) not)",
    rf"(?:^|[.:] ){_NAME} (?:(?:must|needs to) be installed|is not installed)",
)
_SPELLINGS = {"pytorch": "torch", "pil": "pillow"}
_PLAIN_WORDS = frozenset({"it", "them", "this", "that", "one", "either", "both", "at", "all", "with", "from", "extra"})


def wanted_package(run: Run) -> str | None:
    """The distribution that the run's last error plainly asks for."""
    raised = run.last_step.raised
    if raised is None:
        return None
    patterns = [*(_IN_AN_IMPORT_ERROR if raised.is_a("ImportError") else ()), *_IN_ANY_ERROR]
    found = (re.search(pattern, raised.message[:2000], re.IGNORECASE | re.MULTILINE) for pattern in patterns)
    module = next((each[1] for each in found if each and each[1].lower() not in _PLAIN_WORDS), "")
    if not module or module.startswith("_") or module in STANDARD_MODULES or is_reporters_own(module):
        return None
    return safe_requirement(_SPELLINGS.get(module.lower()) or distribution_of(module))
