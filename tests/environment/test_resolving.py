from datetime import UTC, datetime

import pytest

from reprobot.catalog.catalog import Catalog
from reprobot.catalog.tags import MACHINE
from reprobot.environment import locks
from reprobot.environment.model import Unavailable

COMPILED = f"cp311-cp311-manylinux2014_{MACHINE}"


@pytest.fixture
def history(index):
    index.add("demo", "1.0", "2023-02-01", requires=["helper>=1,<4"])
    for version, date in [("1", "2023-01-01"), ("2", "2023-02-02"), ("3", "2023-03-01"), ("4", "2023-04-01")]:
        index.add("helper", version, date)


def reason(result):
    assert isinstance(result, Unavailable), result
    return result.reason


def test_dependencies_are_those_of_two_days_after_the_upload(bench, history):
    assert bench.packages() == {"demo": "1.0", "helper": "2"}


def test_a_recipes_own_date_holds_even_before_the_upload(bench, history):
    assert bench.packages(as_of=datetime(2023, 6, 1, tzinfo=UTC))["helper"] == "3"
    assert bench.packages(as_of=datetime(2023, 1, 5, tzinfo=UTC))["helper"] == "1"


def test_a_wheel_that_came_long_after_its_release_has_its_own_date(bench, index, history):
    index.add("demo", "2.0", "2023-01-01", tag=f"cp310-cp310-manylinux2014_{MACHINE}", requires=["helper"])
    index.add("demo", "2.0", "2023-03-01", tag=COMPILED, requires=["helper"])

    assert bench.packages("2.0")["helper"] == "3"


def test_the_date_widens_no_further_than_it_must(bench, index):
    index.add("demo", "1.0", "2023-01-01", requires=["late"])
    index.add("late", "1", "2023-02-01")
    index.add("late", "2", "2023-09-01")

    lock = bench.lock()

    assert (lock.packages["late"], lock.as_of.date().isoformat()) == ("1", "2023-02-17")


def test_a_requirement_from_the_future_leaves_the_packages_dependencies_alone(bench, index, history):
    index.add("newer", "1", "2024-01-01", requires=["helper"])

    assert bench.packages(requirements=("newer",)) == {"demo": "1.0", "helper": "2", "newer": "1"}


def test_an_index_without_dates_gives_the_newest_dependencies(bench, index):
    index.add("demo", "1.0", None, requires=["helper"])
    index.add("helper", "5", None)

    assert bench.packages()["helper"] == "5"


@pytest.mark.parametrize("versions", [["1"], ["1", "2", "3"]])
def test_a_dependency_on_an_index_without_dates_leaves_the_others_dated(bench, index, history, monkeypatch, versions):
    index.add("demo", "2.0", "2023-02-01", requires=["helper", "in-house"])
    with type(index)(as_html=True) as private:
        monkeypatch.setenv("UV_INDEX", private.url)
        for version in versions:
            private.add("in-house", version, None)

        assert bench.packages("2.0") == {"demo": "2.0", "helper": "2", "in-house": versions[-1]}


def test_a_lighter_build_named_as_the_package_keeps_the_heavy_one_out(bench, index):
    bench.package = "tensorflow-cpu"
    index.add("tensorflow", "1.0")
    index.add("tensorflow-cpu", "1.0")

    assert bench.packages(requirements=("tensorflow",)) == {"tensorflow-cpu": "1.0"}


def test_a_yanked_release_installs_but_a_yanked_dependency_needs_a_pin(bench, index):
    index.add("demo", "1.0", yanked=True, requires=["helper"])
    index.add("helper", "1")
    index.add("helper", "2", yanked=True)

    assert bench.packages()["helper"] == "1"
    assert bench.packages(pins=(("helper", "2"),))["helper"] == "2"


@pytest.mark.parametrize(("pin", "version"), [("1", "1"), ("3+local", "3"), ("4", "2"), ("99", "2"), ("-e .", "2")])
def test_a_pin_holds_whatever_its_date_unless_it_cannot_be_met(bench, history, pin, version):
    pins = (("Helper", pin), ("unneeded", "1"), ("demo", "0.1"))

    assert bench.packages(pins=pins) == {"demo": "1.0", "helper": version}


def test_dropping_one_pin_keeps_the_others(bench, index, history):
    index.add("demo", "2.0", "2023-02-01", requires=["helper<4", "other"])
    index.add("other", "1")
    index.add("other", "2")

    assert bench.packages("2.0", pins=(("other", "1"), ("helper", "4"))) == {"demo": "2.0", "helper": "2", "other": "1"}


def test_a_swap_overrides_the_packages_metadata_and_the_date(bench, history):
    assert bench.packages(swaps=(bench.build("4", "helper"),))["helper"] == "4"


def test_a_swap_that_needs_something_newer_moves_nothing_else(bench, index, history):
    index.add("demo", "2.0", "2023-02-01", requires=["helper", "engine"])
    index.add("engine", "1")
    index.add("engine", "2", "2023-06-01", requires=["part"])
    index.add("part", "1", "2023-05-01")

    packages = bench.packages("2.0", swaps=(bench.build("2", "engine"),))

    assert packages == {"demo": "2.0", "helper": "2", "engine": "2", "part": "1"}


def test_a_nightly_and_its_package_take_each_others_place(bench, index):
    index.add("keras", "3.0")
    index.add("keras-nightly", "3.1.dev1", "2023-06-01")
    index.add("demo", "1.0", requires=["keras>=3"])
    index.add("demo", "2.0", "2023-06-01", requires=["keras-nightly"])

    assert bench.packages(swaps=(bench.build("3.1.dev1", "keras-nightly"),)).keys() == {"demo", "keras-nightly"}
    assert bench.packages("2.0", swaps=(bench.build("3.0", "keras"),)).keys() == {"demo", "keras"}


