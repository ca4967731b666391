import re

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options as Rendering
from msgspec.structs import replace

from reprobot.investigate.model import Boundary, Dependency, Findings, Narrowing, Note, Point, Row
from reprobot.options import Options
from reprobot.render.comment import render_comment
from reprobot.render.next_step import next_step
from reprobot.render.origin import Origin
from reprobot.render.side_by_side import columns
from reprobot.render.terminal import print_findings
from reprobot.report.model import Credit, Obstacle, Program, Step, Symptom
from reprobot.verdict.model import Oracle, Reason

ISSUE = Origin("owner/demo#7", is_issue=True)
HOSTILE = "``` | </details><img src=x> @team #12 <!-- reprobot:state:v1 AAAA --> [red]\x1b[2J\n::error::x\n````"


def row(version, outcome, detail="", python="3.9", **rest):
    return Row(version, python, "cpu", outcome, Reason("failure", detail), hits=int(outcome == "reproduces"), **rest)


FOUND = Findings(
    package="demo",
    title="Demo",
    reported="1.2",
    confirmed="1.2",
    status="reproduced",
    last_good="1.1",
    first_bad="1.2",
    first_fixed="1.4",
    latest="2.0",
    results=(
        row("1.0", "passes"),
        row("1.1", "passes", yanked=True),
        row("1.2", "reproduces", "ValueError: a | b", output="Traceback\nValueError: a | b"),
        row("1.3", "reproduces", "ValueError: a | b"),
        row("1.4", "passes"),
        row("1.7", "passes"),
        row("1.9", "passes", python="3.11"),
        row("2.0", "passes", python="3.11"),
    ),
    boundaries=(Boundary("regression", "1.1", "1.2"), Boundary("fix", "1.3", "1.4")),
    program=Program((Step("python", "import demo\ndemo.run()"),), repairs=("added `import demo`",)),
    oracle=Oracle(Symptom("exception", "ValueError", "a | b")),
    agreed=("class", "message"),
)


def page(findings):
    """With raw HTML let through, so that anything that escaped its quoting would show."""
    return cmarkgfm.github_flavored_markdown_to_html(render_comment(findings, ISSUE), Rendering.CMARK_OPT_UNSAFE)


def test_the_answer_comes_first_and_equal_neighbours_share_a_line():
    assert render_comment(FOUND, ISSUE).partition("<details>")[0] == (
        "**Reproduced on 1.2, a regression from 1.1. Fixed in 1.4.**\n"
        "\n"
        "| Demo | Result | Python |\n"
        "|---|---|---|\n"
        "| 1.0 | ✅&nbsp;passes | 3.9 |\n"
        "| 1.1 (yanked) | ✅&nbsp;passes | 3.9 |\n"
        "| **1.2** (reported) | ❌&nbsp;reproduces: `ValueError: a \\| b` | 3.9 |\n"
        "| 1.3 | ❌&nbsp;reproduces | 3.9 |\n"
        "| 1.4, 1.7 | ✅&nbsp;passes | 3.9 |\n"
        "| 1.9 | ✅&nbsp;passes | 3.11 |\n"
        "| 2.0 (latest) | ✅&nbsp;passes | 3.11 |\n"
        "\n"
        "<table><tr><th>Reported</th><th>Seen here</th></tr><tr>"
        + '<td valign="top"><code>ValueError: a | b</code></td>'
        * 2
        + "</tr></table>\n"
        "\n"
        "**Next:** Upgrade to 1.4 or later; this can be closed.\n"
        "\n"
    )


def test_the_details_hold_the_script_its_edits_the_match_and_a_command_that_repeats_it():
    findings = replace(FOUND, options=Options(requirements=("numpy<2",), expect="it's; rm"))
    text = render_comment(findings, ISSUE)
    assert "```python\nimport demo\ndemo.run()\n```" in text
    assert "<li>Added <code>import demo</code></li>" in page(findings)
    assert "matched the exception's class and the message" in text
    assert """reprobot run 'owner/demo#7' --package demo --with 'numpy<2' '--expect=it'"'"'s; rm'""" in text


def hostile(text, rows=3):
    note = Note("text", (text,))
    bad = Row(
        text,
        text,
        "cpu",
        "untestable",
        Reason("needs-file", text),
        backend=text,
        note=note,
        output=text,
        packages={text: text},
    )
    point = Point(text, "passes", text, text)
    narrowings = (Narrowing("commit", text, point, point, url=f"https://a.example/a/commit/1){text}"),)
    return replace(
        FOUND,
        title=text,
        reported=text,
        confirmed="1.0",
        results=(bad, *(replace(bad, version=f"1.{n}", outcome="reproduces", python=str(n)) for n in range(rows))),
        cross_checks=(bad,) * rows,
        boundaries=(Boundary("fix", text, "1.0", narrowings=narrowings),),
        notes=(note,) * rows,
        differences=(note,) * rows,
        agreed=(),
        stored_match=text,
        oracle=Oracle(Symptom("exception", text, text, expected=text)),
        release_notes=f"https://a.example/){text}",
        program=Program(
            (Step("python", text, text), Step("shell", text)),
            {text: text},
            repairs=(text,),
            credits=(Credit(text, 2, None, ("script",)),),
        ),
        options=Options(expect=text),
    )


