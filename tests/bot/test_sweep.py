"""A sweep of a repository, from the command line and through the action's stages, and `reprobot status`."""

import json
import math

import pytest

from reprobot import cli
from reprobot.bot.stages import sweep as stage
from reprobot.bot.stages.files import load_plan
from tests.support.backlog import KINDS, body, publish
from tests.support.github_bot import WORKING, found, release, state_of, tables, visible
from tests.support.index import Index

GROUPS = [KINDS[number % 4] for number in range(1, 5)]


@pytest.fixture
def index(monkeypatch):
    with Index() as served:
        publish(served)
        served.point_at(monkeypatch)
        yield served


@pytest.fixture
def issues(github):
    return [github.open_issue(body(number), labels=["bug"]) for number in range(1, 5)]


@pytest.fixture
def overview(bot, index, any_sandbox, capsys):
    """Runs `sweep` or `status`, and gives the reports."""

    def run(command, *words):
        more = ["--sandbox", any_sandbox.name] if command == "sweep" else []
        capsys.readouterr()
        assert cli.main([command, "acme/widget", "--json", *more, *words]) == 0
        output = capsys.readouterr()
        run.log = output.err
        return json.loads(output.out)["reports"]

    # The port may have been another test's.
    run("sweep", "--fresh", "--label", "none")
    return run


def groups(reports):
    return [each["group"] for each in reports]


def test_a_sweep_only_reads_and_takes_threads_labels_and_a_limit(overview, github, issues):
    github.add_comment(issues[1], "reporter", body(5))
    github.open_issue(body(1), pull_request=True, labels=["bug"])
    github.open_issue(body(1), state="closed", labels=["bug"])
    github.open_issue(body(1))

    reports = overview("sweep", "--label", "bug", "--limit", "3")

    assert [each["source"] for each in reports] == ["acme/widget#2", "acme/widget#3", "acme/widget#4"]
    assert (groups(reports), github.writes) == (["fixed", *GROUPS[2:]], [])


def test_posting_answers_one_group_once_and_starts_its_tracking(overview, bot, github, issues, index, any_sandbox):
    answered = github.open_issue(body(8))
    bot.answer(github.labelled(answered), found())
    before = visible(answered)

    overview("sweep", "--post", "still-there")
    github.log.clear()
    overview("sweep", "--post", "still-there")

    assert ([len(tables(each)) for each in issues], github.writes) == ([0, 0, 0, 1], [])
    assert (issues[3].labels, visible(answered)) == (["bug", "reproduced"], before)
    github.edit(issues[3], "```python\nimport widget\nprint('edited since')\n```")
    release(index, "1.3", WORKING)
    assert bot.handle(github.scheduled(), "--sandbox", any_sandbox.name) == 0
    assert state_of(issues[3]).approved.findings.first_fixed == "1.3"
    assert "spin(4)" in visible(issues[3])
    assert "#### Can be closed" in (bot.folder / "summary").read_text()


def test_posting_keeps_to_the_budget_and_the_next_sweep_goes_on(overview, bot, github):
    bot.configure("rechecks: {writes: 20}\n")
    lacking = [github.open_issue(body(2)) for _ in range(20)]

    overview("sweep", "--post", "needs-info")
    assert 0 < len(github.writes) <= 20 and "Sweep again" in overview.log
    overview("sweep", "--post", "needs-info")

    assert [len(tables(each)) for each in lacking] == [1] * 20


def test_only_a_triager_may_post(bot, github, issues, capsys):
    github.account = "stranger"
    assert (cli.main(["sweep", "acme/widget", "--post", "fixed"]), github.writes) == (2, [])
    assert "triage role" in capsys.readouterr().err


@pytest.mark.parametrize(("noise", "most"), [(0, 10), (3000, 3 + 5 + 250 + 1)])
def test_many_threads_take_few_requests_unless_other_talk_crowds_them_out(overview, github, noise, most):
    for _ in range(250):
        github.add_comment(github.open_issue(body(2)), "stranger", "Me too.")
    closed = github.open_issue("", state="closed")
    for _ in range(noise):
        github.add_comment(closed, "stranger", "Old news.").updated = closed.updated.replace(year=2100)
    github.log.clear()

    assert groups(overview("sweep")) == ["needs-info"] * 250
    assert len(github.log) <= most
    github.log.clear()
    overview("sweep")
    assert len(github.log) == math.ceil(250 / 100)


def test_threads_that_the_budget_leaves_unread_are_read_by_the_next_sweep(overview, bot, github):
    bot.configure("rechecks: {requests: 100}\n")
    for _ in range(120):
        github.add_comment(github.open_issue(body(2)), "stranger", "Me too.")
    closed = github.open_issue("", state="closed")
    for _ in range(600):
        github.add_comment(closed, "stranger", "Old news.").updated = closed.updated.replace(year=2100)
    github.log.clear()

    assert "cannot-tell" in groups(overview("sweep", "--fresh"))
    assert len(github.log) == 100
    assert set(groups(overview("sweep"))) == {"needs-info"}


def test_status_gives_the_stored_answers_and_runs_nothing(overview, github, issues, index, bot):
    swept = overview("sweep", *(f"--post={group}" for group in KINDS))
    github.add_comment(github.open_issue(body(1)), "stranger", tables(issues[0])[0].body)
    index.requests.clear()
    github.log.clear()

    assert overview("status", "--html", "page.html") == swept
    assert (index.requests, github.writes) == ([], [])
    assert "widget.spin(1)" in (bot.folder / "page.html").read_text()


def test_shards_give_the_same_page_digest_and_comments_as_one_job(bot, github, issues, index, any_sandbox, monkeypatch):
    monkeypatch.setattr(stage, "_REPORTS_PER_SHARD", 1)
    github.open_issue("", title="")
    results = []
    for shards in ("1", "3"):
        folder = bot.plan(github.dispatched(shards=shards, post="fixed"), "--sweep")
        assert len(load_plan(folder).shards) == int(shards)
        for shard in load_plan(folder).shards:
            assert bot.stage("run", folder, "--shard", shard, "--sandbox", any_sandbox.name) == 0
        assert bot.stage("publish", folder) == 0
        results.append([(folder / "sweep.html").read_text(), (bot.folder / "summary").read_text(), visible(issues[0])])
        (bot.folder / "summary").unlink()
        issues[0].comments.clear()

    assert results[0] == results[1]
    assert "5 reports: 1 fixed, 1 still there, 2 need information, 1 cannot tell." in results[0][1]
    assert issues[0].labels == ["bug", "reproduced", "fixed-in-latest"]


@pytest.mark.parametrize("inputs", [{"post": "all"}, {"limit": "-1"}, {"shards": "many"}])
def test_a_mistyped_input_is_refused(bot, github, inputs):
    bot.receive(github.dispatched(**inputs))
    assert bot.stage("plan", bot.new_folder(), "--sweep") == 2


def test_a_sweep_is_started_by_no_other_event(bot, github, issue):
    bot.receive(github.commented(issue, "Hello", "stranger"))
    assert bot.stage("plan", bot.new_folder(), "--sweep") == 2
