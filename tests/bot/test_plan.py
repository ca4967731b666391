import random

import pytest

from reprobot.bot.stages.files import load_plan
from tests.support.github_bot import REPORT, found, visible


def code_of(task):
    return task.programs[0].steps[0].code


def test_the_label_plans_a_run_of_the_report_and_says_so(bot, github, issue):
    (task,) = bot.tasks(github.labelled(issue))
    assert (task.issue, task.request.mode, task.request.options.package) == (issue.number, "run", "widget")
    assert task.request.options.date == issue.created.date()
    assert "widget.spin(0)" in code_of(task)
    assert (issue.reactions, issue.comments) == (["eyes"], [])
    assert bot.outputs["shards"] == '["1"]'


def test_a_command_is_acknowledged_and_planned(bot, github, issue):
    (task,) = bot.tasks(github.commented(issue, "/bisect 1.0..1.4 --repeat 2"))
    assert (task.request.mode, task.request.span, task.request.options.repeat) == ("bisect", "1.0..1.4", 2)
    assert issue.comments[0].reactions == ["eyes"]


@pytest.mark.parametrize("role", ["triage", "write", "maintain", "admin"])
def test_triage_and_every_role_above_may_start_a_run(bot, github, issue, role):
    github.roles["someone"] = role
    assert bot.tasks(github.commented(issue, "/repro", "someone"))


@pytest.mark.parametrize("sender", ["stranger", "reporter", "helper[bot]"])
def test_strangers_and_bots_get_neither_a_run_nor_an_answer(bot, github, issue, sender):
    github.roles["helper[bot]"] = "write"
    for event in (
        github.labelled(issue, sender),
        github.commented(issue, "/bisect", sender),
        github.commented(issue, "/repro --nonsense", sender),
        github.commented(issue, "/repro off", sender),
    ):
        assert bot.handle(event) == 0
    assert github.writes == []


def test_events_that_are_not_for_the_bot_cost_no_request(bot, github, issue):
    pull_request = github.open_issue(REPORT, pull_request=True)
    name, payload = github.commented(issue, "/repro")
    for event in (
        github.labelled(issue, label="bug"),
        github.commented(issue, "> /repro"),
        github.commented(pull_request, "/repro"),
        (name, {**payload, "action": "edited"}),
        ("push", {"ref": "refs/heads/main"}),
    ):
        assert bot.handle(event) == 0
    assert github.log == []


def test_what_runs_is_the_text_that_the_triager_saw(bot, github, issue):
    event = github.labelled(issue)
    github.edit(issue, "```python\nimport widget\nprint('swapped')\n```")
    (task,) = bot.tasks(event)
    assert "widget.spin(0)" in code_of(task)


def test_a_script_in_the_comment_replaces_the_reports_and_stays_for_a_bisection(bot, github, issue):
    bot.answer(
        github.commented(issue, "/repro --with gadget\n```python\nimport widget\nwidget.spin(0.0)\n```"), found()
    )
    (task,) = bot.tasks(github.commented(issue, "/bisect"))
    assert "widget.spin(0.0)" in code_of(task)
    assert task.request.options.requirements == ("gadget",)
    (afresh,) = bot.tasks(github.commented(issue, "/repro"))
    assert "widget.spin(0)" in code_of(afresh)


def test_a_mistyped_command_gets_the_usage_once(bot, github, issue):
    event = github.commented(issue, "/bisect <b>@everyone")
    assert bot.handle(event) == bot.handle(event) == 0
    (reply,) = issue.bot_comments
    assert "is not a range" in reply.body
    assert "`/bisect [A..B] [options]`" in reply.body
    assert "`'<b>@everyone'`" in reply.body
    assert issue.comments[0].reactions == ["confused"]


def test_help_leaves_the_findings_alone(bot, github):
    issue = bot.tracked_issue()
    before = issue.bot_comments[0].body
    assert bot.handle(github.commented(issue, "/repro help")) == 0
    assert issue.bot_comments[0].body == before
    assert "`/repro off`" in issue.bot_comments[1].body


def test_a_command_cannot_leave_the_allowed_packages(bot, github, issue):
    bot.configure("allowed-packages: [Gadget]")
    assert bot.tasks(github.commented(issue, "/repro --package other")) == ()
    assert "neither this repository" in visible(issue)
    (task,) = bot.tasks(github.commented(issue, "/repro --package gadget"))
    assert task.request.options.package == "gadget"


def test_a_script_too_long_to_store_is_refused(bot, github, issue):
    noise = random.Random(0).randbytes(20_000).hex()
    assert bot.tasks(github.commented(issue, f"/repro\n```python\nimport widget\nwidget.spin('{noise}')\n```")) == ()
    assert "too long to store" in visible(issue)


def test_a_dispatch_runs_one_issue_or_rechecks(bot, github, issue):
    (task,) = bot.tasks(github.dispatched(issue=f"#{issue.number}", command="/bisect 1.0..1.1"))
    assert (task.issue, task.request.span) == (issue.number, "1.0..1.1")
    assert load_plan(bot.plan(github.dispatched())).scheduled
    assert bot.handle(github.dispatched(issue="twelve")) == 2


@pytest.mark.parametrize("by_input", [False, True])
def test_a_dry_run_shows_the_comment_and_writes_nothing(bot, github, issue, capsys, by_input):
    if by_input:
        folder = bot.plan(github.dispatched(issue=issue.number, **{"dry-run": "true"}))
    else:
        folder = bot.plan(github.commented(issue, "/repro"), "--dry-run")
    assert bot.finish(folder, found()) == 0
    assert github.writes == []
    assert "Reproduced on 1.1" in capsys.readouterr().out


def test_in_a_workflow_the_settings_need_no_checkout(bot, github, issue, monkeypatch):
    (bot.folder / ".github/reprobot.yml").unlink()
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    github.files[".github/reprobot.yml"] = "package: gadget\nlabels: {trigger: please run}"
    assert bot.tasks(github.labelled(issue)) == ()
    (task,) = bot.tasks(github.labelled(issue, label="Please Run"))
    assert task.request.options.package == "gadget"


@pytest.mark.parametrize(
    ("files", "package"), [({}, "widget"), ({"pyproject.toml": '[project]\nname = "Acme_Widget"'}, "acme-widget")]
)
def test_with_no_settings_the_package_is_the_repositorys(bot, github, issue, monkeypatch, files, package):
    (bot.folder / ".github/reprobot.yml").unlink()
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    github.files = files
    assert bot.tasks(github.labelled(issue))[0].request.options.package == package


@pytest.mark.parametrize("name", ["GITHUB_TOKEN", "GITHUB_REPOSITORY"])
def test_a_missing_variable_is_named(bot, github, issue, monkeypatch, capsys, name):
    monkeypatch.delenv(name)
    assert bot.handle(github.labelled(issue)) == 2
    assert capsys.readouterr().err.startswith(f"reprobot: {name} is not set")


def test_a_wrong_token_is_named(bot, github, issue, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_TOKEN", "expired")
    assert bot.handle(github.labelled(issue)) == 11
    assert "check GITHUB_TOKEN" in capsys.readouterr().err
