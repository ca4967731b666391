import pytest

from reprobot.catalog.commits import commits_between
from reprobot.catalog.local import local_build
from reprobot.catalog.model import Build
from reprobot.catalog.tags import MACHINE
from reprobot.errors import UsageError
from reprobot.report.model import Program, Step
from tests.support.index import PYPROJECT, Served, project_files, tarred, wheel_files, zipped
from tests.support.repository import Repository

VERSION = "import demo; print(demo.__version__)"


def test_a_source_only_dependency_is_built_as_of_the_date_with_its_own_dependencies(bench, index):
    index.add("demo", "1.0", "2023-02-01", requires=["sourcy"])
    for version, date in [("1", "2022-01-01"), ("2", "2023-01-01"), ("3", "2023-06-01")]:
        index.add_source("sourcy", version, date, requires=["helper"])
    index.add("helper", "1")

    assert bench.output("import sourcy, helper; print(sourcy.__version__)") == "2"
    assert [name for name in index.downloads() if "sourcy" in name] == ["sourcy-2.tar.gz"]


def test_a_wheel_that_came_late_is_taken_in_place_of_a_build(bench, index):
    index.add("demo", "1.0", "2023-02-01", requires=["wrapper"])
    index.add_source("wrapper", "1", "2023-01-01", setup="raise SystemExit('not to be built')")
    index.add("wrapper", "1", "2023-11-01", tag=f"cp311-cp311-manylinux2014_{MACHINE}")

    lock = bench.lock()

    assert (lock.packages["wrapper"], lock.as_of.month) == ("1", 2)


def test_a_source_only_release_of_the_package_itself_is_built(bench, index):
    index.add_source("demo", "1.0")

    assert bench.output(VERSION) == "1.0"


def test_a_build_that_fails_is_unavailable_with_the_reason(bench, index):
    index.add("demo", "1.0", requires=["native"])
    index.add_source("native", "1", setup="import os, subprocess; subprocess.run([os.environ['CC']], check=True)")

    reason = bench.resolve().reason

    assert reason.startswith("native 1 does not build from source")
    assert "CalledProcessError" in reason


def test_build_requirements_are_installed_also_those_that_the_back_end_asks_for(bench, index):
    files = project_files("demo", "1.0", setup="import static, dynamic")
    files["pyproject.toml"] = PYPROJECT.replace("[]", '["static"]')
    files["backend.py"] += "def get_requires_for_build_wheel(config_settings=None): return ['dynamic']"
    index.files["demo-1.0.tar.gz"] = Served("demo", tarred("demo-1.0", files), "2023-01-01")
    index.add("static", "1")
    index.add("dynamic", "1")

    assert bench.packages() == {"demo": "1.0"}


def test_a_build_requirement_may_not_be_a_url(bench, index):
    files = project_files("demo", "1.0") | {"pyproject.toml": PYPROJECT.replace("[]", f'["x @ {index.url}x.whl"]')}
    index.files["demo-1.0.tar.gz"] = Served("demo", tarred("demo-1.0", files), "2023-01-01")

    assert "not plain package names" in bench.resolve().reason


def test_commits_are_built_and_a_broken_one_is_unavailable(bench, index, tmp_path):
    index.add("demo", "1.0", source="state = 'released'")
    index.add("helper", "1")
    told = "import os; open('wheel/demo/told.py', 'w').write(f'version = {os.environ[\"PBR_VERSION\"]!r}')"
    repository = Repository(tmp_path / "repository")
    repository.commit("first", project_files("demo", "1.0", "state = 'first'", setup=told), tag="v1.0")
    repository.commit("broken", {"setup.py": "raise ValueError('typo')"})
    last = repository.commit("last", project_files("demo", "1.0", "state = 'last'", setup=told, requires=["helper"]))
    ends = bench.build("1.0"), Build("demo", "2.0", revision=last)

    first, broken, last_commit = commits_between(str(repository.path), *ends, bench.cache)

    code = "import demo.told; print(demo.state, demo.told.version)"
    assert bench.output(code, first) == "first 1.0.post0"
    assert "ValueError: typo" in bench.resolve(broken).reason
    assert bench.output("import helper;" + code, last_commit) == "last 1.0.post2"
    assert bench.use(last_commit).revision == last


def test_a_local_wheel_is_read_anew_each_time_and_outranks_the_release(bench, index, tmp_path):
    index.add("demo", "1.0", source="state = 'released'")
    index.add("helper", "1")
    wheel = tmp_path / "demo-1.0-py3-none-any.whl"
    for state in ("first try", "second try"):
        wheel.write_bytes(zipped(wheel_files("demo", "1.0", f"state = {state!r}", requires=["helper"])))

        assert bench.output("import demo, helper; print(demo.state)", local_build(wheel)) == state


def test_a_virtual_environment_runs_with_its_editable_code_but_not_the_rest_of_the_checkout(bench, tmp_path):
    site, checkout = tmp_path / "venv/lib/python3.11/site-packages", tmp_path / "checkout"
    files = wheel_files("demo", "1.5", None, scripts={"tool": "demo:main"}, files={"demo.pth": f"{checkout}\n"})
    written = {site / name: text for name, text in files.items()}
    written |= {checkout / "demo/__init__.py": "def main(): print('fixed')", checkout / ".env": "secret"}
    for path, text in (written | {tmp_path / "venv/pyvenv.cfg": ""}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    build = local_build(tmp_path / "venv", "demo")

    run = bench.run(Program((Step("shell", f"tool; find /opt {checkout} -name .env"),)), build)

    assert (build.version, build.pythons, run.steps[0].stdout) == ("1.5", ("3.11",), "fixed\n")
    assert "lacks" in bench.resolve(build, requirements=("numpy",)).reason


@pytest.mark.parametrize("name", ["absent.whl", "demo-1.0-py3-none-any.whl", "notes.txt"])
def test_what_is_no_local_build_is_a_clear_error(tmp_path, name):
    if name != "absent.whl":
        (tmp_path / name).write_text("text")

    with pytest.raises(UsageError, match=name):
        local_build(tmp_path / name)
