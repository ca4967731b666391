"""Drives `reprobot action` against the stand-in. Findings can be handed to publish as a run stage would hand them."""

import json
from datetime import date, timedelta
from itertools import count, pairwise

from msgspec.structs import replace

from reprobot import cli
from reprobot.bot.stages.files import add_result, load_plan
from reprobot.bot.stages.model import Result
from reprobot.bot.state.model import decode
from reprobot.cache.store import cache_dir
from reprobot.investigate.model import Boundary, Findings, Row
from reprobot.report.model import Obstacle, Symptom
from reprobot.verdict.model import Oracle

SCRIPT = "import widget\n\nwidget.spin(0)\n"
REPORT = f"""With widget 1.1 on Python 3.11:

```python
{SCRIPT}```

```
Traceback (most recent call last):
  File "bug.py", line 3, in <module>
    widget.spin(0)
ValueError: cannot spin at zero speed
```
"""
QUICK = "package: widget\nseconds-between-writes: 0\n"
BROKEN = "def spin(speed):\n    if not speed:\n        raise ValueError('cannot spin at zero speed')\n"
WORKING = "def spin(speed):\n    pass\n"


def release(index, version, source, name="widget", **wheel):
    """Publish one, a day after the last, and drop the cached page that would hide it for some minutes."""
    index.add(name, version, str(date(2023, 1, 1) + timedelta(days=len(index.files))), source, **wheel)
    for page in (cache_dir() / "pages").glob(f"{name}-*"):
        if not page.suffix:
            page.unlink(missing_ok=True)


def publish_widget(index):
    """The releases that REPORT is about: a regression in 1.1, not fixed yet."""
    for version, source in {"0.9": WORKING, "1.0": WORKING, "1.1": BROKEN, "1.2": BROKEN}.items():
        release(index, version, source)


def row(version, outcome, **fields):
    return Row(version, "3.11", "cpu", outcome, hits=int(outcome == "reproduces"), distribution="widget", **fields)


def found(*later):
    """A regression in 1.1, followed by these (version, outcome) pairs."""
    history = [("1.0", "passes"), ("1.1", "reproduces"), *later]
    boundaries = [Boundary("regression", "1.0", "1.1")]
    for (before, was), (after, now) in pairwise(history[1:]):
        if was != now:
            boundaries.append(Boundary("fix" if now == "passes" else "return", before, after))
    return Findings(
        package="widget",
        title="widget",
        reported="1.1",
        confirmed="1.1",
        status="reproduced",
        last_good="1.0",
        first_bad="1.1",
        first_fixed=next((each.after for each in boundaries if each.kind == "fix"), None),
        latest=history[-1][0],
        results=tuple(row(version, outcome) for version, outcome in history),
        boundaries=tuple(boundaries),
        oracle=Oracle(Symptom("exception", "ValueError", "cannot spin at zero speed")),
    )


def no_code():
    return Findings(package="widget", title="widget", status="not-runnable", obstacles=(Obstacle("no-code"),))


def not_found(**fields):
    rows = (row("1.1", "passes"),)
    return Findings(package="widget", title="widget", status="not-reproduced", latest="1.1", results=rows, **fields)


def tables(issue):
    return [comment for comment in issue.bot_comments if comment.body.startswith("<!-- reprobot:state")]


def table(issue):
    (comment,) = tables(issue)
    return comment


def notices(issue):
    """Every one that was ever sent."""
    return [body for _, body in issue.notified if body.startswith("<!-- reprobot:reply change-")]


def state_of(issue):
    return decode(table(issue).body)


def visible(issue):
    return table(issue).body.partition("\n")[2]


class Bot:
    def __init__(self, github, folder, monkeypatch):
        self.github, self.folder, self._monkeypatch = github, folder, monkeypatch
        self._runs = count()
        for name, value in github.variables().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("GITHUB_OUTPUT", str(folder / "outputs"))
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(folder / "summary"))
        monkeypatch.chdir(folder)
        (folder / ".github").mkdir()
        self.configure("")

    def configure(self, settings):
        (self.folder / ".github/reprobot.yml").write_text(QUICK + settings)

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in (self.folder / "outputs").read_text().splitlines())

    def receive(self, event):
        name, payload = event
        (self.folder / "event.json").write_text(json.dumps(payload))
        self._monkeypatch.setenv("GITHUB_EVENT_NAME", name)
        self._monkeypatch.setenv("GITHUB_EVENT_PATH", str(self.folder / "event.json"))

    def handle(self, event, *options):
        """All three stages. Returns the exit code."""
        self.receive(event)
        return cli.main(["action", *options])

    def stage(self, name, folder, *options):
        return cli.main(["action", "--stage", name, "--folder", str(folder), *options])

    def new_folder(self):
        return self.folder / f"run-{next(self._runs)}"

    def plan(self, event, *options):
        """Returns the folder of this run's files."""
        folder = self.new_folder()
        self.receive(event)
        assert self.stage("plan", folder, *options) == 0
        return folder

    def tasks(self, event, *options):
        return load_plan(self.plan(event, *options)).tasks

    def finish(self, folder, findings):
        """Give every task of the plan these findings, and publish them. Returns the exit code."""
        for task in load_plan(folder).tasks:
            add_result(
                folder, task.shard, Result(task.issue, replace(findings, program=None), 0 if task.programs else None)
            )
        return self.stage("publish", folder)

    def answer(self, event, findings):
        assert self.finish(self.plan(event), findings) == 0

    def tracked_issue(self, findings=None):
        issue = self.github.open_issue(REPORT)
        self.answer(self.github.labelled(issue), findings or found())
        return issue
