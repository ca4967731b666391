"""The form of a test that runs the script in a process of its own. It fits any bug."""

import re
import textwrap
from collections.abc import Iterator

from reprobot.environment.jobs import steps
from reprobot.regression_test.model import Subject
from reprobot.regression_test.parts import long_string, module, output_checks


def in_a_process(subject: Subject) -> str:
    """The source of a pytest file that writes out the script, runs it as a subprocess, and checks the result."""
    files, commands = steps(subject.program)
    has_shell = any(command[0] != "python" for command in commands)
    variables = [f"{name!r}: {value!r}" for name, value in subject.program.variables.items()]
    variables += ['"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]'] if has_shell else []
    options = f"cwd=tmp_path, {'env=env, ' if variables else ''}timeout={subject.seconds}"
    captured = 'stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace"'
    body = [
        *_lines_that_write(files),
        *([f"env = {{**os.environ, {', '.join(variables)}}}"] if variables else []),
        *(f"subprocess.run({_command(command)}, {options}, check=True)" for command in commands[:-1]),
        f"result = subprocess.run({_command(commands[-1])}, {options}, {captured})",
        *_checks(subject),
    ]
    entries = "".join(f"{name!r}: {long_string(text)},\n" for name, text in files.items())
    constant = f"SCRIPT = {long_string(*files.values())}" if _is_one_script(files) else f"FILES = {{\n{entries}}}"
    imports = [*(["import os"] if variables else []), "import subprocess", "import sys"]
    return module(subject, imports, [constant], "tmp_path", textwrap.indent("\n".join(body), "    "))


def _is_one_script(files: dict[str, str]) -> bool:
    return len(files) == 1 and "/" not in next(iter(files))


def _lines_that_write(files: dict[str, str]) -> Iterator[str]:
    """The test's lines that write the script's files to `tmp_path`."""
    if _is_one_script(files):
        yield f'(tmp_path / {next(iter(files))!r}).write_text(SCRIPT, encoding="utf-8")'
        return
    yield "for name, text in FILES.items():"
    yield from ["    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)"] if "/" in "".join(files) else []
    yield '    (tmp_path / name).write_text(text, encoding="utf-8")'


def _command(command: tuple[str, ...]) -> str:
    """The command as the source of a list, with `sys.executable` in place of `python`."""
    return re.sub(r"^\['python'", "[sys.executable", repr(list(command)))


def _checks(subject: Subject) -> Iterator[str]:
    right = subject.right
    if right.exit_code is None:
        yield "assert result.returncode >= 0, result.stdout  # A crash makes it negative."
    else:
        yield f"assert result.returncode == {right.exit_code}, result.stdout"
    yield from [f"assert {right.raises.bare_name!r} in result.stdout"] if right.raises else []
    yield from output_checks(right, "result.stdout")