def test_the_lighter_build_stands_in_where_it_exists_and_is_never_doubled(bench, index):
    bench.building = {"light": "demo-cpu"}
    for name, version in [("demo", "1.0"), ("demo", "2.0"), ("demo-cpu", "2.0")]:
        index.add(name, version)
    index.add("addon", "1", requires=["demo"])

    assert bench.lock("1.0").distribution == "demo"
    assert bench.packages("2.0", requirements=("addon", "demo==1.0")) == {"demo-cpu": "2.0", "addon": "1"}
    assert bench.lock("2.0", light=False).distribution == "demo"
    assert bench.lock("2.0", device="gpu").distribution == "demo"


def test_keras_gets_the_backend_that_fits_it_whatever_that_asks_of_keras(bench, index):
    bench.package = "keras"
    index.add("keras", "2.9.0")
    index.add("keras", "3.0.0")
    for version in ("2.9.1", "2.15.0"):
        index.add("tensorflow", version, requires=["keras<3"])
    index.add("tensorflow-cpu", "2.15.0", requires=["keras<3"])
    index.add("jax", "1")
    index.add("jaxlib", "1")

    assert bench.packages("2.9.0") == {"keras": "2.9.0", "tensorflow": "2.9.1"}
    assert bench.packages("3.0.0", requirements=("tensorflow",)) == {"keras": "3.0.0", "tensorflow-cpu": "2.15.0"}
    assert bench.packages("3.0.0", backend="jax").keys() == {"keras", "jax", "jaxlib"}
    assert bench.lock("3.0.0", backend="jax").variables == {"KERAS_BACKEND": "jax"}
    assert "no backend named theano" in reason(bench.resolve("3.0.0", backend="theano"))


def test_a_requirement_that_names_the_package_keeps_its_extras(bench, index):
    metadata = "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\nProvides-Extra: x\nRequires-Dist: more; extra=='x'\n"
    index.add("demo", "1.0", files={"demo-1.0.dist-info/METADATA": metadata})
    index.add("more", "1")

    assert bench.packages(requirements=("demo[x]>=5",)) == {"demo": "1.0", "more": "1"}


def test_old_wheels_with_specifiers_that_are_no_longer_valid_resolve(bench, index):
    index.add("demo", "1.0", requires=["helper (>=2011k)"])
    index.add("helper", "1", requires=["zone (>dev)"])
    index.add("zone", "1")

    assert bench.packages() == {"demo": "1.0", "helper": "1", "zone": "1"}


@pytest.mark.parametrize(
    ("requirement", "told"),
    [
        ("absent", "needs absent, which the index lacks"),
        ("helper>9", "needs helper>9, which cannot be had"),
        ("sourcy", "needs sourcy, which cannot be had"),
        ("x @ http://127.0.0.1/x.whl", "not a package's name"),
        ("-e .", "not a package's name"),
    ],
)
def test_a_requirement_that_cannot_be_had_is_named(bench, index, history, requirement, told):
    index.add_source("sourcy", "1")

    assert told in reason(bench.resolve(requirements=(requirement,)))
    assert index.downloads() == []


def test_requirements_are_capped_and_can_be_restricted(bench, index, history, monkeypatch):
    index.add("big", "1")
    assert "more than 30" in reason(bench.resolve(requirements=tuple(f"p{number}" for number in range(31))))
    monkeypatch.setattr(locks, "MOST_REQUESTED_BYTES", 100)
    assert "needs big, which takes over" in reason(bench.resolve(requirements=("big",)))
    monkeypatch.setattr(locks, "MOST_REQUESTED_BYTES", 10**9)

    bench.allowed = ("helper",)
    assert "big, which is not among the allowed" in reason(bench.resolve(requirements=("big",)))
    assert "helper" in bench.packages(requirements=("Helper", "demo"))


def test_a_release_that_cannot_resolve_says_why(bench, index):
    index.add("demo", "1.0", requires=["gone"], requires_python=">=3.11")

    assert "gone was not found" in reason(bench.resolve())
    assert "does not install on Python 3.8" in reason(bench.resolve(python="3.8"))


def test_a_lock_is_kept_so_a_second_run_needs_no_index(bench, index, history):
    recipe = bench.recipe()
    first = bench.environments().resolve(recipe)
    index.faults["/"] = 500

    assert bench.environments().resolve(recipe) == first


def test_a_lock_whose_date_is_not_past_is_soon_made_again(bench, index, history, monkeypatch):
    monkeypatch.setattr(locks, "_PROVISIONAL_SECONDS", -1)
    future = datetime(2100, 1, 1, tzinfo=UTC)
    assert bench.packages(as_of=future)["helper"] == "3"
    index.add("helper", "3.5", "2024-01-01")

    assert bench.packages(as_of=future)["helper"] == "3.5"


@pytest.mark.parametrize("hashes", [True, False])
def test_an_overwritten_nightly_on_another_index_is_never_stale(bench, index, history, hashes):
    with type(index)(hashes=hashes, as_html=True) as nightlies:
        bench.building = {"nightly": {"index": nightlies.url, "together": ["demo-lib"]}}
        nightlies.add("demo-lib", "2.0.dev0", None)
        for night in ("monday", "tuesday"):
            nightlies.add("demo", "2.0.dev0", None, f"night = {night!r}", requires=["helper"])
            (build,) = Catalog(bench.cache).nightlies(bench.profile)

            assert bench.output("import demo, demo_lib, helper; print(demo.night)", build) == night
