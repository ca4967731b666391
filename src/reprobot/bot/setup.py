"""The files that put the bot on a repository."""

import json
import re
import subprocess
import zlib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.utils import InvalidName, canonicalize_name

from reprobot.bot.github.issues import REPOSITORY
from reprobot.bot.github.repository import guess_package
from reprobot.errors import SettingsError, UsageError
from reprobot.settings import SETTINGS_PATH, SETTINGS_PATHS, Settings, load_settings
from reprobot.sweep.model import GROUPS
from reprobot.templating import templates

WORKFLOW_PATH = Path(".github/workflows/reprobot.yml")
RECHECKS_PATH = WORKFLOW_PATH.with_name("reprobot-rechecks.yml")
"""The schedule has its own file: after 60 idle days GitHub disables a scheduled workflow, with all its triggers."""
PULL_REQUESTS_PATH = WORKFLOW_PATH.with_name("reprobot-pull-requests.yml")
SWEEP_PATH = WORKFLOW_PATH.with_name("reprobot-sweep.yml")
_TEMPLATES = {
    WORKFLOW_PATH: "workflow.yml.j2",
    RECHECKS_PATH: "workflow-rechecks.yml.j2",
    PULL_REQUESTS_PATH: "workflow-pull-requests.yml.j2",
    SWEEP_PATH: "workflow-sweep.yml.j2",
}

_ACTION = rf"{REPOSITORY}(?:/[\w.-]+)*@[\w./-]+"
_REMOTE = re.compile(rf"[:/](?P<repository>{REPOSITORY})$")


def set_up(folder: Path, package: str | None, action: str | None, force: bool) -> Iterator[str]:
    """Write the files, and say what was done and what is left to do."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    if action and not re.fullmatch(_ACTION, action, re.ASCII):
        raise UsageError(f"--action must be of the form OWNER/REPO@REF, but is {action}.")
    root = Path(_git(folder, "rev-parse", "--show-toplevel") or folder.resolve())
    repository = _repository_in_url(_git(root, "remote", "get-url", "origin"))
    existing = next((root / path for path in SETTINGS_PATHS if (root / path).exists()), None)
    settings = load_settings(existing) if existing else Settings(_package(package, repository, root), follow_ups=True)
    if existing and package and canonicalize_name(package) != settings.package:
        raise UsageError(f"{existing} is there already; set `package: {package}` in it.")

    old = {path: _text_or_empty(root / path) for path in _TEMPLATES}
    known = action or _action_in("".join(old.values())) or installed_from()
    # No stranger can publish an action at either fallback: one is under the repository's own account, and
    # YOUR_ACCOUNT is not a valid account name.
    action = known or f"{repository.partition('/')[0] if repository else 'YOUR_ACCOUNT'}/reprobot@main"
    workflows = render_workflows(settings, action, repository or root.name)
    for path, workflow in workflows.items():
        if old[path] and old[path] != workflow and not force:
            raise UsageError(f"{path} is there already and differs; pass --force to replace it.")

    for path, workflow in workflows.items():
        _write(root / path, workflow)
        yield f"Wrote {path}, which uses {action}."
    for path in _other_schedules(root, action):
        yield f"{path} also runs reprobot on a schedule; remove it, or issues are re-checked twice."
    if existing:
        yield f"Kept {existing.relative_to(root)}."
    else:
        _write(root / SETTINGS_PATH, templates().get_template("settings.yml.j2").render(settings=settings))
        yield f"Wrote {SETTINGS_PATH}, for the package {settings.package}."
    if known is None:
        yield (
            f"This copy of reprobot was not installed from GitHub, so the workflows will not start until one is at "
            f"{action}. Push one there, or run `reprobot init --force --action OWNER/REPO@REF`."
        )
    yield f"Commit these files to the default branch, then label a bug report {settings.labels.trigger}."


def render_workflows(settings: Settings, action: str, repository: str) -> dict[Path, str]:
    """The text of each workflow file, by path."""
    # GitHub delays or drops the runs that start on the hour, so each repository gets a minute of its own.
    minute = 7 + zlib.crc32(repository.encode()) % 20
    hours = settings.rechecks.every_hours
    cron = f"{minute} {'3' if hours == 24 else '*' if hours == 1 else f'*/{hours}'} * * *"
    # GitHub's `${{ ... }}` would clash with Jinja's braces, so these templates use `<< ... >>`.
    environment = templates().overlay(variable_start_string="<<", variable_end_string=">>")
    environment.filters["quoted"] = lambda text: "'" + text.replace("'", "''") + "'"
    values = {"settings": settings, "action": action, "cron": cron, "rechecks_group": "reprobot-rechecks"}
    return {path: environment.get_template(name).render(values, groups=GROUPS) for path, name in _TEMPLATES.items()}


def installed_from() -> str | None:
    """The GitHub repository and commit that the installer recorded for this copy (PEP 610)."""
    try:
        origin = json.loads(metadata.distribution("reprobot").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    is_on_github = re.match(r"(https|ssh)://([^/]*@)?github\.com/", url)
    repository = _repository_in_url(url)
    return f"{repository}@{commit}" if commit and is_on_github and repository else None


def _action_in(workflow: str) -> str | None:
    """The reprobot action that an existing workflow uses, such as "acme/reprobot@v1"."""
    found = re.search(rf"uses: (?!actions/|YOUR_ACCOUNT/)({_ACTION})", workflow)
    return found[1] if found else None


def _other_schedules(root: Path, action: str) -> Iterator[Path]:
    """Other workflow files that run this action on a schedule, such as a renamed copy or the one-step form."""
    for path in sorted((root / WORKFLOW_PATH.parent).glob("*.y*ml")):
        text = _text_or_empty(path)
        is_scheduled = re.search(r"(?m)^\s*schedule:", text)
        if path != root / RECHECKS_PATH and is_scheduled and f"uses: {action.partition('@')[0]}@" in text:
            yield path.relative_to(root)


def _repository_in_url(remote: str | None) -> str | None:
    """The "owner/name" in a git remote's URL. None for a local path."""
    if not remote or ":" not in remote or remote.startswith("file:"):
        return None
    found = _REMOTE.search(remote.rstrip("/").removesuffix(".git"))
    return found["repository"] if found else None


def _package(given: str | None, repository: str | None, root: Path) -> str:
    name = given or guess_package(repository or root.name, _bytes_or_empty(root / "pyproject.toml"))
    try:
        return canonicalize_name(name, validate=True)
    except InvalidName:
        raise UsageError(f"{name!r} is not a package's name; give one with --package.") from None


def _git(folder: Path, *arguments: str) -> str | None:
    """What a git command prints, or None if it prints nothing or git is missing."""
    try:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True).stdout.strip() or None
    except OSError:
        return None


def _bytes_or_empty(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _text_or_empty(path: Path) -> str:
    return _bytes_or_empty(path).decode(errors="replace").replace("\r\n", "\n")


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise SettingsError(f"Cannot write {path}: {error.strerror}.") from None
