import math
import random
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reprobot.catalog.model import Build
from reprobot.verdict.history import look_ahead, look_back
from reprobot.verdict.model import Judgement
from reprobot.verdict.repeats import runs_wanted, tally
from reprobot.verdict.search import Hints, search

MARKS = {"g": "good", "b": "bad", "-": "neither"}


class Past:
    """A history written as one letter per release, uploaded in version order unless `days` says otherwise."""

    def __init__(self, letters, days=None, time_for=math.inf):
        first = datetime(2020, 1, 1, tzinfo=UTC)
        days = days or range(len(letters))
        self.builds = [Build("lib", str(n), uploaded=first + timedelta(days=day)) for n, day in enumerate(days)]
        self.letters, self.time_for = letters, time_for
        self.asked, self.confirmed = set(), set()

    def __call__(self, build, *, confirm=False):
        if build not in self.asked and len(self.asked) >= self.time_for:
            return None
        self.asked.add(build)
        if confirm:
            self.confirmed.add(build)
        return MARKS[self.letter(build)]

    def letter(self, build):
        return self.letters[int(build.version)]

    def around(self, start, observe=None):
        return look_back(self.builds[: start + 1], observe or self), look_ahead(
            self.builds, self.builds[start], observe or self
        )

    def changes(self, start, observe=None):
        changes = [change for history in self.around(start, observe) for change in history.changes]
        return [(change.kind, int(change.before.version), int(change.after.version)) for change in changes]


@st.composite
def histories(draw, letters="gb-"):
    stretches = draw(st.lists(st.tuples(st.sampled_from(letters), st.integers(1, 12)), max_size=8))
    text = "".join(letter * length for letter, length in stretches)
    start = draw(st.integers(0, len(text)))
    return text[:start] + "b" + text[start:], start


@settings(max_examples=400)
@given(histories(), st.randoms(use_true_random=False), st.booleans())
def test_every_boundary_that_is_named_is_true(history, rng, is_shuffled):
    letters, start = history
    past = Past(letters, [n + rng.randint(0, 30 * is_shuffled) for n in range(len(letters))])
    back, ahead = past.around(start)
    sides = {"regression": "gb", "return": "gb", "fix": "bg", "arrival": "-b", "departure": "b-"}
    for change in (*back.changes, *ahead.changes):
        assert int(change.before.version) < int(change.after.version)
        assert past.letter(change.before) + past.letter(change.after) == sides[change.kind]
        assert all(past.letter(build) == "-" or build not in past.asked for build in change.hidden) or back.backports
        if change.kind not in ("arrival", "departure"):
            assert {change.before, change.after} <= past.confirmed
        if not is_shuffled:
            assert list(change.hidden) == past.builds[int(change.before.version) + 1 : int(change.after.version)]


@given(st.integers(1, 2000), st.integers(1, 2000), st.integers(1, 2000), st.data())
def test_a_clean_history_takes_logarithmically_many_builds(before, bad, after, data):
    past = Past("g" * before + "b" * bad + "g" * after)
    start = before + data.draw(st.integers(0, bad - 1))
    assert past.changes(start) == [("regression", before - 1, before), ("fix", before + bad - 1, before + bad)]
    assert len(past.asked) <= 4 * math.log2(bad + 1) + 4


@given(st.integers(1, 500), st.integers(1, 500), st.integers(1, 500))
def test_a_long_gap_gives_its_exact_edges_in_logarithmically_many_builds(bad, gap, good):
    past = Past("b" * bad + "-" * gap + "g" * good)
    assert past.changes(0) == [("fix", bad - 1, bad + gap)]
    assert len(past.asked) <= 6 * math.log2(len(past.builds)) + 6


def flaky_changes(letters, start, rate, rng):
    """The boundaries found for a bug that shows at this rate, from a baseline of five runs of which the first hit."""
    past, runs = Past(letters), {}

    def observe(build, *, confirm=False, least=1):
        done = runs.setdefault(build, [])
        others = [tally(each) for other, each in runs.items() if other != build]
        while len(done) < least or len(done) < runs_wanted(tally(done), others, "bug", confirm=confirm):
            done.append(Judgement("reproduces" if past.letter(build) == "b" and rng.random() < rate else "passes"))
        return tally(done).mark()

    runs[past.builds[start]] = [Judgement("reproduces")]
    observe(past.builds[start], least=5)
    found = past.changes(start, observe)
    return past.changes(start, observe) if any(tally(each).is_flaky for each in runs.values()) else found


