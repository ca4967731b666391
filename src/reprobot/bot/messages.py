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
| `/repro confirm` | Says that what the script did is the bug, and tracks it. |
| `/repro same VERSION` | Says that this version's other failure is the same bug. |
| `/repro reduce` | Shrinks the script to what the bug needs. |
| `/repro test` | Writes the bug's regression test. |
| `/repro off` | Stops the scheduled re-checks of this issue. |
| `/repro help` | Shows this. |

Options: `--reported VERSION`, `--versions A,B,C`, `--python X.Y`, `--with REQUIREMENT`, `--expect TEXT`, \
`--backend NAME`, `--gpu`, `--repeat N`, `--timeout SECONDS`, `--budget MINUTES`, `--date YYYY-MM-DD`, \
`--quick`, `--package NAME`, `--env NAME=VALUE`, `--from COMMENT-URL`.

A command starts its line. A fenced Python script in the same comment replaces the report's."""

PAUSED = "> ⏸️ Re-checks of this issue are off. `/repro` turns them on again."
LOST = "> ⚠️ The last run was lost before it could answer. `/repro` tries again."
TURNED_OFF = "Re-checks of this issue were turned off from the Actions tab."
UNREADABLE = (
    "Re-checks of this issue have stopped, because the record in reprobot's earlier comment was changed or belongs to "
    "another repository. `/repro` starts them again."
)
UNFINISHED = "It was cancelled, ran out of time or gave no usable result."
NO_GPU_RESULT = "> ⚠️ The GPU runner gave no result, so these findings are from the CPU alone."


def mistyped(problem: str) -> str:
    return f"That command was not run: {_escaped(problem)}\n\n{USAGE}"


def same_again(started: datetime) -> str:
    return f"> Run again on {started:%Y-%m-%d at %H:%M} UTC{_log_link()}, with the same answer."


def failed(reason: str) -> str:
    return f"> ⚠️ The last run gave no answer{_log_link()}. {_escaped(reason)} `/repro` tries again."


def no_reply(reason: str) -> str:
    return f"That gave no result{_log_link()}. {_escaped(reason)}"


def earlier_findings(markdown: str) -> str:
    return f"<details><summary>Earlier findings, which re-checks follow</summary>\n\n{markdown}\n\n</details>"


def _escaped(text: str) -> str:
    return prose(one_line(text, 300))


def _log_link() -> str:
    server, repository, run = (os.environ.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "RUN_ID"))
    return f" ([log]({server}/{repository}/actions/runs/{run}))" if server and run else ""
