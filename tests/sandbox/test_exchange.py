"""The host's reading of an answer that is not the driver's."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprobot.errors import SandboxError
from reprobot.sandbox.exchange import Exchanges
from reprobot.sandbox.model import Job, Limits
from reprobot.sandbox.notes import read_step

JOB = Job("python", (("python", "main.py"),), limits=Limits(output_mb=1))


class Box:
    own_user_namespace = False

    def __init__(self, answer):
        self.output = io.BytesIO(answer)

    def send(self, request):
        pass

    def kill(self):
        pass

    def explain_silence(self, out_of_time):
        raise SandboxError("no answer")


def frames(**contents):
    return b"".join(b"%s %d\n%s" % (name.encode(), len(content), content) for name, content in contents.items())


def step(stdout=b"", status=b"[0, 0.1, 9]"):
    return frames(stdout=stdout, stderr=b"", events=b"", crashes=b"", stack=b"", status=status)


READY, END = frames(ready=b""), frames(end=b"")


def test_a_whole_answer_is_a_run():
    assert Exchanges().run(JOB, Box(READY + step(b"hello") + END)).steps[0].stdout == "hello"


@pytest.mark.parametrize(
    "answer",
    [
        step() + END,
        READY + step(),
        READY + END,
        READY + step() + step() + END,
        READY + step(b"x" * 2_000_000) + END,
        READY + step(status=b'["0"]') + END,
        READY + step() + frames(collected=b"x") + END,
        READY + step() + frames(end=b"other"),
    ],
    ids=["not ready", "no end", "no step", "a step too many", "too long", "bad status", "unasked file", "unknown cap"],
)
def test_any_other_answer_is_an_error(answer):
    with pytest.raises(SandboxError):
        Exchanges().run(JOB, Box(answer))


EVENTS = st.sampled_from(["ended", "child", "stdout", "ran", "test", "-11", "main.py:2", "/etc/passwd:1"]) | st.text()


@given(st.lists(st.lists(EVENTS, max_size=6)), st.binary(), st.integers(-300, 300).filter(bool))
def test_any_notes_are_read_and_name_only_the_jobs_own_files(records, noise, returncode):
    events = "\x1e".join("\0".join(record) for record in records).encode()
    told = {"stdout": b"", "stderr": noise, "events": events, "crashes": noise, "stack": noise}
    step = read_step(("bash",), {"main.py"}, told | {"status": b"[%d, 0, 0]" % returncode})
    places = [*step.ran, *(place for each in (step.failure, *step.other_failures) for place in each.places)]
    assert {place.file for place in places} <= {"main.py"}
