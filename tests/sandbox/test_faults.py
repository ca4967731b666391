"""A run that is cut short ends in a clear error, and leaves nothing running."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reprobot.cache import store
from reprobot.errors import SandboxError
from reprobot.sandbox import engine, exchange
from reprobot.sandbox.choose import open_sandbox
from tests.support.engine_proxy import EngineProxy
from tests.support.jobs import python_job
from tests.support.processes import eventually, processes_with

SLEEP = "import time\ntime.sleep(100)"
REPROBOT = f"""
import contextlib, pathlib, signal, sys
from reprobot.sandbox.choose import open_sandbox
from reprobot.cache.store import cache_dir
from tests.support.jobs import python_job
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGTERM, signal.default_int_handler)
job = python_job(pathlib.Path(sys.argv[2]), {SLEEP!r}, commands=(("python", "main.py", sys.argv[3][::-1]),))
with contextlib.closing(open_sandbox(sys.argv[1], cache_dir())) as sandbox:
    sandbox.run(job)
"""


@pytest.fixture
def mark(monkeypatch):
    """Names this test's containers, and its snippet among the host's processes."""
    word = uuid.uuid4().hex
    monkeypatch.setenv("REPROBOT_RUN_LABEL", word)
    return word


@pytest.fixture
def sleeping(mark, python_prefix, shared_cache):
    """Starts a long run in a new sandbox, and gives the sandbox and the run's future."""
    with ThreadPoolExecutor() as pool, contextlib.ExitStack() as stack:

        def start(name, **fields):
            opened = stack.enter_context(contextlib.closing(open_sandbox(name, shared_cache)))
            job = python_job(python_prefix, SLEEP, commands=(("python", "main.py", mark),), **fields)
            future = pool.submit(opened.run, job)
            assert eventually(lambda: processes_with(mark))
            return opened, future

        yield start


def gone(name, mark):
    if name == "bubblewrap":
        return not processes_with(mark)
    with contextlib.closing(engine.connect()) as api:
        return not processes_with(mark) and not api.containers(all=True, filters={"label": f"{engine.LABEL}={mark}"})


def test_closing_ends_runs_in_progress_and_refuses_new_ones(sandbox, sleeping, mark, python_prefix):
    opened, future = sleeping(sandbox.name)
    opened.close()
    with pytest.raises(SandboxError, match="closed"):
        future.result(30)
    with pytest.raises(SandboxError, match="closed"):
        opened.run(python_job(python_prefix))
    assert eventually(lambda: gone(sandbox.name, mark))


@pytest.mark.parametrize("killer", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda killer: killer.name)
def test_killing_reprobot_leaves_nothing(sandbox, python_prefix, mark, killer):
    command = [sys.executable, "-c", REPROBOT, sandbox.name, python_prefix, mark[::-1]]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=subprocess.DEVNULL) as reprobot:
        assert eventually(lambda: processes_with(mark))
        reprobot.send_signal(killer)
        reprobot.wait(30)
    assert eventually(lambda: gone(sandbox.name, mark))


def test_a_sandbox_killed_from_outside_is_an_error_and_not_a_run(sandbox, sleeping, mark):
    _, future = sleeping(sandbox.name)
    processes_with(mark)[0].parent().kill()
    with pytest.raises(SandboxError, match="without an answer"):
        future.result(30)


def test_the_host_keeps_the_time_limit_when_the_driver_does_not(sandbox, sleeping, mark, monkeypatch):
    monkeypatch.setattr(exchange, "_GRACE_SECONDS", 0)
    _, future = sleeping(sandbox.name, limits={"seconds": 3})
    processes_with(mark)[0].parent().suspend()
    assert future.result(30).limit == "time"
    assert eventually(lambda: gone(sandbox.name, mark))


def test_the_engine_going_away_is_an_error_and_not_a_run(docker_sandbox, sleeping, mark, python_prefix, monkeypatch):
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, monkeypatch.context() as patch:
        proxy = EngineProxy(Path(folder, "engine"))
        patch.setenv("DOCKER_HOST", proxy.url)
        opened, future = sleeping("docker")
        proxy.close()
        with pytest.raises(SandboxError, match="stopped answering"):
            future.result(30)
        with pytest.raises(SandboxError, match="stopped answering"):
            opened.run(python_job(python_prefix))
    assert eventually(lambda: gone("docker", mark))


def test_containers_are_removed_by_their_label_alone(docker_sandbox, sleeping, mark):
    _, future = sleeping("docker")
    assert engine.remove_containers(mark[::-1]) == 0
    assert not future.done()
    assert engine.remove_containers(mark) == 1
    assert gone("docker", mark)


def test_a_container_that_was_never_started_is_removed_once_it_is_old(docker_sandbox, base_image, mark):
    with contextlib.closing(engine.connect()) as api:
        api.create_container(base_image, ["true"], labels={engine.LABEL: mark})
        engine.remove_abandoned(api, f"{engine.LABEL}={mark}")
        assert not gone("docker", mark)
        engine.remove_abandoned(api, f"{engine.LABEL}={mark}", seconds=0)
    assert gone("docker", mark)


def test_a_private_home_and_a_strict_umask_work(sandbox, python_prefix, tmp_path):
    tmp_path.chmod(0o700)
    umask = os.umask(0o077)
    try:
        module = store.build_once(tmp_path / "cache/module", lambda folder: (folder / "x.py").write_text("print(1)"))
        with contextlib.closing(open_sandbox(sandbox.name, tmp_path / "cache")) as opened:
            job = python_job(python_prefix, commands=(("python", "/opt/module/x.py"),), mounts={"/opt/module": module})
            assert opened.run(job).steps[0].stdout == "1\n"
    finally:
        os.umask(umask)
