"""What a run observes, in both sandboxes and on every Python."""

import pytest

from reprobot.cache import conda
from reprobot.catalog.pythons import PYTHONS
from reprobot.sandbox.model import Failure, Place
from tests.support.jobs import python_job

EVERYTHING = """\
import ctypes, json, multiprocessing, subprocess, sys, threading
def swallow():
    try:
        json.loads("é")
    except ValueError:
        pass
def crash():
    ctypes.string_at(0)
if __name__ == "__main__":
    thread = threading.Thread(target=swallow); thread.start(); thread.join()
    for method in ("fork", "spawn"):
        child = multiprocessing.get_context(method).Process(target=crash); child.start(); child.join()
    subprocess.call([sys.executable, "-c", "raise KeyError('in a child')"])
    subprocess.call(["sh", "-c", "exit 3"])
    if not sys.argv:
        print("never")
    held = b"x" * (40 << 20)
    print("traced", sys.gettrace() is not None)
"""


def at(*lines):
    return tuple(Place("main.py", line) for line in lines)


@pytest.fixture(params=PYTHONS)
def run(request, sandbox, shared_cache):
    prefix = conda.install([f"python={request.param}"], shared_cache)
    return lambda code, **fields: sandbox.run(python_job(prefix, code, **fields)).steps[0]


def test_every_python_tells_the_same(run):
    plain, traced = run(EVERYTHING), run(EVERYTHING, is_traced=True)
    for step in (plain, traced):
        failures = {(each.kind, each.name, each.place) for each in step.other_failures if each.is_shown}
        assert {("crash", "SIGSEGV", *at(8)), ("exception", "KeyError", None), ("exit", "3", *at(14))} <= failures
        assert (step.failure, step.memory_mb >= 40) == (None, True)
        assert [(each.place, each.is_direct) for each in step.printed_to_stdout] == [(*at(18), True)]
    assert (plain.stdout, plain.ran, traced.stdout) == ("traced False\n", frozenset(), "traced True\n")
    assert set(at(4, 8, 15)) <= traced.ran
    assert set(at(16)).isdisjoint(traced.ran)
    (caught,) = (each for each in traced.other_failures if not each.is_shown)
    assert (caught.name, caught.places) == ("json.decoder.JSONDecodeError", at(4))

    bases = ("LookupError", "Exception", "BaseException")
    assert run("def f():\n    {}['é']\nf()").failure == Failure("exception", "KeyError", "'é'", bases, at(3, 2))
    assert run("import ctypes\nctypes.string_at(0)").failure == Failure("crash", "SIGSEGV", places=at(2))
    assert not run("import sys\nsys.exit(0)\nprint(1)").finished
    early = run("import sys\nprint(sys.version_info < (3, 13))")
    assert early.stdout == f"{early.finished}\n"
