"""Failures that say nothing about the bug: no network, GPU or user's file here, or no such feature in that release."""

import re

from reprobot.sandbox.model import Limit, Raised, StepRun
from reprobot.verdict.messages import built_in_types, missing_name

LIMITS: dict[Limit, str] = {
    "time": "ran out of time",
    "memory": "hit the memory limit",
    "processes": "hit the limit on processes",
    "disk": "hit the disk limit",
    "output": "hit the limit on output",
}

_LACKS = {
    "needs the network": re.compile(
        r"name resolution|Name or service not known|Network is unreachable|URL fetch failure|urlopen error"
        r"|Max retries exceeded|Could(?:n't| not) (?:resolve host|connect to|reach)|couldn't connect to"
        r"|Error downloading |Failed to establish a new connection"
    ),
    "needs a GPU": re.compile(
        r"not compiled with CUDA|[Nn]o NVIDIA driver|No CUDA GPUs|CUDA driver version is insufficient"
        r"|Unknown backend:? '?(?:gpu|cuda|tpu)|Unable to initialize backend|no CUDA-capable device"
        r"|(?i:device specification '[^']*GPU|GPU:\d+ unknown device|assigned to \S*GPU:\d+ but available)"
        r"|Please provide a TPU Name|GPU device not found|not linked with support for mps"
    ),
    "needs a display": re.compile(r"no display name|could not connect to display"),
    "needs input": re.compile(r"EOF when reading a line"),
}
_ASKS_FOR_GPU = re.compile(r"(?i)gpus?\b|physical_devices|cuda\.(?:is_available|device_count)|is_gpu_available")
_NO_FILE = re.compile(r"No such file|[Nn]o file or directory|does not exist|[Nn]ot found|Could not open|Unable to open")
_PATH = re.compile(r"""["']([^"'\n]{2,300})["']""")


def lack(raised: Raised, line: str, source: str) -> str | None:
    """What the run needed and did not have."""
    if reason := lack_in(raised.message):
        return reason
    if path := _missing_file(raised, source):
        return f"needs a file that is not here: {path}"
    is_check = {"IndexError", "AssertionError"} & {raised.exception, *raised.bases}
    return "needs a GPU" if is_check and _ASKS_FOR_GPU.search(line) else None


def lack_in(message: str) -> str | None:
    return next((reason for reason, pattern in _LACKS.items() if pattern.search(message)), None)


def lacks_feature(step: StepRun, source: str) -> bool:
    """Whether the step failed on a name that the snippet uses and the release does not have."""
    name = missing_name(step.raised.message) if step.raised and not built_in_types(step.raised.message) else None
    return name is not None and re.search(rf"\b{re.escape(name.rpartition('.')[2])}\b", source) is not None


def _missing_file(raised: Raised, source: str) -> str | None:
    """A path that the error names and the snippet uses only once: it is read, and nothing writes it."""
    if raised.exception == "KeyError" or not (
        _NO_FILE.search(raised.message) or raised.exception == "FileNotFoundError"
    ):
        return None
    for path in dict.fromkeys(_PATH.findall(source)):
        looks_like_path = re.search(r"[/\\]|\.\w{1,8}$", path)
        if looks_like_path and len(path) > 3 and path in raised.message and _uses(path, source) == 1:
            return str(path)
    return None


def _uses(path: str, source: str) -> int:
    """How often the snippet uses a path, as it stands or through a variable."""
    bound = re.search(rf"(?m)^\s*(\w+) *= *[\w.]*\(?r?.{re.escape(path)}.\)?\s*$", source)
    return source.count(path) + (len(re.findall(rf"\b{bound[1]}\b", source)) - 2 if bound else 0)
