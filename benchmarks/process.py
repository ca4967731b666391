"""Runs reprobot as a process of its own, and measures it."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Measured:
    output: str
    log: str
    seconds: float
    megabytes: int
    """The peak resident memory of reprobot's own process, without that of the snippets."""


def measure(
    words: Sequence[str],
    variables: Mapping[str, str],
    folder: Path,
    should_kill: Callable[[str], bool] = lambda _: False,
) -> Measured:
    """`should_kill` is given the log so far. Any other failure ends the benchmark."""
    began, kilobytes = time.monotonic(), 0
    with tempfile.NamedTemporaryFile() as output, tempfile.NamedTemporaryFile() as log:
        command = [sys.executable, "-m", "reprobot", *words]
        with subprocess.Popen(command, cwd=folder, env=variables, stdout=output, stderr=log) as process:
            while process.poll() is None:
                with suppress(IndexError):
                    kilobytes = int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
                if should_kill(Path(log.name).read_text()):
                    process.kill()
                time.sleep(0.2)
        if process.returncode > 0:
            sys.exit(Path(log.name).read_text())
        texts = Path(output.name).read_text(), Path(log.name).read_text()
    return Measured(*texts, time.monotonic() - began, kilobytes // 1024)
