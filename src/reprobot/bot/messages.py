"""What the bot says besides its findings."""

import os
from datetime import datetime

from reprobot.render.markdown import prose
from reprobot.text import one_line

USAGE = """\
| Command | What it does |
|---|---|
| `/repro [options]` | Runs the report, and finds where the bug came and went. |
| `/bisect [A..B] [options]` | Finds the change in a range, down to nightlies and commits. |
| `/repro off` | Stops the scheduled re-checks of this issue. |
| `/repro help` | Shows this. |

Options: `--reported VERSION`, `--versions A,B,C`, `--python X.Y`, `--with REQUIREMENT`, `--expect TEXT`, \
`--backend NAME`, `--gpu`, `--repeat N`, `--timeout SECONDS`, `--budget MINUTES`, `--date YYYY-MM-DD`, \
`--package NAME`.

A command starts its line. A fenced Python script in the same comment replaces the report's."""

PAUSED = "> ⏸️ Re-checks of this issue are off. `/repro` turns them on again."
LOST = "> ⚠️ The last run was lost before it could answer. `/repro` tries again."
UNFINISHED = "It was cancelled, ran out of time or gave no usable result."
NO_GPU_RESULT = "> ⚠️ The GPU runner gave no result, so these findings are from the CPU alone."


def mistyped(problem: str) -> str:
    return f"That command was not run: {_inert(problem)}\n\n{USAGE}"


def running(verb: str, started: datetime, progress: str = "") -> str:
    now = f" Now: {_inert(progress, 200)}" if progress else ""
    return f"> ⏳ {verb} since {started:%Y-%m-%d %H:%M} UTC{_log_link()}.{now}"


def failed(reason: str) -> str:
    return f"> ⚠️ The last run gave no answer{_log_link()}. {_inert(reason)} `/repro` tries again."


def earlier_findings(markdown: str) -> str:
    return f"<details><summary>Earlier findings, which re-checks follow</summary>\n\n{markdown}\n\n</details>"


def _inert(text: str, width: int = 300) -> str:
    return prose(one_line(text, width))


def _log_link() -> str:
    server, repository, run = (os.environ.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "RUN_ID"))
    return f" ([log]({server}/{repository}/actions/runs/{run}))" if server and run else ""
