"""The host's reading of an answer that is not the driver's."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reprobot.sandbox.steps import read_step

from reprobot.errors import SandboxError
from reprobot.sandbox.exchange import KEPT, Exchanges
from reprobot.sandbox.model import Job

JOB = Job("python", (("python", "main.py"),))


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


def step(stdout=b"", status=b"[0, 0.1, false]"):
    return frames(stdout=stdout, stderr=b"", raised=b"", stack=b"", status=status)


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
        READY + step(b"x" * 4 * KEPT) + END,
        READY + step(status=b'["0"]') + END,
        READY + step() + frames(collected=b"x") + END,
        READY + step() + frames(end=b"other"),
    ],
    ids=["not ready", "no end", "no step", "a step too many", "too long", "bad status", "unasked file", "unknown cap"],
)
def test_any_other_answer_is_an_error(answer):
    with pytest.raises(SandboxError):
        Exchanges().run(JOB, Box(answer))


@given(st.text(), st.integers(0, 9), st.binary(), st.integers(-300, 300).filter(bool))
def test_the_line_is_always_one_of_the_jobs_own(code, number, note, returncode):
    stack = b'  File "main.py", line %d in f' % number
    told = {"stdout": b"", "stderr": note, "raised": note, "stack": stack, "status": b"[%d, 0, false]" % returncode}
    assert read_step(("bash",), {"main.py": code}, told).line in code
