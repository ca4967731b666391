"""Sources that need a compiler, built with the real toolchain."""

import json
import subprocess
import time

import pytest

from reprobot.cache import conda
from reprobot.catalog.local import local_build
from reprobot.environment import toolchains
from reprobot.environment.model import Unavailable
from reprobot.report.model import Program, Step
from tests.support.bugs import ends, release, report
from tests.support.index import project_files
from tests.support.repository import Repository
from tests.support.workbench import Workbench

CALLER = """\
import ctypes, os
def total(values):
    if ctypes.CDLL(os.path.join(os.path.dirname(__file__), "native.so")).overflows():
        raise ValueError('the running total overflowed its buffer')
    return sum(values)
"""
RUN = "import os, subprocess; subprocess.run({!r}, shell=True, check=True)"
CRATE = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2024"\n'


def in_c(number):
    setup = RUN.format("$CC -shared -fPIC native.c -o wheel/demo/native.so")
    source = f"int overflows(void) {{ return {number} >= 31; }}"
    return project_files("demo", "1.0", CALLER, setup=setup) | {"native.c": source}


def in_rust(number):
    setup = RUN.format("cargo build --locked && cp target/debug/libnative.so wheel/demo/native.so")
    manifest = CRATE.format("native") + '[lib]\ncrate-type = ["cdylib"]\n[dependencies]\nlimit = "1"\n'
    source = f'#[unsafe(no_mangle)] pub extern "C" fn overflows() -> i32 {{ ({number} >= limit::LIMIT) as i32 }}'
    return project_files("demo", "1.0", CALLER, setup=setup) | {"Cargo.toml": manifest, "src/lib.rs": source}


def lock_crates(project, home, cache, monkeypatch):
    """The user's cargo settings name a folder in place of the registry."""
    files = {
        "config.toml": f'source.crates-io.replace-with = "here"\nsource.here.directory = "{home}/crates"',
        "crates/limit/Cargo.toml": CRATE.format("limit"),
        "crates/limit/src/lib.rs": "pub const LIMIT: i32 = 31;",
        "crates/limit/.cargo-checksum.json": json.dumps({"files": {}, "package": "ab" * 32}),
    }
    monkeypatch.setenv("CARGO_HOME", str(write(home, files)))
    tools = conda.install(toolchains.specs("rust"), cache, toolchains.PREFIX) / "bin"
    variables = {"PATH": str(tools), "CARGO_HOME": str(home)}
    subprocess.run(["cargo", "generate-lockfile", "--offline"], cwd=project, env=variables, check=True)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("project", [in_c, pytest.param(in_rust, marks=pytest.mark.slow)])
def test_the_exact_commit_is_found_among_50_with_an_extension(index, ask, tmp_path, shared_cache, monkeypatch, project):
    repository = Repository(tmp_path / "repository")
    if project is in_rust:
        lock_crates(write(repository.path, project(0)), tmp_path / "cargo", shared_cache, monkeypatch)
    tags = {0: "v1.0", 49: "v1.1"}
    commits = [repository.commit(f"Change {number}", project(number), tags.get(number)) for number in range(50)]
    release(index, "gb")
    findings = ask(report("1.1"), mode="bisect", profile={"building": {"repository": str(repository.path)}})
    (narrowing,) = findings.boundaries[0].narrowings
    assert (ends(findings)[:2], narrowing.after.revision, narrowing.hidden) == (("1.0", "1.1"), commits[31], ())


def test_a_commit_gets_its_submodule_but_not_one_from_an_unknown_host(index, ask, tmp_path, dead_port):
    inner, outer = Repository(tmp_path / "inner"), Repository(tmp_path / "outer")
    listed = '[submodule "a"]\npath = a\nurl = ../inner\n'
    listed += f'[submodule "b"]\npath = b\nurl = http://127.0.0.1:{dead_port}/b\n'
    outer.commit("Start", in_c(0) | {"native.c": '#include "a/native.c"', ".gitmodules": listed})
    for tag, number in (("v1.0", 0), (None, 1), (None, 40), ("v1.1", 41)):
        pinned = inner.commit("Change", {"native.c": in_c(number)["native.c"]})
        for path in "ab":
            outer.git("update-index", "--add", "--cacheinfo", f"160000,{pinned},{path}")
        outer.git("commit", "--quiet", "--message", f"Take {number}")
        outer.git("tag", tag) if tag else None
    release(index, "gb")
    findings = ask(report("1.1"), mode="bisect", profile={"building": {"repository": str(outer.path)}})
    assert findings.boundaries[0].narrowings[0].after.subject == "Take 40"


@pytest.mark.parametrize("python", ["3.6", "3.13"])
def test_setuptools_builds_a_cpp_extension_in_both_sandboxes(sandbox, shared_cache, tmp_path, python):
    source = f"""// {sandbox.name}
#include <Python.h>
#include <string>
static PyModuleDef module = {{PyModuleDef_HEAD_INIT, "demo"}};
PyMODINIT_FUNC PyInit_demo() {{
    PyObject *made = PyModule_Create(&module);
    PyModule_AddStringConstant(made, "word", (std::string("com") + "piled").c_str());
    return made;
}}"""
    setup = "from setuptools import *; setup(name='demo', version='1', ext_modules=[Extension('demo', ['demo.cpp'])])"
    build = local_build(write(tmp_path, {"demo.cpp": source, "setup.py": setup}), "demo")
    assert Workbench(shared_cache, sandbox).output("import demo; print(demo.word)", build, python) == "compiled"


def test_a_dependency_that_needs_a_compiler_and_a_snippet_that_compiles_get_one(index, sandbox, shared_cache):
    index.add("demo", "1.0", requires=["native"])
    index.add_source("native", "1", setup=RUN.format(f"$CC -c wheel/a.c # {sandbox.name}"), files={"a.c": "int a;"})
    program = Program((Step("shell", "gcc -o main main.c && ./main && command -v gcc"),), {"main.c": "int main() {}"})
    run = Workbench(shared_cache, sandbox).run(program)
    assert run.last_step.stdout == "/opt/toolchain/bin/gcc\n"


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (in_c(0) | {"native.c": "int f(void) { return x; }"}, "native.c:1:22: error: "),
        ({"pyproject.toml": "", "WORKSPACE": ""}, "built with Bazel"),
        (project_files("other", "1.0"), "it builds other, not demo"),
        (project_files("demo", "1.0", setup="import time; time.sleep(99)"), "longer to build than the time budget"),
    ],
    ids=["error", "bazel", "another project", "too slow"],
)
def test_what_cannot_be_built_says_why(index, any_sandbox, shared_cache, tmp_path, monkeypatch, files, reason):
    monkeypatch.setattr("reprobot.environment.sources._LEAST_SECONDS", 2 if "sleep" in str(files) else 60)
    bench = Workbench(shared_cache, any_sandbox)
    environments = bench.environments()
    environments.deadline = time.monotonic()
    result = environments.resolve(bench.recipe(local_build(write(tmp_path, files), "demo")))
    assert isinstance(result, Unavailable)
    assert reason in result.reason
