import pytest

from reprobot.verdict.values import Closeness, compare, find


@pytest.mark.parametrize(
    ("value", "output"),
    [
        ("42", "42\n"),
        ("42", "np.int64(42)\n"),
        ("42", "the total: 42\n"),
        ("array([1., 2.])", "[1.0 2.0]\n"),
        ("[1. 2.]", "array([1., 2.], dtype=float32)\n"),
        ("[[1 2]\n [3 4]]", "before\n[[1, 2], [3, 4]]\nafter\n"),
        ("3.14", "3.14159\n"),
        ("(?, 18)", 'Tensor("x:0", shape=(?, 18), dtype=int32)\n'),
        ("-95.60989", "-95.6099\n"),
        ("{'b', 'a'}", "{'a', 'b'}\n"),
        ("[1.5, 2.5]", "tf.Tensor([1.5 2.5], shape=(2,), dtype=float32)\n"),
        ("4", "<tf.Tensor: shape=(1, 1), dtype=float32, numpy=array([[4.]], dtype=float32)>\n"),
        ("needle 7", "hay\n" * 5000 + "needle 7\n" + "hay\n" * 5000),
        ("first\nthird", "first\nsecond\nthird\n"),
        ("[1.2345678 2.5]", "[1.2345679 2.5]\n"),
        ("Int64Index([1, 1], dtype='int64')", "Index([1, 1], dtype='int64')\n"),
        ("tensor([1.], grad_fn=<AddBackward>)", "tensor([1.], grad_fn=<AddBackward0>)\n"),
    ],
    ids=lambda text: text[:30],
)
def test_a_value_is_found_however_a_release_or_a_reporter_writes_it(value, output):
    assert find(value, output.splitlines()).lines


@pytest.mark.parametrize(
    ("value", "output"),
    [
        ("42", "142\n"),
        ("42", "-42\n"),
        ("42", "[41, 42]\n"),
        ("42", "42.0\n"),
        ("(4,)", "(4, 1)\n"),
        ("[1, 2]", "[[1, 2]]\n"),
        ("x + 1", "x - 1\n"),
        ("x + 1", "2*x + 1\n"),
        ("0.30000000000000004", "0.3\n"),
        ("'1'", "1\n"),
        ("", "1\n"),
        ("0    1\ndtype: object", "0    1\ndtype: int64\n"),
        ("array([1, 2], dtype=int32)", "array([1, 2])\n"),
        ("tf.Tensor([1 2], shape=(2,), dtype=int64)", "tf.Tensor([1 2], shape=(2,), dtype=int32)\n"),
        ("a  b", "a b\n"),
        ("2  loaves", "2 loaves\n"),
        ("['a  b']", "['a b']\n"),
        ("a, b", "a b\n"),
        ("3.14", "3.15\n"),
        ("0.0", "1e-09\n"),
        ("equal", "not equal\n"),
    ],
)
def test_a_value_is_not_found_in_another(value, output):
    assert not find(value, output.splitlines()).lines


def test_a_value_takes_in_the_line_that_only_names_its_type():
    assert find("[[1. 2.]]", ["before", "tf.Tensor(", "[[1. 2.]], shape=(1, 2), dtype=float32)"]).lines == (1, 2)


def test_the_very_text_is_closer_than_the_same_value():
    assert find("np.int64(3)", ["3"]).closeness < find("3", ["3"]).closeness


@pytest.mark.parametrize(
    ("known", "seen", "is_same"),
    [
        ("[ 1.  2.]", "[1. 2.]", True),
        ("(1.0, True)", "(np.float64(1.0), np.True_)", True),
        ("0.12345678", "0.12345679", True),
        ('{"a":1}', '{"a": 1}', False),
        ("a b", "a  b", False),
        ("done", "done ", False),
        ("3.14", "3.14159", False),
        ("np.float32(1.0)", "np.float64(1.0)", False),
    ],
)
def test_between_builds_spacing_and_punctuation_count(known, seen, is_same):
    assert (compare([known], [seen]) > Closeness.NONE) == is_same
