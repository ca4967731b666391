"""What a snippet cannot do: in both sandboxes, started by root and by an ordinary user."""

import os
import socket
import tempfile
import uuid
from pathlib import Path

import pytest

from reprobot.sandbox import layout
from reprobot.sandbox.model import Limits
from tests.support import ordinary_user
from tests.support.jobs import python_job, shell
from tests.support.processes import processes_with


@pytest.fixture(scope="module")
def open_folder():
    """Unlike pytest's own temporary folders, any user can enter this one."""
    with tempfile.TemporaryDirectory(prefix="reprobot-test-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="module", params=["root", "ordinary user"])
def run(request, sandbox, python_prefix, shared_cache, open_folder):
    prefix = python_prefix
    if os.geteuid() != 0 and request.param == "root":
        pytest.skip("the tests are not run by root")
    if os.geteuid() == 0 and request.param != "root":
        home = Path(tempfile.mkdtemp(dir=open_folder))
        prefix = ordinary_user.furnish(home, shared_cache)
        sandbox = ordinary_user.OrdinaryUsersSandbox(sandbox.name, home)
    return lambda code="", **fields: sandbox.run(python_job(prefix, code, **fields))


@pytest.fixture
def run_to_cap(run):
    """Runs a snippet under small caps, and checks that none of its processes is left."""

    def run_to_cap(code, **limits):
        mark = uuid.uuid4().hex
        small = {"seconds": 60, "memory_mb": 200, "processes": 40, "disk_mb": 40, "output_mb": 4} | limits
        result = run(code, commands=(("python", "main.py", mark),), limits=small)
        assert processes_with(mark) == []
        assert [(step.signal, step.raised) for step in result.steps] in ([], [(None, None)])
        return result

    return run_to_cap


def test_a_listener_on_the_host_cannot_be_reached(run):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        result = run(f"import socket\nprint(socket.if_nameindex())\nsocket.create_connection({address}, 5)")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert result.steps[0].stdout == "[(1, 'lo')]\n"
    assert result.steps[0].raised.name == "ConnectionRefusedError"


def test_a_token_is_in_no_process_that_the_snippet_can_see(run, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "planted-token")
    result = run(commands=shell("env; cat /proc/*/environ /proc/*/cmdline || true"))
    assert "HOME=" in result.steps[0].stdout
    assert "planted-token" not in result.steps[0].stdout


def test_host_files_are_not_there(run, open_folder, shared_cache):
    planted = open_folder / "secret.txt"
    planted.write_text("secret")
    planted.chmod(0o644)
    paths = [str(planted), __file__, str(shared_cache)]
    result = run(f"import os\nprint([os.path.exists(path) for path in {paths}])")
    assert result.steps[0].stdout == "[False, False, False]\n"


def test_the_environment_cannot_be_changed_even_where_its_modes_allow_it(run, open_folder):
    environment = Path(tempfile.mkdtemp(dir=open_folder))
    (environment / "module.py").write_text("x = 1")
    (environment / "module.py").chmod(0o666)
    environment.chmod(0o777)
    attempts = "echo 2 > module.py; touch new; rm module.py; chmod 0 module.py; touch /new /dev/new /usr/new"
    result = run(commands=(("bash", "-c", f"cd /opt/env; {attempts}"),), mounts={"/opt/env": environment})
    assert len(result.steps[0].stderr.splitlines()) == 7
    assert [(path.name, path.read_text()) for path in environment.iterdir()] == [("module.py", "x = 1")]


def test_only_the_scratch_folders_can_be_written_and_they_are_the_snippets_own(run):
    writable = (
        "find / -maxdepth 2 -regex '/proc\\|/dev/\\(mqueue\\|pts\\)' -prune -o -type d -writable -printf '%p %U\\n'"
    )
    found = run(commands=shell(f"{writable} || true")).steps[0].stdout.splitlines()
    assert set(found) == {f"{folder} {layout.USER}" for folder in (*layout.SCRATCH, layout.HOME, layout.NOTES)}


def test_the_snippet_has_no_root_and_no_way_to_gain_rights(run):
    result = run(commands=shell("id -u; grep -E 'CapPrm|CapEff|NoNewPrivs' /proc/self/status; unshare --user true"))
    none = "0" * 16
    assert result.steps[0].stdout.split() == ["65534", "CapPrm:", none, "CapEff:", none, "NoNewPrivs:", "1"]
    assert "unshare failed" in result.steps[0].stderr


def test_nothing_survives_into_the_next_run(run):
    mark = uuid.uuid4().hex
    leave = f"touch left ~/left /tmp/left /dev/shm/left; setsid python -c 'import time; time.sleep(99)' {mark} &"
    assert run(commands=shell(leave)).succeeded
    assert processes_with(mark) == []
    assert run(commands=shell("find /work /tmp /dev/shm -name left")).steps[0].stdout == ""


def test_the_driver_cannot_be_stopped_or_spoken_for(run):
    result = run(commands=shell("kill -STOP 1; kill -INT 1; kill -KILL 1; echo 'end 0' > /proc/1/fd/1"))
    assert result.steps[0].exit_code == 1
    assert "Permission denied" in result.steps[0].stderr


def test_an_endless_loop_ends_at_the_time_limit(run_to_cap):
    code = "import signal\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\nprint('before')\nwhile True: abs(1)"
    result = run_to_cap(code, seconds=2)
    assert result.limit == "time"
    assert (result.steps[0].stdout, result.steps[0].failure.place.file) == ("before\n", "main.py")


def test_endless_output_ends_at_the_output_limit(run_to_cap):
    result = run_to_cap("while True: print('x' * 1000)")
    assert result.limit == "output"
    assert len(result.steps[0].stdout) <= Limits().output_mb << 20


@pytest.mark.parametrize(
    "code",
    [
        "import os\nwhile True:\n    try: os.fork()\n    except OSError: pass",
        "import threading, time\nwhile True: threading.Thread(target=time.sleep, args=[99], daemon=True).start()",
    ],
    ids=["forks", "threads"],
)
def test_endless_forking_ends_at_the_process_limit(run_to_cap, code):
    assert run_to_cap(code).limit == "processes"


@pytest.mark.parametrize(
    "code",
    [
        "held = [b'x' * 2**20 for _ in range(2000)]",
        "import os, time\nos.fork(); os.fork()\nheld = b'x' * (80 << 20)\ntime.sleep(50)",
        "import ctypes, os\nf = ctypes.CDLL(None).memfd_create(b'', 0)\nfor _ in range(999): os.write(f, bytes(2**20))",
    ],
    ids=["one process", "several processes", "a file in memory"],
)
def test_filling_memory_ends_at_the_memory_limit(run_to_cap, code):
    assert run_to_cap(code).limit == "memory"


@pytest.mark.parametrize(
    "code",
    [
        "with open('big', 'wb') as file:\n    while True: file.write(b'x' * 2**20)",
        "import tempfile\nwith tempfile.TemporaryFile(dir='/dev/shm') as file:\n    while True: file.write(b'x' * 999)",
        "import itertools\nfor number in itertools.count(): open(f'/tmp/{number}', 'w').close()",
    ],
    ids=["one file", "a file with no name", "empty files"],
)
def test_filling_the_disk_ends_at_the_disk_limit(run_to_cap, code):
    assert run_to_cap(code, memory_mb=1000).limit == "disk"
