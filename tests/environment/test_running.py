import os

import pytest

from reprobot.cache import folders
from reprobot.catalog.local import local_build
from reprobot.environment import control, jobs
from reprobot.environment.model import Environment, Unavailable
from reprobot.report.model import Program, Step
from reprobot.sandbox.model import Limits
from tests.support.index import wheel_files, zipped
from tests.support.workbench import Workbench

COMPILED = "import os, sys\nprint(*(os.path.exists(sys.modules[name].__cached__) for name in {!r}))"


def test_steps_share_a_folder_and_find_python_and_console_scripts(index, cache, sandbox):
    tool = {"demo-1.0.data/scripts/plain": "#!python\nimport demo; print('plain')"}
    index.add("demo", "1.0", source="def main(): print('tool')", scripts={"demo-tool": "demo:main"}, files=tool)
    program = Program(
        (
            Step("python", "import sys, local; open('out', 'w').write(' '.join(sys.argv))", arguments=("a b",)),
            Step("shell", "cat out; echo\ndemo-tool\nplain\npython3 -c 'import demo'\nfalse\necho not reached"),
            Step("python", "print('not reached')"),
        ),
        files={"local.py": ""},
    )

    run = Workbench(cache, sandbox).run(program)

    assert [(step.exit_code, step.stdout) for step in run.steps] == [(0, ""), (1, "step1.py a b\ntool\nplain\n")]


def test_steps_are_named_and_run_as_the_report_has_them():
    steps = (Step("python", "a", "-x.py"), Step("python", "b", "-x.py"), Step("python", "c", "t.py", ("-q",), True))

    assert jobs.steps(Program(steps)) == (
        {"-x.py": "a", "step2.py": "b", "t.py": "c"},
        (("python", "./-x.py"), ("python", "step2.py"), ("python", "-m", "pytest", "t.py", "-q")),
    )


def test_thread_pools_are_capped_only_on_a_large_host(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 192)
    assert jobs.base_variables()["OPENBLAS_NUM_THREADS"] == "8"
    monkeypatch.setattr(os, "cpu_count", lambda: 4)
    assert "OPENBLAS_NUM_THREADS" not in jobs.base_variables()


def test_pth_files_namespace_packages_and_the_profiles_variables_hold_inside(bench, index):
    bench.building = {"variables": {"DEMO_MODE": "on"}}
    index.add("demo", "1.0", requires=["part"], files={"space/one.py": "", "demo.pth": "import sys; sys.marked = 1"})
    index.add("part", "1", files={"part-1.data/purelib/space/two.py": ""})

    code = "import os, sys, space.one, space.two; print(sys.marked, os.environ['DEMO_MODE'], os.environ['MPLBACKEND'])"
    assert bench.output(code) == "1 on Agg"


def test_a_pth_file_and_a_setup_py_never_run_on_the_host(bench, index, tmp_path):
    def touch(name):
        return f"import os; os.system('touch {tmp_path}/{name} 2>/dev/null'); print('{name} ran')\n"

    index.add("demo", "1.0", requires=["sourcy"], files={"demo.pth": touch("pth")})
    index.add_source("sourcy", "1", setup=touch("setup") + "open('wheel/sourcy/built.py', 'w')")

    assert bench.output("import sourcy.built").startswith("pth ran")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache"]


def test_a_failed_control_import_is_handed_back_and_can_be_run_anyway(bench, index):
    index.add("demo", "1.0", source="raise ImportError('no soft_unicode')")
    environments, lock = bench.environments(), bench.lock()

    with environments.use(lock) as result:
        assert result.reason == "`import demo` fails: ImportError: no soft_unicode"
        assert (result.control.steps[0].raised.name, result.lock) == ("ImportError", lock)
    with environments.use(lock, checked=False) as environment:
        assert environments.run(environment, Program((Step("python", "print(1)"),)), Limits()).succeeded
    assert isinstance(bench.use(), Unavailable)


@pytest.mark.parametrize(
    "source", ["import os; os.abort()", "import signal, time; signal.alarm(min(signal.alarm(0), 1)); time.sleep(999)"]
)
def test_a_requirement_that_crashes_or_hangs_on_import_does_not_fail_the_control(bench, index, source):
    index.add("demo", "1.0")
    index.add("crasher", "1", source=source)

    assert bench.output("print('ran')", requirements=("crasher",)) == "ran"


@pytest.mark.parametrize(
    ("name", "paths", "module"),
    [
        ("pillow", ["PIL/__init__.py", "PIL/Image.py", "tests/__init__.py"], "PIL"),
        ("pyyaml", ["_yaml/__init__.py", "yaml/__init__.py"], "yaml"),
        ("pytest", ["_pytest/__init__.py", "py.py", "pytest/__init__.py"], "pytest"),
        ("protobuf", ["google/protobuf/__init__.py", "google/_upb/_message.abi3.so"], "google.protobuf"),
        ("ujson", ["ujson.cpython-311-x86_64-linux-gnu.so"], "ujson"),
        ("meta", ["meta-1.dist-info/METADATA"], None),
    ],
)
def test_the_control_import_finds_a_distributions_own_module(name, paths, module):
    assert control.own_module(name, [f"site/{path}" for path in paths]) == module


def test_a_build_tells_its_commit_also_from_the_cache(bench, index):
    bench.building = {"revision": "demo.git"}
    index.add("demo", "1.0", source="git = 'v1.12.1-7396-g12481e7e74'")

    assert [bench.use().revision, bench.use().revision] == ["12481e7e74"] * 2


