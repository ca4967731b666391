import pytest
from reprobot.verdict.outputs import occurrences


@pytest.mark.parametrize(
    ("value", "output"),
    [
        ("42", "42\n"),
        ("42", "np.int64(42)\n"),
        ("42", "the total: 42\n"),
        ("array([1., 2.])", "[1.0 2.0]\n"),
        ("[1. 2.]", "array([1., 2.], dtype=float32)\n"),
        ("[[1 2]\n [3 4]]", "before\n[[1, 2], [3, 4]]\nafter\n"),
        ("first\nthird", "first\nsecond\nthird\n"),
        ("[1.2345678 2.5]", "[1.2345679 2.5]\n"),
        ("Int64Index([1, 1], dtype='int64')", "Index([1, 1], dtype='int64')\n"),
        ("tensor([1.], grad_fn=<AddBackward>)", "tensor([1.], grad_fn=<AddBackward0>)\n"),
    ],
)
def test_a_value_is_found_however_it_is_dressed(value, output):
    assert occurrences(value, "", output) == 1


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
        ("equal", "not equal\n"),
    ],
)
def test_a_value_is_not_found_in_another(value, output):
    assert occurrences(value, "", output) == 0


def test_spelling_counts_where_it_is_all_that_the_report_is_about():
    assert occurrences("np.int64(3)", "3", "3\n") == 0
    assert occurrences("3", "np.int64(3)", "np.int64(3)\n") == 0
    assert occurrences("3", "np.int64(3)", "3\n") == 1
