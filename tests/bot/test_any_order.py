"""Commands, releases, edits, deletions, failed writes and kills, in any order."""

from collections import Counter

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from reprobot.bot.stages.files import load_plan
from reprobot.bot.state.model import decode
from tests.support.github import Fault
from tests.support.github_bot import REPORT, found, no_code, not_found, notices, state_of, tables, visible

WRITE = "^(POST|PATCH|DELETE) /repos"
TROUBLES = st.one_of(
    st.none(),
    st.tuples(st.sampled_from(["refused", "down", "lost reply", "killed", "killed after"]), st.integers(0, 4)),
)


class Tracker(RuleBasedStateMachine):
    """One issue, whose package has had the releases in `later`."""

    def __init__(self, bot):
        super().__init__()
        self.bot, self.github = bot, bot.github
        self.github.issues.clear()
        self.issue = self.github.open_issue(REPORT)
        self.later, self.under_way = [], []
        self.is_off = False

    def with_trouble(self, trouble, action):
        kind, after = trouble or (None, 0)
        if kind in ("killed", "killed after"):
            # To GitHub, a run that is killed is one from which nothing more arrives.
            def kill():
                self.github.faults.insert(0, Fault("", 401, times=999))

            self.github.fail(WRITE, 401, after=after, lost=kind == "killed after", then=kill)
        elif kind:
            status = {"refused": 403, "down": 502, "lost reply": None}[kind]
            self.github.fail(WRITE, status, after=after, times=4 if kind == "down" else 1, lost=status is None)
        code = action()
        self.github.faults.clear()
        assert code in ((0, 11) if kind else (0,))
        return code

    def start(self, event, trouble=None, findings=None):
        folder = self.bot.new_folder()
        self.bot.receive(event)
        if self.with_trouble(trouble, lambda: self.bot.stage("plan", folder)) == 0 and load_plan(folder).tasks:
            self.under_way.append((folder, findings or found(*self.later)))

    @initialize()
    def track(self):
        self.start(self.github.labelled(self.issue))
        self.finish(0, None)

    @rule(how=st.sampled_from(["label", "/repro"]), findings=st.sampled_from([None, None, not_found(), no_code()]))
    def ask(self, how, findings):
        event = self.github.labelled(self.issue) if how == "label" else self.github.commented(self.issue, how)
        self.start(event, findings=findings)
        self.is_off = False

    @rule(trouble=TROUBLES)
    def turn_off(self, trouble):
        self.start(self.github.commented(self.issue, "/repro off"), trouble)
        self.is_off = True

    @rule(outcome=st.sampled_from(["passes", "reproduces"]), runs=st.integers(1, 2), trouble=TROUBLES)
    def release(self, outcome, runs, trouble):
        self.later.append((f"1.{len(self.later) + 2}", outcome))
        for _ in range(runs):
            self.start(self.github.scheduled())
        if self.under_way:
            self.finish(len(self.under_way) - 1, trouble)

    @rule(trouble=TROUBLES)
    def schedule(self, trouble):
        self.start(self.github.scheduled(), trouble)

    @precondition(lambda self: self.under_way)
    @rule(which=st.integers(0, 3), trouble=TROUBLES)
    def finish(self, which, trouble):
        folder, findings = self.under_way.pop(which % len(self.under_way))
        self.with_trouble(trouble, lambda: self.bot.finish(folder, findings))

    @rule()
    def edit_the_report(self):
        self.start(self.github.edited(self.issue, f"{self.issue.body}\nMore words."))

    @precondition(lambda self: tables(self.issue))
    @rule()
    def edit_the_table(self):
        comment = tables(self.issue)[-1]
        self.github.edit_comment(comment, "\r\n".join([*comment.body.splitlines(), "Nice."]), "owner")

    @precondition(lambda self: self.issue.bot_comments)
    @rule(which=st.integers(0, 3))
    def delete(self, which):
        comment = self.issue.bot_comments[-1 - which % len(self.issue.bot_comments)]
        # A notice that is deleted before the run that posted it could say so cannot be told from one never posted.
        if comment in tables(self.issue) or not any(decode(each.body).notice for each in tables(self.issue)):
            self.issue.comments.remove(comment)
            self.is_off = self.is_off and comment.body.startswith("<!-- reprobot:reply")

    def teardown(self):
        self.under_way.clear()
        self.start(self.github.scheduled())
        if self.under_way:
            self.finish(0, None)
        assert max(Counter(notices(self.issue)).values(), default=1) == 1
        labels = set(self.issue.labels) - {"needs-repro"}
        if not tables(self.issue):
            assert labels == set()
            return
        state, shown = state_of(self.issue), visible(self.issue)
        assert state.notice is None
        assert state.paused or not self.is_off
        if state.reproduced:
            is_fixed = state.reproduced.findings.results[-1].outcome == "passes"
            assert labels == {"reproduced", "regression", *(["fixed-in-latest"] if is_fixed else [])}
            assert state.paused or state.reproduced.findings.latest == found(*self.later).latest
            assert f"{state.reproduced.findings.latest}" in shown
        else:
            assert labels == ({"needs-info"} if "Thanks for the report" in shown else set())


def test_after_one_clean_run_there_is_one_table_with_fitting_labels_and_no_notice_came_twice(bot):
    bot.configure("follow-ups: true")
    limits = settings(max_examples=40, stateful_step_count=10, deadline=None, derandomize=True, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Tracker(bot), settings=limits)
