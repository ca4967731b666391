"""Each fault ends in a right answer or a clear error, and leaves a cache that gives the right answer."""

import base64
import os
import random
import shutil
import subprocess
import sys
import time

import pytest

from reprobot.cache import budget, folders
from reprobot.catalog import client
from reprobot.errors import CacheError, IndexUnreachableError

VALUE = "import demo, helper; print(demo.value, helper.value)"
RUN = f"""
import pathlib, sys
from reprobot.sandbox.choose import open_sandbox
from tests.support.workbench import Workbench
cache, shared, sandbox = pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2]), sys.argv[3]
bench = Workbench(cache, open_sandbox(sandbox, shared))
for version in sys.argv[4:]:
    print(bench.output({VALUE!r}, version))
"""


@pytest.fixture(autouse=True)
def packages(index, monkeypatch):
    monkeypatch.setattr(client, "_PAUSES", (0, 0))
    for version in ("1.0", "2.0", "3.0"):
        index.add("demo", version, source=f"value = {version}", requires=["helper"])
    index.add("helper", "1", source="value = 'helped'", files={f"helper/m{number}.py": "" for number in range(300)})


@pytest.fixture
def start(bench, shared_cache, request):
    def another_run(*versions, **variables):
        command = [sys.executable, "-c", RUN, bench.cache, shared_cache, bench.sandbox.name, *versions]
        root = request.config.rootpath
        return subprocess.Popen(command, cwd=root, env=os.environ | variables, stdout=subprocess.PIPE, text=True)

    return another_run


@pytest.mark.parametrize("fault", ["truncate", "garble", "hang", 503])
def test_a_failed_download_is_an_error_and_leaves_nothing(bench, index, monkeypatch, fault):
    bench.lock()
    monkeypatch.setenv("UV_HTTP_TIMEOUT", "1")
    index.faults["helper-1-"] = fault
    with pytest.raises(IndexUnreachableError, match="helper-1"):
        bench.use()
    monkeypatch.delenv("UV_HTTP_TIMEOUT")
    index.faults.clear()

    assert bench.output(VALUE) == "1.0 helped"


@pytest.mark.parametrize("fault", [500, 401, "stall"])
def test_a_fault_while_resolving_is_an_error_and_never_a_fact_about_the_release(bench, index, monkeypatch, fault):
    monkeypatch.setenv("UV_HTTP_TIMEOUT", "1")
    index.faults["/simple/helper"] = fault
    with pytest.raises(IndexUnreachableError):
        bench.resolve()
    monkeypatch.delenv("UV_HTTP_TIMEOUT")
    index.faults.clear()

    assert bench.output(VALUE) == "1.0 helped"


def test_a_file_that_the_index_deleted_makes_the_build_unavailable(bench, index):
    bench.lock()
    del index.files["demo-1.0-py3-none-any.whl"]

    assert bench.use().reason == "the index no longer has demo 1.0"


def test_a_private_index_works_and_its_password_is_in_no_lock(bench, index, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url.replace("//", "//user:s3cret@"))
    index.authorization = "Basic " + base64.b64encode(b"user:s3cret").decode()

    assert bench.output(VALUE) == "1.0 helped"
    assert "s3cret" not in repr(bench.lock())


def test_a_kill_during_a_download_leaves_a_usable_cache(bench, index, start):
    index.faults["helper-1-"] = "hang"
    with start("1.0") as run:
        assert index.stalled.wait(120)
        run.kill()
    index.faults.clear()
    assert list(bench.cache.glob("wheels/.helper*.partial"))

    assert bench.output(VALUE) == "1.0 helped"
    assert not list(bench.cache.glob("*/.*.partial"))


@pytest.mark.parametrize("stage", ["wheels/.helper*.partial/site", "environments/.*.partial", "environments/demo*"])
def test_a_kill_at_a_later_stage_leaves_a_usable_cache(bench, start, stage):
    with start("1.0") as run:
        while run.poll() is None and not list(bench.cache.glob(stage)):
            time.sleep(0.001)
        run.kill()

    assert bench.output(VALUE) == "1.0 helped"


def test_a_full_disk_is_an_error_and_leaves_a_usable_cache(bench, index):
    index.add(
        "demo", "4.0", source="value = 4", requires=["helper"], files={"demo/x": random.Random(0).randbytes(2**22)}
    )
    small = bench.cache / "wheels"
    small.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=6m", "tmpfs", small], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    try:
        with pytest.raises(CacheError, match="No space left"):
            bench.use("4.0")
        subprocess.run(["mount", "-o", "remount,size=64m", small], check=True)

        assert bench.output(VALUE, "4.0") == "4 helped"
    finally:
        subprocess.run(["umount", "--lazy", small], check=True)


@pytest.mark.parametrize(
    "damaged",
    [
        "wheels/helper*/site/helper/__init__.py",
        "bytecode/demo*/site/demo/__pycache__/*.pyc",
        "environments/demo*/pyvenv.cfg",
        "environments/demo*/.reprobot-*",
        "locks/*",
    ],
)
@pytest.mark.parametrize("how", ["overwritten", "deleted"])
def test_a_corrupt_entry_is_made_again(bench, damaged, how):
    bench.use()
    paths = list(bench.cache.glob(damaged))
    assert paths
    for path in paths:
        path.unlink() if how == "deleted" else path.write_text("value = 'wrong'")

    assert [bench.output(VALUE, version) for version in ("1.0", "2.0")] == ["1.0 helped", "2.0 helped"]


def test_a_damaged_interpreter_is_installed_again(bench, python_prefix, monkeypatch):
    def create(specs, folder, *rest):
        shutil.copytree(python_prefix, folder, True, shutil.ignore_patterns(".reprobot-*", "share"), dirs_exist_ok=True)

    monkeypatch.setattr("reprobot.cache.conda._create", create)
    prefix = bench.cache / "conda" / python_prefix.name
    prefix.unlink()
    bench.use()
    (prefix / "lib/python3.11/fractions.py").write_text("raise ValueError")

    assert bench.output("import fractions; print(fractions.Fraction(1, 2))") == "1/2"


@pytest.mark.parametrize("gigabytes", ["8", "0"])
def test_four_runs_share_a_cache_even_while_each_evicts_all_it_can(bench, index, start, gigabytes):
    bench.use("3.0")
    orders = [("1.0", "2.0", "3.0"), ("2.0", "1.0", "3.0"), ("3.0", "1.0", "2.0"), ("1.0", "3.0", "2.0")]
    with folders.hold(next(bench.cache.glob("conda/python*"))):
        runs = [start(*order, REPROBOT_CACHE_GB=gigabytes) for order in orders]
        outputs = [run.communicate()[0].splitlines() for run in runs]

    assert outputs == [[f"{version} helped" for version in order] for order in orders]
    if gigabytes != "0":
        assert len(index.downloads()) == len(set(index.downloads()))
    budget.clear(bench.cache)
    assert not list(bench.cache.glob("wheels/[!.]*"))
