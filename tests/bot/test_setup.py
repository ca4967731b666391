import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from reprobot import cli
from reprobot.bot.setup import PULL_REQUESTS_PATH, RECHECKS_PATH, WORKFLOW_PATH
from reprobot.cache import conda
from reprobot.settings import Settings, load_settings, parse_settings

ACTION = Path(__file__).parents[2] / "action.yml"
RELEASED = Path(__file__).with_name("workflow-v1.yml")
PATHS = (WORKFLOW_PATH, RECHECKS_PATH, PULL_REQUESTS_PATH)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    root = tmp_path / "checkout"
    subprocess.run(["git", "init", "-q", root], check=True)
    subprocess.run(["git", "-C", root, "remote", "add", "origin", "git@github.example:acme/Widget.git"], check=True)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def workflow(repository):
    assert cli.main(["init", "--action", "acme/reprobot@v1"]) == 0
    return yaml.safe_load(WORKFLOW_PATH.read_text())


@pytest.fixture(params=["true", "false"], ids=["follow-ups", "no follow-ups"])
def either_workflow(repository, request):
    (repository / ".github").mkdir()
    Path(".github/reprobot.yml").write_text(f"follow-ups: {request.param}")
    assert cli.main(["init", "--action", "acme/reprobot@v1"]) == 0


def triggers(path):
    # YAML reads the key `on` as true.
    return yaml.safe_load(path.read_text())[True]


def test_init_writes_at_the_root_and_finds_the_package(repository, monkeypatch):
    (repository / "docs").mkdir()
    monkeypatch.chdir(repository / "docs")
    assert cli.main(["init"]) == 0
    assert load_settings(repository / ".github/reprobot.yml") == Settings(package="widget", follow_ups=True)


def test_the_commented_settings_are_valid_and_the_defaults(workflow):
    text = Path(".github/reprobot.yml").read_text().partition("follow-ups: true")[2]
    settings = parse_settings(re.sub(r"(?m)^# ", "", text).encode(), "uncommented")
    for name in ("labels", "limits", "build_limits", "budget_minutes", "rechecks"):
        assert getattr(settings, name) == getattr(Settings(), name)


def test_with_no_known_origin_init_says_so_and_names_only_the_owners_account(repository, capsys):
    assert cli.main(["init"]) == 0
    assert "will not start until one is at acme/reprobot@main" in capsys.readouterr().out


def test_the_origin_recorded_at_install_names_the_action(repository, tmp_path, monkeypatch):
    record = tmp_path / "site/reprobot-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: reprobot\nVersion: 1\n")
    origin = {"url": "https://github.com/tools/reprobot.git", "vcs_info": {"vcs": "git", "commit_id": "ab12" * 10}}
    (record / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(record.parent)
    assert cli.main(["init"]) == 0
    assert f"uses: tools/reprobot@{'ab12' * 10} " in WORKFLOW_PATH.read_text()


def test_a_second_init_keeps_the_settings_and_replaces_the_workflow_only_when_forced(workflow):
    assert cli.main(["init"]) == 0
    settings = "labels: {trigger: let's run}\nrechecks: {every-hours: 6}\n"
    Path(".github/reprobot.yml").write_text(settings)
    assert cli.main(["init"]) == 2
    assert cli.main(["init", "--force"]) == 0
    for part in ("== 'let''s run'", "uses: acme/reprobot@v1"):
        assert part in WORKFLOW_PATH.read_text()
    assert " */6 * * *" in RECHECKS_PATH.read_text()
    assert Path(".github/reprobot.yml").read_text() == settings


def test_the_schedule_has_a_workflow_of_its_own_with_the_same_jobs(workflow):
    assert list(triggers(WORKFLOW_PATH)) == ["issues", "issue_comment", "workflow_dispatch"]
    assert list(triggers(RECHECKS_PATH)) == ["schedule"]
    rechecks = yaml.safe_load(RECHECKS_PATH.read_text())
    del workflow["jobs"]["plan"]["if"], workflow["jobs"]["plan"]["concurrency"]
    assert (rechecks["jobs"], rechecks["permissions"]) == (workflow["jobs"], workflow["permissions"])
    assert rechecks["concurrency"] == {"group": "reprobot-rechecks"}


def test_force_upgrades_the_released_workflow_and_leaves_one_schedule(repository):
    WORKFLOW_PATH.parent.mkdir(parents=True)
    WORKFLOW_PATH.write_text(RELEASED.read_text())
    Path(".github/reprobot.yml").write_text("package: widget")
    assert cli.main(["init"]) == 2
    assert list(WORKFLOW_PATH.parent.iterdir()) == [WORKFLOW_PATH]
    assert cli.main(["init", "--force"]) == 0
    assert [path for path in WORKFLOW_PATH.parent.iterdir() if "schedule" in triggers(path)] == [RECHECKS_PATH]
    assert all("uses: acme/reprobot@v1" in path.read_text() for path in PATHS)
    assert triggers(WORKFLOW_PATH)["issues"] == {"types": ["labeled"]}


def test_init_points_out_a_schedule_in_a_workflow_that_was_renamed(workflow, capsys):
    WORKFLOW_PATH.with_name("triage.yaml").write_text(RELEASED.read_text())
    assert cli.main(["init"]) == 0
    assert re.findall(r"(\S+) also runs reprobot", capsys.readouterr().out) == [".github/workflows/triage.yaml"]


def test_a_changed_rechecks_workflow_is_replaced_only_when_forced(workflow):
    RECHECKS_PATH.write_text("# mine")
    assert (cli.main(["init"]), RECHECKS_PATH.read_text()) == (2, "# mine")


@pytest.mark.parametrize("options", [["--action", "reprobot"], ["--package", "two words"], ["missing"]])
def test_bad_options_write_nothing(repository, options):
    assert cli.main(["init", *options]) == 2
    assert not (repository / ".github").exists()


def test_only_the_jobs_that_run_no_snippet_have_permissions(workflow):
    assert workflow["permissions"] == {}
    assert {name: job.get("permissions") for name, job in workflow["jobs"].items()} == {
        "plan": {"contents": "read", "issues": "write"},
        "run": None,
        "gpu": None,
        "publish": {"issues": "write"},
    }
    used = {step["uses"].partition("@")[0] for job in workflow["jobs"].values() for step in job["steps"]}
    assert used == {"acme/reprobot", "actions/upload-artifact", "actions/download-artifact"}


def test_actionlint_accepts_the_workflows_and_their_use_of_the_action(either_workflow, repository, shared_cache):
    actionlint = conda.install(["actionlint"], shared_cache) / "bin/actionlint"
    # actionlint checks inputs and outputs only for an action in the same repository.
    (repository / "action.yml").write_bytes(ACTION.read_bytes())
    for path in (*PATHS, RELEASED):
        WORKFLOW_PATH.with_name(f"local-{path.name}").write_text(path.read_text().replace("acme/reprobot@v1", "./"))
    checked = subprocess.run([actionlint], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_zizmor_accepts_the_workflows_and_the_action(either_workflow):
    zizmor = Path(sys.executable).with_name("zizmor")
    checked = subprocess.run([zizmor, "--offline", *PATHS, ACTION], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
