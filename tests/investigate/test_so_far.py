"""The answer while the search goes on, Ctrl-C, and the setting `oldest`."""

import json
import signal
import subprocess
import sys

import pytest

from reprobot.errors import SettingsError
from reprobot.render.headline import headline
from reprobot.settings import Settings
from tests.support.bugs import SOURCES, ends, outcomes, release, report

WITH_A_SLOW_ONE = SOURCES | {"s": "import time\ndef total(values):\n    time.sleep(100)\n"}


def interrupted(folder, version, said, options):
    """The findings of a run that gets Ctrl-C once it has said that."""
    (folder / "a.md").write_text(report(version))
    command = [sys.executable, "-m", "reprobot", "run", folder / "a.md", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "so far: " in line and said in line)
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=60)[0]
    assert process.returncode == 130
    return json.loads(output)


@pytest.mark.parametrize(
    ("letters", "version", "said", "fields"),
    [
        (
            "gbssssg",
            "1.1",
            "a regression from 1.0. The latest release passes. It reproduces on 1.1 and passes on 1.6; about 3",
            ["1.0", "1.1", None],
        ),
        ("gssbgg", "1.3", "Reproduced on 1.3. Fixed in 1.4.", [None, None, "1.4"]),
    ],
)
def test_ctrl_c_gives_what_was_shown_so_far(index, any_sandbox, tmp_path, letters, version, said, fields):
    release(index, letters, sources=WITH_A_SLOW_ONE)
    findings = interrupted(tmp_path, version, said, ["--sandbox", any_sandbox.name])
    assert [findings[name] for name in ("last_good", "first_bad", "first_fixed")] == fields
    assert "The investigation was stopped before it had finished." in findings["notes"]
    finished = {f"1.{number}" for number, letter in enumerate(letters) if letter != "s"}
    assert {version, *filter(None, fields)} <= {row["version"] for row in findings["results"]} <= finished


def test_ctrl_c_gives_those_of_the_listed_versions_that_have_run(index, any_sandbox, tmp_path):
    release(index, "gbs", sources=WITH_A_SLOW_ONE)
    said, options = "Reproduced on 1.1. Passes on 1.0.", ["--versions=1.0,1.1,1.2", "--sandbox", any_sandbox.name]
    findings = interrupted(tmp_path, "1.1", said, options)
    assert [(row["version"], row["outcome"]) for row in findings["results"]] == [
        ("1.0", "passes"),
        ("1.1", "reproduces"),
    ]


def test_no_search_goes_further_back_than_the_oldest_release_of_the_settings(ask, index):
    release(index, "gbbbbb")
    findings = ask(report("1.4"), settings=Settings(oldest="1.2"))
    assert (min(outcomes(findings)), ends(findings)) == ("1.2", (None, None, None))
    assert headline(findings) == "Reproduced on 1.4. Still in the latest release."


def test_a_report_that_is_older_still_gets_its_very_fix(ask, index):
    release(index, "gbbgggg")
    findings = ask(report("1.1"), settings=Settings(oldest="1.5"))
    assert (min(outcomes(findings)), ends(findings)) == ("1.1", (None, None, "1.3"))


def test_an_oldest_release_that_is_not_out_yet_is_a_mistake(ask, index):
    release(index, "gb")
    with pytest.raises(SettingsError, match="latest release is older"):
        ask(report("1.1"), settings=Settings(oldest="2"))
