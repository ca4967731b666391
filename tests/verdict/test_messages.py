import pytest

from reprobot.sandbox.model import Failure
from reprobot.verdict.failures import describe
from reprobot.verdict.messages import find_line, likeness

KERAS = """Exception encountered when calling layer "dense" (type Dense).

{}

Call arguments received by layer "dense" (type Dense):
  • inputs=tf.Tensor(shape=(2, 3), dtype=float32)
  • training=None"""

TRACED = """in user code:

    File "/home/someone/train.py", line 8, in step  *
        loss = model(batch, training=True) * weights / total

    ValueError: {}
"""


@pytest.mark.parametrize(
    ("known", "seen"),
    [
        ("cannot open /home/a/b/model.bin for writing", "cannot open /work/out/model.bin for writing"),
        ("<Node object at 0x7f12ab> is already attached", "<Node object at 0x55aa10> is already attached"),
        ("tensor input_12 has no known rank", "tensor input_3 has no known rank"),
        ("shapes (4,3) and (2,) not aligned", "shapes (8,3) and (5,) not aligned"),
        ("the axis is out of range", "the axis is out of range for this array; pass axis=None"),
        ("'Tensor' object has no attribute 'numpy'", "'SymbolicTensor' object has no attribute 'numpy'"),
        ("Mask rank must be known", KERAS.format("Mask rank must be known")),
        (TRACED.format("Mask rank must be known"), "Mask rank must be known"),
        ("local variable 'a' referenced before assignment", "cannot access local variable 'a' where it is not bound"),
        ("float division by zero", "division by zero"),
        ("Check failed: size >= 0 (0 vs. -1)", "Check failed: 0 <= size (-7 vs. 0)"),
        ("[0.25, 3]", "[np.float64(0.2500001), np.int64(3)]"),
    ],
)
def test_noise_does_not_make_another_message(known, seen):
    assert likeness(known, seen) == "same"


def test_a_reworded_message_is_known_by_what_survives():
    assert likeness("Cannot open group (key is taken)", "Cannot atomically open table (key is taken)") == "reworded"


@pytest.mark.parametrize(
    ("known", "seen"),
    [
        ("module 'lib' has no attribute 'alpha'", "module 'lib' has no attribute 'beta'"),
        ("f() got an unexpected keyword argument 'axis'", "f() got an unexpected keyword argument 'keepdims'"),
        ("cannot import name 'a' from 'lib'", "No module named 'lib'"),
        (KERAS.format("Mask rank must be known"), KERAS.format("Weights were not built")),
        (TRACED.format("Mask rank must be known"), TRACED.format("Weights were not built")),
        ("[(1, 2), (1, 3)]", "[]"),
        ("'left'", "'right'"),
        ("Check failed: size >= 0 (0 vs. -1)", "Check failed: dtype() == wanted (9 vs. 1) float expected"),
        ("'NoneType' object has no attribute 'shape'", "module 'lib' has no attribute 'shape'"),
        (
            "unsupported operand type(s) for +: 'int' and 'NoneType'",
            "unsupported operand type(s) for +: 'int' and 'str'",
        ),
        ("", "the input is empty"),
        ("the width must be positive", "the height must be an integer"),
    ],
)
def test_shared_boilerplate_does_not_make_the_same_message(known, seen):
    assert likeness(known, seen) == "different"


def test_a_log_line_is_found_at_another_level_and_source_line():
    reported = "2021-05-01 10:00:00.1: W lib/core/queue.cc:88] Queue 'q_17' is closing with items left"
    logged = "I0000 00:00:17.9 99 queue.cc:91] Queue 'q_2' is closing with items left"
    assert find_line(reported, f"I0000 00:00:17.5 99 pool.cc:3] Pool started\n{logged}") == logged


def test_warnings_about_different_things_do_not_match():
    wording = "The default value of `{}` will change from one to the other in the next release"
    assert find_line(wording.format("depth"), wording.format("width")) is None
    assert find_line("invalid value encountered in true_divide", "invalid value encountered in sqrt") is None
    assert find_line("invalid value encountered in true_divide", "a.py:1: invalid value encountered in divide")


def test_two_deprecations_are_not_one_warning():
    wording = "FutureWarning: {} is deprecated and will be removed in a future version"
    assert find_line(wording.format("Frame.append"), wording.format("Series.iteritems")) is None
    assert find_line(wording.format("Frame.append"), "/work/a.py:3: " + wording.format("Frame.append"))


@pytest.mark.parametrize(
    "message", [".* suffix is not allowed here", ":memory: is no path.", "expected one of:", "..."]
)
def test_a_message_keeps_its_own_punctuation(message):
    assert describe(Failure("exception", "ValueError", message)).quote == f"ValueError: {message}"
