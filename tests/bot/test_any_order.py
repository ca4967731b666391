"""Commands, releases, edits, deletions, failed writes and kills, in a seeded random order."""

import random
from collections import Counter

import pytest

from reprobot.bot.stages.files import load_plan
from reprobot.bot.state.model import decode
from tests.support.github import Fault
from tests.support.github_bot import found, no_code, not_found, notices, state_of, tables, visible

WRITE = "^(POST|PATCH|DELETE) /repos"


class History:
    """One issue, whose package has had the releases in `later`."""

    def __init__(self, bot, seed):
        self.bot, self.github, self.random = bot, bot.github, random.Random(seed)
        self.issue = bot.tracked_issue()
        self.later, self.under_way = [], []
        self.is_off = False
        self.chance_of_trouble = 0.5

    def step(self):
        actions = (self.ask, self.release, self.schedule, self.finish, self.turn_off, self.edit, self.delete)
        self.random.choices(actions, (3, 5, 1, 2, 1, 1, 1))[0]()

    def ask(self):
        by_label = self.random.random() < 0.5
        event = self.github.labelled(self.issue) if by_label else self.github.commented(self.issue, "/repro")
        self.start(event, self.random.choice([None, None, None, not_found(), no_code()]), is_calm=True)
        self.is_off = False
        if self.random.random() < 0.7:
            self.finish()

    def release(self):
        self.later.append((f"1.{len(self.later) + 2}", self.random.choice(["passes", "reproduces"])))
        for _ in range(self.random.randint(1, 2)):
            self.schedule()
        self.finish()

    def schedule(self):
        self.start(self.github.scheduled())

    def turn_off(self):
        self.start(self.github.commented(self.issue, "/repro off"))
        self.is_off = bool(tables(self.issue))

    def edit(self):
        self.start(self.github.edited(self.issue, f"{self.issue.body}\nMore words."))
        for comment in tables(self.issue):
            self.github.edit_comment(comment, "\r\n".join([*comment.body.splitlines(), "Nice."]), "owner")

    def delete(self):
        comment = self.random.choice(self.issue.bot_comments or [None])
        if comment in tables(self.issue):
            self.issue.comments.remove(comment)
            self.is_off = False
        # A notice that is deleted before the run that posted it could say so cannot be told from one never posted.
        elif comment and not any(decode(each.body).notice for each in tables(self.issue)):
            self.issue.comments.remove(comment)

    def start(self, event, findings=None, is_calm=False):
        folder = self.bot.new_folder()
        self.bot.receive(event)
        if self.run(lambda: self.bot.stage("plan", folder), is_calm) == 0 and load_plan(folder).tasks:
            self.under_way.append((folder, findings or found(*self.later)))

    def finish(self):
        if self.under_way:
            folder, findings = self.under_way.pop(self.random.randrange(len(self.under_way)))
            self.run(lambda: self.bot.finish(folder, findings))

    def run(self, stage, is_calm=False):
        if not is_calm and self.random.random() < self.chance_of_trouble:
            self.cause_trouble()
        allowed = (0, 11) if self.github.faults else (0,)
        code = stage()
        self.github.faults.clear()
        assert code in allowed
        return code

    def cause_trouble(self):
        def kill():
            """To GitHub, a run that is killed is one from which nothing more arrives."""
            self.github.faults.insert(0, Fault("", 401, times=999))

        troubles = [
            {"status": 403},
            {"status": 502, "times": 4},
            {"lost": True},
            {"status": 401, "then": kill},
            {"status": 401, "then": kill, "lost": True},
        ]
        self.github.fail(WRITE, after=self.random.choice([0, 0, 1, 1, 2, 3]), **self.random.choice(troubles))

    def check_after_a_clean_run(self):
        was_tracked = "reproduced" in self.issue.labels
        self.chance_of_trouble, waiting, self.under_way = 0, self.under_way, []
        self.schedule()
        self.finish()
        self.chance_of_trouble, self.under_way = 0.5, waiting

        assert max(Counter(notices(self.issue)).values(), default=1) == 1
        labels = set(self.issue.labels) - {"needs-repro"}
        if not tables(self.issue):
            # Nothing leads the schedule to an issue that has only this label and no comment.
            assert labels <= (set() if "needs-repro" in self.issue.labels else {"needs-info"})
            return
        assert len(tables(self.issue)) == 1
        state = state_of(self.issue)
        assert state.notice is None
        assert state.paused or not self.is_off
        if state.reproduced:
            findings = state.reproduced.findings
            is_fixed = findings.results[-1].outcome == "passes"
            assert labels == {"reproduced", "regression", *(["fixed-in-latest"] if is_fixed else [])}
            assert state.paused or not was_tracked or findings.latest == found(*self.later).latest
        else:
            assert labels == ({"needs-info"} if "Thanks for the report" in visible(self.issue) else set())


@pytest.mark.parametrize("seed", range(8))
def test_after_a_clean_run_there_is_one_table_with_fitting_labels_and_no_notice_came_twice(bot, seed):
    bot.configure("follow-ups: true")
    history = History(bot, seed)
    for _ in range(5):
        for _ in range(4):
            history.step()
        history.check_after_a_clean_run()
