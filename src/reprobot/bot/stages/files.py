"""The files that pass between the stages: `plan.json`, and under `results/` one file of JSON lines per shard."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from reprobot.bot.log import say
from reprobot.bot.stages.model import Plan, Result
from reprobot.errors import SourceError

_LARGEST_RESULT = 8_000_000


def save_plan(folder: Path, plan: Plan) -> str:
    """Write `plan.json`, remove earlier results, and return the file's SHA-256."""
    data = msgspec.json.encode(plan)
    write_file(folder / "plan.json", data, "wb")
    # Results that an earlier plan left here would be taken for this one's.
    for stale in (folder / "results").glob("shard-*.jsonl"):
        stale.unlink()
    return hashlib.sha256(data).hexdigest()


def load_plan(folder: Path, digest: str | None = None) -> Plan:
    path = folder / "plan.json"
    try:
        data = path.read_bytes()
        if digest and hashlib.sha256(data).hexdigest() != digest:
            raise SourceError(f"{path} is not the file that the plan stage wrote.")
        return msgspec.json.decode(data, type=Plan)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise SourceError(f"Cannot read the plan in {path} ({error}); the plan stage writes it.") from None


def add_result(folder: Path, shard: str, result: Result) -> None:
    """Append one line to the shard's file, so that a shard that is stopped keeps what it finished."""
    write_file(_results_path(folder, shard), msgspec.json.encode(result) + b"\n", "ab")


def read_results(folder: Path, shard: str) -> Iterator[Result]:
    """The results in a shard's file. A line that is not a valid result is logged and skipped."""
    path = _results_path(folder, shard)
    if not path.is_file():
        return
    with path.open("rb") as file:
        while line := file.readline(_LARGEST_RESULT):
            try:
                yield msgspec.json.decode(line, type=Result)
            except (ValueError, msgspec.DecodeError, RecursionError) as error:
                say(f"Skipping a line of {path.name} that is not a result: {error}")


def _results_path(folder: Path, shard: str) -> Path:
    return folder / "results" / f"shard-{shard}.jsonl"


def write_file(path: Path, data: bytes, mode: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(data)
    except OSError as error:
        raise SourceError(f"Cannot write {path}: {error.strerror}.") from None
