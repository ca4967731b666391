"""What a run tells of its commands. The same in both sandboxes."""

import hashlib
import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reprobot.cache import store
from reprobot.sandbox.model import UnsupportedJobError
from tests.support.jobs import python_job, shell

CRASH = "import ctypes\nprint('before')\nctypes.string_at(0)\n"


@pytest.fixture
def run(sandbox, python_prefix):
    return lambda code="", **fields: sandbox.run(python_job(python_prefix, code, **fields))


@pytest.fixture
def step(any_sandbox, python_prefix):
    """The last step of a run, for what the driver does whichever sandbox it is in."""
    return lambda code="", **fields: any_sandbox.run(python_job(python_prefix, code, **fields)).steps[-1]


def test_commands_share_a_folder_and_stop_at_the_first_failure(run):
    commands = (("python", "main.py"), ("cat", "made", "data/é.txt"), ("sh", "-c", "exit 3"), ("echo", "never"))
    result = run("open('made', 'w').write('one ')", commands=commands, files={"data/é.txt": "twö"})
    assert [(step.exit_code, step.stdout) for step in result.steps] == [(0, ""), (0, "one twö"), (3, "")]
    assert not result.succeeded


def test_a_snippet_finds_an_ordinary_machine(run):
    code = """
import getpass, multiprocessing, os, pathlib, pwd, socket, subprocess, sys, tempfile
print(os.getcwd(), pathlib.Path.home(), tempfile.gettempdir(), getpass.getuser(), pwd.getpwuid(os.getuid()).pw_dir)
print(repr(sys.stdin.read()), sys.stdout.encoding, sorted(os.environ))
with socket.create_server(("localhost", 0)) as server:
    socket.create_connection((socket.gethostname(), server.getsockname()[1])).close()
with multiprocessing.Pool(2) as pool:
    print(pool.map(abs, [-1, -2]))
subprocess.run("cp /bin/echo ~/tool && cp ~/tool . && ~/tool a && ./tool b && yes | head -1", shell=True)
"""
    result = run(code, variables={"EXTRA": "1"})
    assert result.steps[0].stderr == ""
    assert result.steps[0].stdout.splitlines() == [
        "/work /tmp/home /tmp nobody /tmp/home",
        "'' utf-8 ['EXTRA', 'HOME', 'HOSTNAME', 'LANG', 'PATH', 'PYTHONUNBUFFERED', 'TMPDIR', 'USER']",
        *("[1, 2]", "a", "b", "y"),
    ]


@pytest.mark.parametrize(
    "script", ["python main.py", "python main.py; echo after", "python main.py 2>/dev/null >&2; :"]
)
def test_a_crash_under_a_shell_is_a_signal(step, script):
    crashed = step(CRASH, commands=shell(script))
    assert (crashed.exit_code, crashed.signal, crashed.failure.place.line) == (None, "SIGSEGV", 3)


@pytest.mark.parametrize("commands", [(("python", "main.py"),), shell("python main.py; echo after")])
def test_an_exit_code_that_looks_like_a_signal_is_not_one(step, commands):
    exited = step("exit(139)", commands=commands)
    assert (exited.exit_code, exited.signal, exited.raised) == (139, None, None)


def test_a_snippet_that_kills_itself_hit_no_cap(run):
    result = run("import os\nos.kill(os.getpid(), 9)")
    assert (result.limit, result.steps[0].signal) == (None, "SIGKILL")


def test_a_console_script_tells_its_exception(step):
    tool = "#!/opt/python/bin/python\nraise KeyError('k')"
    assert step(commands=shell("chmod +x tool; ./tool; :"), files={"tool": tool}).raised.name == "KeyError"


@pytest.mark.parametrize(
    "code",
    [
        "import subprocess\nsubprocess.run(['python', '-c', '1/0'])\nexit(1)",
        "import os\nif os.fork() == 0: 1/0\nos.wait()\nexit(1)",
        "import threading\nthreading.Thread(target=lambda: 1/0).start()\nexit(1)",
    ],
    ids=["subprocess", "fork", "thread"],
)
def test_an_exception_that_did_not_end_the_step_is_not_raised(step, code):
    ended = step(code)
    assert "ZeroDivisionError" in ended.stderr
    assert ended.raised is None


def test_an_exception_is_told_even_under_the_snippets_own_hook(step):
    ended = step("import sys\nassert sys.excepthook is sys.__excepthook__\nsys.excepthook = lambda *_: None\n1/0")
    assert (ended.raised.name, ended.failure.place.line, ended.stderr) == ("ZeroDivisionError", 4, "")


