"""Failures that say nothing about the bug: no network, GPU or user's file here, or no such feature in that release."""

import re

from reprobot.report.known import STANDARD_MODULES
from reprobot.sandbox.model import Failure
from reprobot.verdict.messages import built_in_types, missing_name
from reprobot.verdict.model import Reason, Resource
from reprobot.verdict.script import Script

_MESSAGES: dict[Resource, re.Pattern[str]] = {
    "needs-network": re.compile(
        r"name resolution|Name or service not known|Network is unreachable|URL fetch failure|urlopen error"
        r"|Max retries exceeded|Could(?:n't| not) (?:resolve host|connect to|reach)|couldn't connect to"
        r"|Error downloading |locate the file on the Hub|Connection error|Failed to establish a new connection"
    ),
    "needs-gpu": re.compile(
        r"not compiled with CUDA|[Nn]o NVIDIA driver|No CUDA GPUs|CUDA driver version is insufficient"
        r"|Unknown backend:? '?(?:gpu|cuda|tpu)|Unable to initialize backend|no CUDA-capable device"
        r"|(?i:device specification '[^']*GPU|GPU:\d+ unknown device|assigned to \S*GPU:\d+ but available)"
        r"|Please provide a TPU Name|GPU device not found|not linked with support for mps"
    ),
    "needs-display": re.compile(r"no display name|could not connect to display"),
    "needs-input": re.compile(r"EOF when reading a line"),
}
_ASKS_FOR_GPU = re.compile(r"(?i)gpus?\b|physical_devices|cuda\.(?:is_available|device_count)|is_gpu_available")
_NO_FILE = re.compile(r"No such file|[Nn]o file or directory|does not exist|[Nn]ot found|Could not open|Unable to open")
_STRING_LITERAL = re.compile(r"""["']([^"'\n]{2,300})["']""")
_FROM_MODULE = re.compile(r"^(?:No module named|module) '(\w+)|^cannot import name '\w+' from '(\w+)")
"""Captures `m` in "No module named 'm'", "module 'm' has no ..." and "cannot import name 'x' from 'm'"."""
_NO_SUCH_API = re.compile(
    r"has no attribute|cannot import name|No module named|(?:was|been) removed|no longer supported"
    r"|positional argument|(?i:un(?:expected|recognized) keyword)"
)


def missing_resource(failure: Failure, script: Script) -> Reason | None:
    """What the run needed and did not have, if that is why it failed."""
    if failure.kind != "exception":
        return None
    if resource := next((name for name, pattern in _MESSAGES.items() if pattern.search(failure.message)), None):
        return Reason(resource)
    if path := _missing_file(failure, script.source):
        return Reason("needs-file", path)
    standard = _FROM_MODULE.search(failure.message[:500])
    if standard and standard[standard.lastindex or 0] in STANDARD_MODULES and is_api_mismatch(failure):
        return Reason("needs-python", failure.message.partition(" (")[0])
    module = missing_name(failure.message) if failure.is_a("ModuleNotFoundError") else None
    if module and "." not in module:
        return Reason("needs-package", module)
    line = script.text(failure.place)
    return Reason("needs-gpu") if failure.is_a("IndexError", "AssertionError") and _ASKS_FOR_GPU.search(line) else None


def lacks_feature(failure: Failure | None, source: str) -> bool:
    """Whether it failed on a name that the script uses and the release does not have."""
    name = missing_name(failure.message) if failure and not built_in_types(failure.message) else None
    return name is not None and re.search(rf"\b{re.escape(name.rpartition('.')[2])}\b", source) is not None


def is_api_mismatch(failure: Failure) -> bool:
    """Whether the failure suggests a broken script, or one written for another release, as an AttributeError does."""
    classes = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "SyntaxError")
    return failure.is_a(*classes) or bool(_NO_SUCH_API.search(failure.message[:1000]))


def _missing_file(failure: Failure, source: str) -> str | None:
    """The path of a file that the error says is missing, if the script uses it only once and so never writes it."""
    if failure.is_a("KeyError") or not (_NO_FILE.search(failure.message) or failure.is_a("FileNotFoundError")):
        return None
    for path in dict.fromkeys(_STRING_LITERAL.findall(source)):
        looks_like_path = re.search(r"[/\\]|\.\w{1,8}$", path)
        if looks_like_path and len(path) > 3 and path in failure.message and _count_uses(path, source) == 1:
            return str(path)
    return None


def _count_uses(path: str, source: str) -> int:
    """How often the snippet uses a path, as it stands or through a variable."""
    bound = re.search(rf"(?m)^\s*(\w+) *= *[\w.]*\(?r?.{re.escape(path)}.\)?\s*$", source)
    return source.count(path) + (len(re.findall(rf"\b{bound[1]}\b", source)) - 2 if bound else 0)
