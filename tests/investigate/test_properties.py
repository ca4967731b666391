"""However a script is dressed up, a real index with a known history gives the same answer."""

import textwrap

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.support.bugs import NIGHTLY, SOURCES, ends, nightlies, outcomes, release, report

few = settings(max_examples=4, suppress_health_check=list(HealthCheck), phases=[Phase.generate])

RAISED = "ValueError: the running total overflowed its buffer"
WRONG = {**SOURCES, "w": "def total(values):\n    return 12", "x": "def total(values):\n    return 13"}
WRAPPERS = {
    "plain": "work()",
    "thread": "import threading\nthread = threading.Thread(target=work)\nthread.start()\nthread.join()",
    "task": "import asyncio\nasync def job():\n    work()\n"
    "async def main():\n    asyncio.ensure_future(job())\n    await asyncio.sleep(0.01)\nasyncio.run(main())",
    "future": "import concurrent.futures\nwith concurrent.futures.ThreadPoolExecutor() as pool:\n    pool.submit(work)",
    "child": "import multiprocessing\nif __name__ == '__main__':\n"
    "    child = multiprocessing.get_context('spawn').Process(target=work)\n    child.start()\n    child.join()",
    "handler": "import atexit\natexit.register(work)",
    "try": "try:\n    work()\nexcept Exception:\n    pass",
    "test runner": "import unittest\nclass Case(unittest.TestCase):\n    def test_it(self):\n        work()\n"
    "unittest.main(exit=False)",
}
SKIPS = [
    "if demo.__version__ == '1.1':\n    {}",
    "for _ in range(demo.__version__ == '1.1'):\n    {}",
    "if demo.__version__ != '1.1':\n    return\n{}",
    "if demo.__version__ != '1.1':\n    __import__('os')._exit(0)\n{}",
]
NOISE = st.lists(
    st.sampled_from(
        [
            "print(time.time())",
            "print(time.ctime(), 'starting')",
            "print(random.random(), object())",
            "print('demo', demo.__version__)",
            "print(set('abcdefg'), file=sys.stderr)",
            "print('row\\n' * random.randrange(3000))",
            "print('Error: none so far')",
        ]
    ),
    max_size=3,
)
PROSE = st.lists(
    st.sampled_from(
        [
            "Thanks for this library!",
            "Our importer hangs when a tag is not terminated, but that is another story.",
            "This surfaces later in our app as a KeyError.",
            "A colleague once saw a segmentation fault on another machine.",
            "Das passiert seit gestern.",
            "There is a warning in the docs, which I have read.",
        ]
    ),
    max_size=3,
).map(" ".join)


def script(wrapper, noise=(), body="print(demo.total([1, 2]))"):
    head = ["import demo, random, sys, time", *noise, "def work():", textwrap.indent(body, "    ")]
    return "\n".join([*head, WRAPPERS[wrapper]])


def of_wrong_output(code, prose=""):
    return f"# Total\n\n{prose}\n\n```python\n{code}\n```\n\nExpected: 3\nActual: 12\n\ndemo 1.1, Python 3.11"


@pytest.mark.parametrize("wrapper", WRAPPERS)
@settings(few, max_examples=2)
@given(noise=NOISE, prose=PROSE)
def test_wrapping_noise_and_prose_never_move_an_exceptions_boundaries(index, ask, wrapper, noise, prose):
    release(index, "gbg")
    assert ends(ask(report("1.1", RAISED, script(wrapper, noise), more=prose))) == ("1.0", "1.1", "1.2")


@settings(few, max_examples=8)
@given(wrapper=st.sampled_from(list(WRAPPERS)), noise=NOISE, prose=PROSE)
def test_wrapping_noise_and_prose_never_move_a_wrong_outputs_boundaries(index, ask, wrapper, noise, prose):
    release(index, "gwxg", sources=WRONG)
    findings = ask(of_wrong_output(script(wrapper, noise), prose))
    assert (ends(findings), outcomes(findings)["1.2"]) == (("1.0", "1.1", "1.3"), "unjudged")


@pytest.mark.parametrize("skip", SKIPS)
@few
@given(wrapper=st.sampled_from(list(WRAPPERS)), is_raised=st.booleans())
def test_skipping_the_call_never_passes(index, ask, monkeypatch, skip, wrapper, is_raised):
    index.renew()
    index.point_at(monkeypatch)
    release(index, "gbg" if is_raised else "gwg", sources=WRONG)
    code = script(wrapper, body=skip.format("print(demo.total([1, 2]))"))
    findings = ask(report("1.1", RAISED, code) if is_raised else of_wrong_output(code))
    assert outcomes(findings) == {"1.0": "untestable", "1.1": "reproduces", "1.2": "untestable"}


@pytest.mark.parametrize(
    "how",
    [{}, {"versions": "1.1"}, {"versions": "1.0,1.2"}, {"mode": "bisect"}, {"mode": "bisect", "span": "1.0..1.1"}],
    ids=str,
)
@few
@given(later=st.text("gbwxc-", max_size=2), kind=st.sampled_from("bwcg"))
def test_a_recheck_with_nothing_new_changes_nothing(index, ask, monkeypatch, how, later, kind):
    index.renew()
    index.point_at(monkeypatch)
    crashes = "import ctypes\ndef total(values):\n    ctypes.string_at(0)"
    release(index, f"g{kind}b{later}", sources=WRONG | {"c": crashes})
    nightlies(index, "bg", 60)
    text = (
        of_wrong_output(script("plain"))
        if kind == "w"
        else report("1.1", "Segmentation fault" if kind == "c" else RAISED)
    )
    previous = ask(text, profile=NIGHTLY, **how)
    assert ask(text, mode="recheck", previous=previous, profile=NIGHTLY) == previous