@pytest.mark.parametrize("rate", [0.3, 0.6, 0.8])
def test_a_flaky_bug_gives_a_false_boundary_less_than_once_in_five_hundred(rate):
    rng = random.Random(0)
    found = [flaky_changes("gbbbbbg", 3, rate, rng) for _ in range(2500)]
    assert sum(each != [("regression", 0, 1), ("fix", 5, 6)] for each in found) < 5


def test_a_bug_that_lives_in_one_release_is_found_from_its_neighbours():
    past = Past("g" * 50 + "b" + "g" * 50)
    assert past.changes(50) == [("regression", 49, 50), ("fix", 50, 51)]
    assert len(past.asked) == 4


def test_a_bug_that_is_back_in_the_latest_release_has_a_fix_and_a_return():
    assert Past("gbbggggbbb").changes(1) == [("regression", 0, 1), ("fix", 2, 3), ("return", 6, 7)]


def test_a_backport_is_not_the_last_good_release():
    past = Past("-bbggbbbg", days=[0, 1, 2, 20, 21, 3, 4, 5, 19])
    assert past.changes(7) == [("arrival", 0, 1), ("fix", 7, 8)]
    assert past.around(7)[0].backports == ((past.builds[4], past.builds[5]),)


def test_a_younger_release_of_a_line_that_never_had_the_bug_is_the_last_good_one():
    assert Past("ggggbb", days=[0, 1, 20, 21, 3, 4]).changes(5) == [("regression", 3, 4)]


def test_a_fix_on_an_old_line_does_not_make_the_next_line_a_return():
    assert Past("bbggbbgg", days=[0, 1, 20, 21, 3, 4, 19, 22]).changes(0) == [("fix", 1, 2), ("fix", 5, 6)]


def test_a_release_from_before_a_backported_regression_is_not_its_fix():
    assert Past("gbgbbg", days=[0, 50, 20, 51, 60, 70]).changes(1) == [("regression", 0, 1), ("fix", 4, 5)]


def test_a_fix_can_be_older_than_the_reported_release():
    assert Past("bbgg", days=[0, 50, 20, 51]).changes(1) == [("fix", 1, 2)]


def test_a_stretch_of_other_failures_does_not_hide_older_good_releases():
    assert Past("-" * 30 + "ggggg---bbb").changes(40) == [("regression", 34, 38)]


def test_when_time_runs_out_the_rest_is_named():
    past = Past("b" * 40 + "g" * 40, time_for=8)
    history = look_ahead(past.builds, past.builds[0], past)
    assert [(change.before.version, change.after.version) for change in history.changes] == [("32", "64")]
    assert history.left == tuple(past.builds[33:64])


def test_a_cached_build_near_the_middle_is_preferred():
    past = Past("b" * 5 + "g" * 16)
    search(past.builds, past, walk=False, hints=Hints(is_cheap=lambda build: build.version == "12"))
    assert past.builds[12] in past.asked
    assert past.builds[10] not in past.asked


def releases_of(series, patches):
    first = datetime(2020, 1, 1, tzinfo=UTC)
    names = [f"1.{minor}.{patch}" for minor in range(series) for patch in range(patches)]
    return [Build("lib", name, uploaded=first + timedelta(days=day)) for day, name in enumerate(names)]


def looked_back(builds, first_bad):
    asked = set()

    def observe(build, *, confirm=False):
        asked.add(build)
        return "bad" if builds.index(build) >= first_bad else "good"

    (change,) = look_back(builds, observe).changes
    return change, asked


@given(st.integers(1, 12), st.integers(2, 40), st.data())
def test_a_bug_from_any_patch_release_is_found_in_logarithmically_many_builds(series, patches, data):
    builds = releases_of(series, patches)
    first_bad = data.draw(st.integers(1, len(builds) - 1))
    change, asked = looked_back(builds, first_bad)
    assert (change.before, change.after) == (builds[first_bad - 1], builds[first_bad])
    assert len(asked) <= 2 * math.log2(len(builds)) + 4


def test_far_back_only_the_first_releases_of_series_are_tried_and_then_the_one_before():
    builds = releases_of(12, 5)
    _, asked = looked_back(builds, 15)
    assert [build.version for build in builds[:50] if build in asked and not build.version.endswith(".0")] == ["1.2.4"]
