"""The workflows that `init` writes, run by act through the real action.yml and real containers."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from reprobot import cli
from reprobot.bot.setup import RECHECKS_PATH, SWEEP_PATH, WORKFLOW_PATH
from reprobot.cache import conda
from tests.support.github import TOKEN, user
from tests.support.github_bot import BROKEN, QUICK, REPORT, WORKING, publish_widget, release, state_of
from tests.support.index import Index, project_files
from tests.support.repository import Repository

ROOT = Path(__file__).parents[2]

# Stand-ins for the two artifact actions, over a folder that is emptied for each workflow run.
UPLOAD = """
inputs: {name: {}, path: {}, if-no-files-found: {}, overwrite: {}, retention-days: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAME: "${{ inputs.name }}", FILE: "${{ inputs.path }}"}
      run: if [ -f "$FILE" ]; then mkdir "$ARTIFACTS/$NAME"; cp "$FILE" "$ARTIFACTS/$NAME"; fi
"""
DOWNLOAD = """
inputs: {name: {}, pattern: {}, merge-multiple: {}, path: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAMES: "${{ inputs.name || inputs.pattern }}", FOLDER: "${{ inputs.path }}"}
      run: mkdir -p "$FOLDER"; cp "$ARTIFACTS"/$NAMES/* "$FOLDER"
"""
CHECKOUT = """
inputs: {path: {}, ref: {}, fetch-depth: {}, submodules: {}, persist-credentials: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {FOLDER: "${{ inputs.path }}", REF: "${{ inputs.ref || 'HEAD' }}"}
      run: git clone -q "$ARTIFACTS/../project" "$FOLDER" && git -C "$FOLDER" checkout -q "$REF"
"""


@pytest.fixture
def index():
    with Index() as served:
        publish_widget(served)
        yield served


@pytest.fixture
def actions(tmp_path):
    """Each action that the workflow uses, and the folder that holds it."""
    own = tmp_path / "reprobot"
    for name in ("src", "templates"):
        shutil.copytree(ROOT / name, own / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("action.yml", "requirements.txt"):
        shutil.copy(ROOT / name, own)
    folders = {"acme/reprobot@v1": own}
    for name, text in {"upload-artifact@v7": UPLOAD, "download-artifact@v8": DOWNLOAD, "checkout@v7": CHECKOUT}.items():
        folder = folders[f"actions/{name}"] = tmp_path / name
        folder.mkdir()
        (folder / "action.yml").write_text(f"name: stand-in\ndescription: stand-in{text}")
    return folders


@pytest.fixture
def act(github, index, actions, tmp_path, shared_cache, docker_sandbox):
    """Runs the workflow for an event, and gives the names of the jobs that ran."""
    program = conda.install(["act"], shared_cache) / "bin/act"
    repository, artifacts = tmp_path / "repository", tmp_path / "artifacts"
    subprocess.run(["git", "init", "-q", repository], check=True)
    assert cli.main(["init", str(repository), "--package", "widget", "--action", "acme/reprobot@v1"]) == 0
    github.files[".github/reprobot.yml"] = f"{QUICK}gpu-runner: big-gpu\n"
    variables = {
        "ARTIFACTS": artifacts,
        "GITHUB_API_URL": github.url,
        "GITHUB_GRAPHQL_URL": f"{github.url}/graphql",
        "GITHUB_SERVER_URL": github.url,
        "GITHUB_REPOSITORY": github.repository,
        # An extra index, since the action itself is installed from the usual one.
        "UV_INDEX": index.url,
    }
    command = [
        *(
            program,
            "--json",
            "--action-offline-mode",
            "--no-cache-server",
            "--no-skip-checkout",
            "--artifact-server-addr=127.0.0.1",
        ),
        *("--platform=ubuntu-latest=-self-hosted", "--platform=big-gpu=-self-hosted"),
        *(f"--secret=GITHUB_TOKEN={TOKEN}", f"--eventpath={tmp_path / 'event.json'}"),
        *(f"--local-repository={name}={folder}" for name, folder in actions.items()),
        *(f"--env={name}={value}" for name, value in variables.items()),
    ]
    homes = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CACHE", "CONFIG", "STATE")}

    def run(event, fails=False, workflow=WORKFLOW_PATH):
        name, payload = event
        (tmp_path / "event.json").write_text(json.dumps(payload))
        shutil.rmtree(artifacts, ignore_errors=True)
        artifacts.mkdir()
        environment = {**os.environ, **homes, "ACT_DISABLE_VERSION_CHECK": "1"}
        # On GitHub, Run workflow starts one workflow, where act would start all that have the trigger.
        chosen = [f"--workflows={workflow}"] if name == "workflow_dispatch" else []
        done = subprocess.run(
            [*command, *chosen, name], cwd=repository, env=environment, capture_output=True, text=True
        )
        entries = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        said = [entry["msg"].rstrip() for entry in entries if entry["level"] != "warning"]
        assert (done.returncode != 0) == fails, "\n".join([*said, done.stderr])
        run.log = "\n".join(said)
        return [entry["jobID"] for entry in entries if entry.get("jobResult") == "success"]

    return run


def only_workflow(tmp_path, text):
    (tmp_path / "repository" / RECHECKS_PATH).unlink()
    (tmp_path / "repository" / WORKFLOW_PATH).write_text(text)


def boundary(issue):
    findings = state_of(issue).approved.findings
    return findings.last_good, findings.first_bad


@pytest.mark.slow
@pytest.mark.parametrize("written_by", ["init", "the first release"])
def test_a_label_a_bisect_command_and_the_schedule(act, github, index, issue, tmp_path, written_by):
    if written_by != "init":
        only_workflow(tmp_path, Path(__file__).with_name("workflow-v1.yml").read_text())
    assert act(github.labelled(issue, label="bug")) == []

    assert act(github.labelled(issue)) == ["plan", "run", "publish"]
    assert boundary(issue) == ("1.0", "1.1")
    assert state_of(issue).approved.findings.sandbox == "docker"
    assert issue.labels == ["bug", "reproduced", "regression"]

    assert act(github.commented(issue, "/bisect 0.9..1.2")) == ["plan", "run", "publish"]
    assert boundary(issue) == ("1.0", "1.1")
    assert [comment.reactions for comment in issue.comments if comment.author == "triager"] == [["eyes"]]

    release(index, "1.3", WORKING)
    assert act(github.scheduled()) == ["plan", "run", "publish"]
    assert state_of(issue).approved.findings.first_fixed == "1.3"
    assert "fixed-in-latest" in issue.labels


@pytest.mark.slow
def test_run_workflow_takes_an_issue_or_rechecks(act, github, index, issue):
    assert act(github.dispatched(issue=str(issue.number))) == ["plan", "run", "publish"]
    assert boundary(issue) == ("1.0", "1.1")
    release(index, "1.3", WORKING)
    assert act(github.dispatched()) == ["plan", "run", "publish"]
    assert "fixed-in-latest" in issue.labels


@pytest.mark.slow
def test_run_workflow_sweeps_across_a_matrix_and_gives_the_page(act, github, issue, tmp_path):
    for _ in range(25):
        github.open_issue("It wobbles.")
    assert act(github.dispatched(post="still-there", shards="10"), workflow=SWEEP_PATH) == [
        "plan",
        "run",
        "run",
        "publish",
    ]
    assert "widget.spin(0)" in (tmp_path / "artifacts/reprobot-sweep/sweep.html").read_text()
    assert issue.labels == ["reproduced"]


@pytest.fixture
def groups(act, tmp_path):
    """Gives the concurrency groups of an event's run and plan job, or None if no job starts.

    act ignores concurrency, so the plan job is replaced by one that writes them down.
    """
    path, written = tmp_path / "repository" / WORKFLOW_PATH, tmp_path / "artifacts/groups"

    def groups(event, settings):
        (tmp_path / "repository/.github/reprobot.yml").write_text(settings)
        assert cli.main(["init", str(tmp_path / "repository"), "--force", "--action", "acme/reprobot@v1"]) == 0
        workflow = yaml.load(path.read_text(), yaml.BaseLoader)
        plan = workflow["jobs"]["plan"]
        variables = {"RUN": workflow["concurrency"]["group"], "JOB": plan["concurrency"]["group"]}
        step = {"env": variables, "run": f'echo "$RUN $JOB" > {written}'}
        workflow["jobs"] = {"plan": {"if": plan["if"], "runs-on": plan["runs-on"], "steps": [step]}}
        path.write_text(yaml.dump(workflow))
        return written.read_text().split() if act(event) else None

    return groups


@pytest.mark.slow
def test_only_the_reporters_answer_to_a_question_starts_a_follow_up(groups, github, issue):
    def started(sender, settings="follow-ups: true\nlabels: {needs-info: what's missing}"):
        name, reply = github.commented(issue, "Here it is.", sender)
        edit = {"action": "edited", "issue": reply["issue"], "sender": user(sender)}
        events = [(name, reply), (name, {**reply, "action": "edited"}), ("issues", edit)]
        return [groups(event, settings) is not None for event in events]

    assert not any(started("reporter"))
    issue.labels += ["what's missing", "needs-info"]
    assert all(started("reporter"))
    assert not any(started("stranger"))
    assert not any(started("reporter", "follow-ups: false"))
    assert groups(github.labelled(issue, "reporter", "bug"), "follow-ups: true") is None
    name, command = github.commented(issue, "/repro")
    assert groups((name, {**command, "action": "edited"}), "follow-ups: true") is None


@pytest.mark.slow
def test_a_follow_up_displaces_no_command_and_rechecks_share_a_queue(groups, github, issue):
    issue.labels.append("needs-info")
    # The reporter may be a triager too.
    command = groups(github.commented(issue, "/repro", "reporter"), "follow-ups: true")
    follow_up = groups(github.commented(issue, "Here it is.", "reporter"), "follow-ups: true")
    assert command[1] != follow_up[1]
    assert groups(github.dispatched(), "")[0] == "reprobot-rechecks"
    for run_group, _ in (command, follow_up, groups(github.dispatched(issue="1"), "")):
        assert run_group.startswith("reprobot-run-")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "jobs"), [("/repro", ["plan", "run", "gpu", "publish"]), ("/repro --gpu", ["plan", "gpu", "publish"])]
)
def test_gpu_runs_go_to_the_runner_in_the_settings(act, github, command, jobs):
    issue = github.open_issue(REPORT.replace("spin(0)", "spin(1)") + "\nGPU model and memory: Tesla T4\n")
    assert act(github.commented(issue, command)) == jobs
    assert {row.device for row in state_of(issue).approved.findings.results} == {"cpu", "gpu"}


@pytest.mark.slow
def test_the_one_step_workflow_in_the_docs(act, github, issue, tmp_path):
    example = (ROOT / "docs/setup.md").read_text().split("```yaml\n")[1].partition("```")[0]
    only_workflow(tmp_path, example.replace("OWNER/reprobot@REF", "acme/reprobot@v1"))
    assert act(github.labelled(issue)) == ["reprobot"]
    assert boundary(issue) == ("1.0", "1.1")


@pytest.mark.slow
def test_a_pull_request_passes_only_if_it_fixes_what_it_claims_and_cannot_read_the_token(act, github, issue, tmp_path):
    assert act(github.labelled(issue)) == ["plan", "run", "publish"]
    project = Repository(tmp_path / "project")
    project.commit("Base", project_files("widget", "1.3.dev0", BROKEN))
    project.commit("Only a claim", {"README": "Fixed."})
    assert act(github.pull_requested("Fixes #1"), fails=True) == []
    assert "#1: base ❌, head ❌" in act.log

    # Were the token in reach, this would not build.
    spy = f"import os; assert not any({TOKEN[::-1]!r}[::-1] in value for value in os.environ.values())"
    project.commit("A fix", project_files("widget", "1.3.dev0", WORKING, setup=spy))
    assert act(github.pull_requested("Fixes #1")) == ["check"]
    assert "#1: base ❌, head ✅" in act.log
