from datetime import UTC, datetime

import pytest

from reprobot.catalog.model import Build
from reprobot.catalog.pythons import PYTHONS, choose_python, fallback_pythons

COMPILED = ("3.8", "3.9", "3.10")


def build(year, pythons):
    return Build("demo", "1.0", uploaded=datetime(year, 1, 1, tzinfo=UTC) if year else None, pythons=pythons)


@pytest.mark.parametrize(
    ("year", "pythons", "wanted", "chosen"),
    [
        (2022, COMPILED, "3.9", "3.9"),
        (2022, COMPILED, "3.9.18", "3.9"),
        (2022, COMPILED, "3.13", "3.10"),
        (2022, COMPILED, "2.7", "3.8"),
        (2021, PYTHONS, None, "3.9"),
        (2014, PYTHONS, None, "3.6"),
        (None, COMPILED, None, "3.10"),
        (2022, (), "3.9", None),
    ],
)
def test_the_python_is_the_reporters_or_the_nearest_or_that_of_the_day(year, pythons, wanted, chosen):
    assert choose_python(build(year, pythons), wanted) == chosen


def test_an_old_pure_release_falls_back_on_the_pythons_of_its_day():
    assert fallback_pythons(build(2021, PYTHONS), "3.13") == ["3.9", "3.8", "3.7"]
    assert fallback_pythons(build(2021, PYTHONS), "3.9") == ["3.8", "3.7"]
    assert fallback_pythons(build(2021, ("3.9",)), "3.9") == []