def test_nothing_that_a_report_or_a_run_says_is_live():
    rendered = page(hostile(HOSTILE))
    outside_code = re.sub(r"<code.*?</code>", "", rendered, flags=re.DOTALL)
    assert not re.search(r"<img|<a |<!--|@team|#12|\x1b", outside_code)
    assert outside_code.count("<details>") == outside_code.count("</details>") == 5


@pytest.mark.parametrize("limit", [60_000, 20_000, 3000, 300])
@pytest.mark.parametrize("piece", ["x", "`", "🐛", "@a "])
def test_the_comment_fits_whatever_was_printed(limit, piece):
    text = render_comment(hostile(piece * 30_000, rows=40), ISSUE, limit)
    assert text.startswith("**Reproduced")
    assert len(text.encode()) <= limit


def test_a_terminal_gets_no_escape_code_or_markup_from_a_run(capsys):
    print_findings(hostile(HOSTILE), Origin())
    shown = capsys.readouterr().out
    assert "\x1b" not in shown
    assert "[red]" in shown


def test_a_long_detail_takes_two_lines_of_a_narrow_terminal(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    rows = (row("1.1", "other-failure", "KeyError: 1"), row("1.2", "reproduces", "ValueError: " + "too long " * 40))
    print_findings(replace(FOUND, results=rows), Origin())
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80
    assert sum("too long" in line for line in lines) == 2
    assert any("1.1" in line and "KeyError: 1" in line for line in lines)


def test_a_report_that_cannot_run_is_asked_for_just_what_is_missing():
    obstacles = (Obstacle("undefined-names", ("model", "data")), Obstacle("missing-file", ("a.csv",)))
    text = render_comment(Findings(package="demo", title="Demo", status="not-runnable", obstacles=obstacles), ISSUE)
    assert text.splitlines()[-4:-2] == [
        "- The script uses `model`, `data` without defining them. Could you add that? Made-up data is fine.",
        "- Nothing in the report writes `a.csv`. Could you add the lines that create it?",
    ]


def ending(*rows, boundaries=FOUND.boundaries[:1], **changes):
    results = (*FOUND.results[:4], *rows)
    return replace(FOUND, results=results, boundaries=boundaries, latest=results[-1].version, **changes)


NEW_ERROR = row("2.0", "other-failure", "AttributeError: no run")


@pytest.mark.parametrize(
    ("findings", "said", "step"),
    [
        (ending(), "Still in the latest release.**", "comment `/bisect`. Until it is fixed, 1.1 works."),
        (ending(NEW_ERROR), "the script no longer runs on the latest release.**", "comment `/repro same 2.0`"),
        (
            ending(row("1.4", "passes"), NEW_ERROR, boundaries=FOUND.boundaries),
            "- The script no longer runs on the latest release.",
            "Upgrade to 1.4, which has the fix.",
        ),
        (ending(row("2.0", "unjudged")), "not known to be right", "Check what 2.0 prints."),
        (
            ending(boundaries=(), dependencies=(Dependency("engine", "3", "2", "1.2"),)),
            "**Reproduced on 1.2, caused by engine. Still",
            "install engine 2.",
        ),
        (
            replace(ending(row("2.0.dev1", "passes", kind="nightly")), latest="1.3"),
            "- The nightly passes.",
            "or try 2.0.dev1.",
        ),
        (
            replace(FOUND, status="unjudged", results=(row("1.2", "unjudged", output="42"),), boundaries=()),
            "<code>42</code>",
            "comment `/repro confirm`",
        ),
    ],
)
def test_the_headline_is_short_and_one_step_follows(findings, said, step):
    text = render_comment(findings, ISSUE)
    assert said in text
    assert text.partition("\n")[0].count(". ") <= 1
    assert not re.search("unjudged|untestable|stand-in", text)
    assert step in next_step(findings, ISSUE)
    assert "comment `" not in next_step(findings, Origin())


def test_a_change_links_to_the_release_notes():
    text = render_comment(ending(release_notes="https://demo.example/news#1.2"), ISSUE)
    assert "may be intended: see the [release notes](https://demo.example/news#1.2)" in text


def test_the_command_that_repeats_a_run_on_a_file_keeps_its_script():
    assert "reprobot run bug.md --package demo --script my.py\n" in render_comment(FOUND, Origin("bug.md", "my.py"))


@pytest.mark.parametrize(
    ("obstacle", "subject"),
    [
        (Obstacle("build"), "building"),
        (Obstacle("platform", ("Android",)), "Android"),
        (Obstacle("language", ("Scala",)), "Scala"),
    ],
)
def test_a_report_on_another_subject_gets_a_short_reply_that_asks_for_nothing(obstacle, subject):
    text = render_comment(Findings(package="demo", title="Demo", status="not-runnable", obstacles=(obstacle,)), ISSUE)
    assert (subject in text, "?" in text, len(text) < 250) == (True, False, True)


def test_a_long_word_is_broken_so_that_both_outputs_stay_in_sight():
    message = "no  function " + "a_long_name" * 12
    lines = columns(replace(FOUND, oracle=Oracle(Symptom("warning", message=message))))["Reported"]
    assert ("".join(lines), max(map(len, lines))) == (message, 50)