def test_a_keyboard_interrupt_is_an_exception_and_not_a_crash(step):
    ended = step("raise KeyboardInterrupt")
    assert (ended.raised.name, ended.signal) == ("KeyboardInterrupt", None)


def test_scratch_files_count_as_memory(run):
    result = run(commands=shell("cat /dev/zero > big"), limits={"memory_mb": 64})
    assert result.limit == "memory"


def test_a_syntax_error_has_its_line(step):
    ended = step("x = 1\nx = = 2\n")
    assert (ended.raised.name, ended.raised.message, ended.failure.place.line) == ("SyntaxError", "invalid syntax", 2)


def test_pytest_tells_its_first_failure(step):
    code = "def test_a():\n    int('a')\ndef test_b():\n    1/0\ndef test_c():\n    pass\n"
    ended = step(
        code,
        commands=(("python", "-m", "pytest", "-W", "error", "main.py"),),
        mounts={"/opt/site": Path(pytest.__file__).parents[1]},
        variables={"PYTHONPATH": "/opt/site", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
    )
    assert "2 failed, 1 passed in" in ended.stdout
    assert (ended.raised.name, ended.failure.place.line) == ("ValueError", 2)


def test_the_environments_own_start_up_files_still_run(step, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('own')")
    (tmp_path / "first.pth").write_text("import sys; print('pth')")
    store.make_readable(tmp_path)
    code = "import os, sys\nprint(os.environ['PYTHONPATH'], [entry for entry in sys.path if 'reprobot' in entry])"
    mounts = {"/opt/python/lib/python3.11/site-packages": tmp_path}
    assert step(code, mounts=mounts, variables={"PYTHONPATH": "/opt/x"}).stdout == "pth\nown\n/opt/x []\n"


def test_all_of_long_output_is_handed_back(run):
    assert run("print('x' * 5_000_000)\nprint('last')").steps[0].stdout == "x" * 5_000_000 + "\nlast\n"


def test_output_that_is_not_text_is_kept_as_far_as_it_is(step):
    assert step("import os\nos.write(1, b'a\\xffb')").stdout == "a\ufffdb"


def test_a_missing_command_fails_as_in_a_shell(step):
    assert step(commands=(("no-such-command",),)).exit_code == 127


def test_workers_that_share_memory_are_not_charged_for_it_twice(run):
    code = "import os, time\nheld = b'x' * (100 << 20)\nos.fork(); os.fork()\ntime.sleep(0.5)"
    assert run(code, limits={"memory_mb": 250}).succeeded


def test_many_threads_in_turn_are_not_too_many(run):
    code = "import threading\nfor _ in range(300):\n    thread = threading.Thread(); thread.start(); thread.join()"
    assert run(code, limits={"processes": 40}).succeeded


def test_a_large_file_is_collected_with_one_copy_in_memory(run):
    code = "import hashlib, os\ndata = os.urandom(1000) * 60_000\nopen('out', 'wb').write(data)\n"
    tracemalloc.start()
    result = run(code + "print(hashlib.sha1(data).hexdigest())", collect="out")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert hashlib.sha1(result.collected).hexdigest() == result.steps[0].stdout.strip()
    assert peak < 1.2 * len(result.collected)


@pytest.mark.parametrize("make", ["true", "mkfifo out", "mkdir out", "ln -s /etc/passwd out", "truncate -s 9G out"])
def test_only_a_plain_file_within_the_cap_is_collected(any_sandbox, python_prefix, make):
    assert any_sandbox.run(python_job(python_prefix, commands=shell(make), collect="out")).collected is None


def test_threads_get_their_own_answers(run):
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda number: run(f"print({number})"), range(8))
    assert [int(result.steps[0].stdout) for result in results] == list(range(8))


def test_a_file_outside_the_scratch_folder_is_refused(run):
    with pytest.raises(UnsupportedJobError, match="outside the scratch folder"):
        run(files={"../escape": ""})


def test_a_gpu_job_is_refused_without_a_gpu(sandbox, run):
    if sandbox.has_gpu():
        pytest.skip("this machine has a GPU")
    with pytest.raises(UnsupportedJobError, match="NVIDIA GPU"):
        run(gpu=True)


@pytest.mark.skipif(os.geteuid() != 0, reason="under bubblewrap, only root's snippet is another user")
def test_a_mount_that_the_snippet_cannot_read_is_refused(run, tmp_path):
    tmp_path.chmod(0o700)
    with pytest.raises(UnsupportedJobError, match="/opt/private"):
        run(mounts={"/opt/private": tmp_path})