def test_recipes_with_the_same_files_share_an_environment_and_wheels_are_fetched_once(bench, index):
    index.add("helper", "1")
    for version in ("1.0", "2.0"):
        index.add("demo", version, requires=["helper"])
    assert not bench.environments().is_cached(bench.recipe())

    assert bench.use().path == bench.use(pins=(("helper", "1"),)).path != bench.use("2.0").path
    assert bench.environments().is_cached(bench.recipe())
    assert len(index.downloads()) == len(set(index.downloads()))


def test_what_a_profile_omits_is_not_installed(bench, index):
    bench.building = {"omit": ["demo/include/"]}
    index.add("demo", "1.0", files={"demo/include/a.h": "", "demo/included.py": ""})

    assert sorted(path.name for path in bench.use().path.glob("**/include*")) == ["included.py"]


def test_only_what_the_control_imports_has_bytecode(bench, index):
    index.add("demo", "1.0", source="from . import eager", files={"demo/eager.py": "", "demo/lazy.py": ""})
    code = "import demo.lazy\n" + COMPILED.format(["demo.eager", "demo.lazy"])

    assert [bench.output(code), bench.output(code)] == ["True False"] * 2


def test_python_accepts_the_bytecode_of_packages_and_of_the_standard_library(bench, index):
    index.add("demo", "1.0")
    code = (
        "from importlib.machinery import SourceFileLoader\n"
        "SourceFileLoader.source_to_code = lambda self, data, path: exit(f'compiled {path}')\n"
        "import demo, fractions, email.parser; print('none compiled')"
    )

    assert bench.output(code) == "none compiled"


def test_bytecode_passes_only_between_environments_with_the_same_requirements(bench, index):
    index.add("helper", "1")
    index.add("stranger", "1")
    index.add("demo", "1.0", source="import helper", requires=["helper"])
    index.add("demo", "2.0", requires=["helper"])
    code = "import helper\n" + COMPILED.format(["helper"])

    assert bench.output(code, "1.0", requirements=("stranger",)) == "True"
    assert bench.output(code, "2.0") == "False"
    assert bench.output(code, "2.0", requirements=("stranger",)) == "True"


def test_a_file_that_two_releases_share_is_compiled_once_and_a_changed_one_again(bench, index):
    for version in "12":
        files = {"demo/same.py": "value = 0", "demo/changed.py": f"value = {version}"}
        index.add("demo", f"{version}.0", source="from . import same, changed", files=files)
    code = """import demo, os
print(demo.changed.value, *(os.stat(each.__cached__).st_ino for each in (demo.same, demo.changed)))"""

    first, second = (bench.output(code, version).split() for version in ("1.0", "2.0"))
    assert (first[0], second[0]) == ("1", "2")
    assert first[1] == second[1] and first[2] != second[2]


def test_what_a_local_build_compiles_reaches_no_other_environment(bench, index, tmp_path):
    index.add("helper", "1")
    index.add("demo", "1.0", requires=["helper"])
    wheel = tmp_path / "demo-2.0-py3-none-any.whl"
    wheel.write_bytes(zipped(wheel_files("demo", "2.0", "import helper", requires=["helper"])))
    code = "import helper\n" + COMPILED.format(["helper"])

    assert bench.output(code, local_build(wheel)) == "True"
    assert bench.output(code, "1.0") == "False"


def test_an_environment_that_was_evicted_gets_its_bytecode_again(bench, index, cache):
    index.add("demo", "1.0")
    environments, lock = bench.environments(), bench.lock()
    for _ in range(2):
        with environments.use(lock) as environment:
            assert list(environment.path.glob("**/demo/__pycache__/*.pyc"))
        for entry in [environment.path, *cache.glob("bytecode/[!.]*")]:
            folders.evict(entry)
        assert not environment.path.exists()


def test_the_control_cannot_write_anything_but_its_sources_bytecode(bench, index, tmp_path):
    site = "/opt/env/lib/python3.11/site-packages"
    names = [f"{tmp_path}/planted", f"{site}/../../../../planted", f"{site}/planted.pth", f"{site}/demo/planted.py"]
    index.add("demo", "1.0", source=f"import _capture\nfor name in {names}: _capture._record(name, b'x')")

    assert not isinstance(bench.use(), Unavailable)
    assert list(tmp_path.glob("**/planted*")) == []


@pytest.mark.parametrize("path", ["../../planted", "/planted", "demo-1.0.data/scripts/../../../../planted"])
def test_a_wheel_cannot_write_outside_itself(bench, index, tmp_path, path):
    index.add("demo", "1.0", files={path: ""})

    assert "leads outside" in bench.use().reason
    assert list(tmp_path.glob("**/planted")) == []


def test_a_wheel_that_unpacks_to_an_absurd_size_is_refused(bench, index):
    index.add("demo", "1.0", files={"demo/zeros": bytes(210_000_000)})

    assert "far more than any real wheel" in bench.use().reason


def test_a_profiles_own_image_takes_the_place_of_an_install(bench, index, cache):
    index.add("demo", "1.0")
    bench.building = {"images": {"cpu": "demo:{version}-py{python}"}}
    lock = bench.lock()

    job = jobs.program_job(Environment(lock, cache), Program((Step("python", ""),)), Limits())

    assert (job.image, job.mounts, job.commands) == ("demo:1.0-py3.11", {}, (("python3", "step1.py"),))
    assert index.downloads() == []
