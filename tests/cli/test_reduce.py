import json

from tests.support.bugs import release, report

RAISES_IF = """def total(values, start=0, mode=""):
    if {}:
        raise ValueError('the running total overflowed its buffer')"""
SOURCES = {
    "g": RAISES_IF.format("mode != 'safe'"),
    "b": RAISES_IF.format("mode != 'safe' or 7 in values"),
    "w": "def total(values):\n    return 12",
}
LONG = """\
import json, math
import os
import demo

SIZE = 7  # é


class Unused:
    def method(self):
        return math.pi


def load(scale=1):
    print("loading é", os.sep)
    return [1, 2, 3, SIZE, 5, 6]


def main():
    values = load(scale=2)
    with open("log.json", "w") as log:
        json.dump(values, log)
    for _ in range(2):
        print(demo.total(values, start=0, mode="safe"))
    print("done")


if __name__ == "__main__":
    main()
"""


def test_a_script_shrinks_to_what_fails_on_the_bad_release_and_passes_on_the_good(empty_index, on_report):
    release(empty_index, "gb", sources=SOURCES)
    done = on_report("reduce", report("1.1", script=LONG), "--json")
    reduced = json.loads(done.stdout)
    assert (reduced["bad"], reduced["good"], reduced["is_finished"]) == ("1.1", ["1.0"], True)
    # Without the mode, the good release raises the same error.
    assert 'mode="safe"' in reduced["script"]
    assert "[7]" in reduced["script"]
    assert reduced["lines_after"] <= 5
    assert not any(word in reduced["script"] for word in ("json", "Unused", "main", "start", "for "))
    again = on_report("run", report("1.1", script=reduced["script"]), "--json")
    assert [json.loads(again.stdout)[end] for end in ("last_good", "first_bad")] == ["1.0", "1.1"]


def test_with_no_good_release_a_wrong_value_keeps_what_it_depends_on(empty_index, on_report):
    release(empty_index, "w", sources=SOURCES)
    script = "import demo, os\nother = os.sep\nprint(other)\nvalues = [1]\nvalues.append(2)\nprint(demo.total(values))"
    done = on_report("reduce", report("1.0", "12", script, more="It prints `12`, but should print `3`."))
    assert done.stdout.split("\n", 1)[1].split() == [
        "values",
        "=",
        "[1]",
        "values.append(2)",
        "print(demo.total(values))",
    ]
    assert "no release is known to pass" in done.stderr


def test_what_an_older_bad_release_needs_stays(empty_index, on_report):
    release(empty_index, "ob", sources={"o": RAISES_IF.format("start"), "b": RAISES_IF.format("True")})
    reduced = on_report("reduce", report("1.1", script='import demo\ndemo.total([7], start=1, mode="x")')).stdout
    assert "start=1" in reduced and "mode" not in reduced


def test_the_release_in_which_the_output_changed_guards_a_wrong_value(empty_index, on_report):
    returns = "def total(values, mode=''):\n    return {}"
    sources = {"w": returns.format(12), "c": returns.format("3 if mode else 1 / 0"), "l": returns.format(3)}
    release(empty_index, "wcl", sources=sources)
    script = 'import demo\nprint(demo.total([1, 2], mode="safe"))'
    done = on_report("reduce", report("1.0", "12", script, more="It prints `12`, which is wrong."))
    assert 'mode="safe"' in done.stdout and "prints something else on 1.1" in done.stderr


def test_random_seeds_stay(empty_index, on_report):
    release(empty_index, "gb", sources=SOURCES)
    script = """import demo, random
def draw(seed=None, size=1):
    return random.Random(seed).random() > 2
random.seed(1)
source = random.Random(2)
demo.total([7], mode="safe" if not draw(seed=3, size=4) and source.random() else "")"""
    reduced = on_report("reduce", report("1.1", script=script)).stdout
    assert all(seed in reduced for seed in ("random.seed(1)", "random.Random(2)", "seed=3"))


def test_a_report_that_does_not_reproduce_is_not_reduced(empty_index, on_report):
    release(empty_index, "g")
    done = on_report("reduce", report("1.0"))
    assert (done.returncode, done.stdout) == (12, "")


def test_a_release_that_prints_something_else_keeps_the_argument_that_has_no_effect(empty_index, on_report):
    sources = {
        "w": "def total(values, scale=1, log=0): return 12",
        "x": "def total(values, scale=1, log=0): return 12 * scale",
    }
    release(empty_index, "wx", sources=sources)
    script = "import demo\nprint(demo.total([1], scale=2, log=1))"
    done = on_report("reduce", report("1.0", "12", script, more="That output is wrong."))
    assert done.stdout.endswith("print(demo.total([], scale=2))\n")
    assert "prints something else on 1.1" in done.stderr
