"""`reprobot sweep FOLDER`, with real wheels in a real sandbox."""

import json
import os
import signal
import subprocess
import sys
import uuid
from collections import Counter
from pathlib import Path

import pytest

from reprobot import cli
from reprobot.environment.environments import Environments
from reprobot.sweep import running
from tests.support.backlog import KINDS, SPIN, body, publish
from tests.support.github_bot import REPORT, WORKING, release


@pytest.fixture
def folder(tmp_path, index):
    publish(index)
    (tmp_path / "reports").mkdir()
    for number in range(4):
        (tmp_path / f"reports/{number}.md").write_text(body(number))
    return tmp_path / "reports"


@pytest.fixture
def words(folder, any_sandbox):
    return ["sweep", str(folder), "--package", "widget", "--sandbox", any_sandbox.name, "--json"]


@pytest.fixture
def sweep(words, capsys):
    def run(*more):
        assert cli.main([*words, *more]) == 0
        return {Path(each["source"]).name: each for each in json.loads(capsys.readouterr().out)["reports"]}

    return run


@pytest.fixture
def runs(monkeypatch):
    """The script and the version of each real run. One that a closed sandbox refuses is none."""
    made, run = [], Environments.run

    def noted(self, environment, program, *rest):
        result = run(self, environment, program, *rest)
        made.append((program.steps[0].code, environment.lock.recipe.build.version))
        return result

    monkeypatch.setattr(Environments, "run", noted)
    return made


def groups(reports):
    return [each["group"] for each in reports.values()]


def test_each_report_gets_its_group_and_a_bad_one_costs_only_its_row(sweep, folder, index, monkeypatch):
    (folder / "5-binary.md").write_bytes(b"\0\1")
    (folder / "6-empty.md").touch()
    (folder / "7-folder.md").mkdir()
    (folder / "8-breaks-reprobot.md").write_text(f"# Breaks\n{REPORT}")
    (folder / "9-same.md").write_text(body(4))
    (folder / os.fsdecode(b"\xff.md")).write_text(body(2))
    (folder / "notes.json").write_text("{}")
    # A wheel that no cache has, and that every report needs.
    release(index, "1.3", f"# {uuid.uuid4()}\n{SPIN.format('speed % 4 == 0')}")
    investigate = running.investigate
    monkeypatch.setattr(
        running,
        "investigate",
        lambda request, *a, **k: 1 / 0 if request.report.title else investigate(request, *a, **k),
    )

    reports = sweep("--html", str(folder.parent / "page.html"))

    assert list(reports)[:9] == sorted(reports)[:9]
    assert groups(reports) == [*KINDS, "cannot-tell", "needs-info", *["cannot-tell"] * 2, "still-there", "needs-info"]
    assert reports["0.md"]["likeness"] == reports["9-same.md"]["likeness"] != reports["1.md"]["likeness"]
    assert max(Counter(index.downloads()).values()) == 1


def test_a_second_sweep_runs_only_what_has_changed(sweep, folder, index, runs):
    first = sweep()
    runs.clear()
    assert (sweep(), runs) == (first, [])

    (folder / "0.md").write_text(body(8))
    sweep()
    assert all("spin(8)" in script for script, _ in runs) and runs

    release(index, "1.3", WORKING)
    assert groups(sweep("--limit", "2")) == ["fixed", "fixed"]


def test_a_report_that_was_under_way_goes_on_from_its_last_run(sweep, words, runs, monkeypatch):
    sweep()
    whole = Counter(runs)
    runs.clear()
    run = Environments.run

    def until_interrupted(*arguments):
        if len(runs) >= 8:
            raise KeyboardInterrupt
        return run(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Environments, "run", until_interrupted)
        assert cli.main([*words, "--fresh"]) == 130

    assert groups(sweep()) == list(KINDS)
    # Those that were in the sandbox at that moment are lost.
    assert (Counter(runs) - whole).total() <= 3


def test_it_survives_a_kill(words, folder):
    for number in range(4, 16):
        (folder / f"{number:x}.md").write_text(body(number))
    command = [sys.executable, "-m", "reprobot", *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        lines = (line for line in first.stderr if "/16 " in line)
        done = [next(lines).split()[2] for _ in range(8)]
        first.send_signal(signal.SIGKILL)

    second = subprocess.run(command, capture_output=True, text=True, check=True)

    assert [each["group"] for each in json.loads(second.stdout)["reports"]] == list(KINDS) * 4
    assert not any(f" {name} " in second.stderr for name in done)
    assert "4 fixed, 4 still there, 4 need information, 4 cannot tell; 0:00:00 left" in second.stderr


@pytest.mark.parametrize(
    ("more", "code", "complaint"),
    [
        (["--post", "fixed"], 2, "not for a folder"),
        (["--limit", "0"], 2, "not a whole number"),
        (["--html", "no/such/page.html"], 2, "a folder that exists"),
        (["--package", "wodget"], 5, "no package named wodget"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(words, capsys, runs, more, code, complaint):
    assert (cli.main([*words, *more]), runs) == (code, [])
    assert complaint in capsys.readouterr().err
