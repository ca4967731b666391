"""The workflow that `init` writes, run by act through the real action.yml and real containers."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from reprobot import cli
from reprobot.bot.setup import WORKFLOW_PATH
from reprobot.cache import conda
from tests.support.github import TOKEN
from tests.support.github_bot import QUICK, REPORT, WORKING, publish_widget, release, state_of, visible
from tests.support.index import Index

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
    for name, text in {"upload-artifact@v7": UPLOAD, "download-artifact@v8": DOWNLOAD}.items():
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
        *(program, "--json", "--action-offline-mode", "--no-cache-server", "--artifact-server-addr=127.0.0.1"),
        *("--platform=ubuntu-latest=-self-hosted", "--platform=big-gpu=-self-hosted"),
        *(f"--secret=GITHUB_TOKEN={TOKEN}", f"--eventpath={tmp_path / 'event.json'}"),
        *(f"--local-repository={name}={folder}" for name, folder in actions.items()),
        *(f"--env={name}={value}" for name, value in variables.items()),
    ]
    homes = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CACHE", "CONFIG", "STATE")}

    def run(event):
        name, payload = event
        (tmp_path / "event.json").write_text(json.dumps(payload))
        shutil.rmtree(artifacts, ignore_errors=True)
        artifacts.mkdir()
        environment = {**os.environ, **homes, "ACT_DISABLE_VERSION_CHECK": "1"}
        done = subprocess.run([*command, name], cwd=repository, env=environment, capture_output=True, text=True)
        entries = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        said = [entry["msg"].rstrip() for entry in entries if entry["level"] != "warning"]
        assert done.returncode == 0, "\n".join([*said, done.stderr])
        return [entry["jobID"] for entry in entries if entry.get("jobResult") == "success"]

    return run


@pytest.mark.slow
def test_a_label_a_bisect_command_and_the_schedule(act, github, index, issue):
    assert act(github.labelled(issue, label="bug")) == []

    assert act(github.labelled(issue)) == ["plan", "run", "publish"]
    assert "Regression from 1.0" in visible(issue)
    assert state_of(issue).approved.findings.sandbox == "docker"
    assert issue.labels == ["bug", "regression", "reproduced"]

    assert act(github.commented(issue, "/bisect 0.9..1.2")) == ["plan", "run", "publish"]
    assert "Regression from 1.0" in visible(issue).partition("Earlier findings")[0]
    assert (len(issue.bot_comments), issue.comments[1].reactions) == (1, ["eyes"])

    release(index, "1.3", WORKING)
    assert act(github.scheduled()) == ["plan", "run", "publish"]
    assert "Fixed in 1.3" in issue.bot_comments[1].body
    assert "fixed-in-latest" in issue.labels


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
    (tmp_path / "repository" / WORKFLOW_PATH).write_text(example.replace("OWNER/reprobot@REF", "acme/reprobot@v1"))
    assert act(github.labelled(issue)) == ["reprobot"]
    assert "Regression from 1.0" in visible(issue)
