import random

import pytest

from reprobot.cache import budget, folders
from reprobot.cli import main

MB = 10**6


@pytest.fixture
def versions(index):
    """Five releases of 10 MB each, with one dependency of 10 MB."""
    ballast = random.Random(0).randbytes(10 * MB)
    index.add("helper", "1", files={"helper/ballast": ballast})
    for version in "12345":
        index.add("demo", version, requires=["helper"], files={"demo/ballast": ballast})


def cached(bench):
    environments = bench.environments()
    return "".join(version for version in "12345" if environments.is_cached(bench.recipe(version)))


def counted(cache):
    return sum(entry.size for entry in budget.survey(cache))


def test_hard_links_are_counted_once(bench, versions):
    bench.use("1"), bench.use("2")
    kinds = ("wheels", "bytecode", "environments")

    estimate = sum(entry.size for entry in budget.survey(bench.cache) if entry.path.parent.name in kinds)

    assert estimate == pytest.approx(budget.disk_use(*(bench.cache / kind for kind in kinds)), rel=0.01)
    assert 30 * MB < estimate < 32 * MB


def test_what_was_used_longest_ago_goes_first_and_a_shared_wheel_stays(bench, index, versions):
    for version in "1231":
        bench.use(version)

    budget.make_room(bench.cache, counted(bench.cache) - 5 * MB)

    assert cached(bench) == "13"
    assert len(list(bench.cache.glob("wheels/demo*"))) == 2
    bench.use("2")
    assert index.downloads().count("helper-1-py3-none-any.whl") == 1


def test_installs_keep_the_cache_within_the_budget(bench, versions, monkeypatch):
    bench.use("1")
    most = counted(bench.cache) + 60 * MB
    monkeypatch.setenv("REPROBOT_CACHE_GB", str(most / budget.GB))
    with folders.hold(next(bench.cache.glob("conda/python*"))):
        for version in "2345":
            bench.use(version)

    assert cached(bench) == "345"


def test_clearing_spares_only_what_is_in_use(bench, versions, monkeypatch, capsys):
    monkeypatch.setenv("REPROBOT_CACHE_DIR", str(bench.cache))
    bench.use("1")
    with bench.environments().use(bench.lock("2")) as environment:
        assert main(["cache", "--clear"]) == 0

        assert list(bench.cache.glob("environments/[!.]*")) == [environment.path]
        assert folders.whole(environment.path)
    assert "Total                   0.02 GB of 8 GB" in capsys.readouterr().out
    assert main(["cache", "--clear"]) == 0
    assert "Total                   0.00 GB" in capsys.readouterr().out


def test_pruning_within_the_budget_removes_nothing(bench, versions, monkeypatch):
    monkeypatch.setenv("REPROBOT_CACHE_DIR", str(bench.cache))
    bench.use("1")

    assert main(["cache", "--prune"]) == 0
    assert cached(bench) == "1"


@pytest.mark.parametrize("text", ["8GB", "-1", "nan", "inf"])
def test_a_budget_that_is_no_number_is_a_clear_error(monkeypatch, capsys, text):
    monkeypatch.setenv("REPROBOT_CACHE_GB", text)

    assert main(["cache"]) == 10
    assert "REPROBOT_CACHE_GB" in capsys.readouterr().err
