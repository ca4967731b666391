"""Packages that a run turns out to need, though the script does not import them: an Excel engine, say. Pure."""

import re

from reprobot.report.known import STANDARD_MODULES
from reprobot.report.requirements import is_reporters_own
from reprobot.report.vocabulary import distribution_of
from reprobot.requirement import safe_requirement
from reprobot.sandbox.model import Run

_WANTED = re.compile(
    r"No module named '(\w+)'|Missing optional dependency '([\w-]+)'|pip install -?U? ?['\"`]?([A-Za-z][\w-]+)"
    r"|\brequires (?:the )?['\"`]?([\w-]+)['\"`]?(?: package| library)?(?: to be installed)?\.?$",
    re.MULTILINE,
)


def wanted_package(run: Run) -> str | None:
    raised = run.last_step.raised
    if not (
        raised and (raised.is_a("ImportError") or re.search(r"pip install|to be installed", raised.message[:2000]))
    ):
        return None
    found = _WANTED.search(raised.message[:2000])
    module = found[found.lastindex or 0] if found else ""
    if not module or module.startswith("_") or module in STANDARD_MODULES or is_reporters_own(module):
        return None
    return safe_requirement(distribution_of(module))
