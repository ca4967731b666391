import re

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options as Rendering
from msgspec.structs import replace

from reprobot.investigate.model import Boundary, Findings, Narrowing, Note, Point, Row
from reprobot.options import Options
from reprobot.render.comment import render_comment
from reprobot.render.terminal import print_findings
from reprobot.report.model import Obstacle, Program, Step, Symptom
from reprobot.verdict.model import Oracle, Reason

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


def page(findings, **more):
    """With raw HTML let through, so that anything that escaped its quoting would show."""
    return cmarkgfm.github_flavored_markdown_to_html(render_comment(findings, **more), Rendering.CMARK_OPT_UNSAFE)


def test_the_answer_comes_first_and_equal_neighbours_share_a_line():
    assert render_comment(FOUND).partition("<details>")[0] == (
        "**Reproduced on 1.2. Regression from 1.1. Fixed in 1.4. The latest release passes.**\n"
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
    )


def test_the_details_hold_the_script_its_edits_the_match_and_a_command_that_repeats_it():
    findings = replace(FOUND, options=Options(requirements=("numpy<2",), expect="it's; rm"))
    text = render_comment(findings, source="owner/demo#7")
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
        confirmed=text,
        results=(bad, *(replace(bad, version=f"1.{n}", outcome="reproduces", python=str(n)) for n in range(rows))),
        cross_checks=(bad,) * rows,
        boundaries=(Boundary("fix", text, "1.0", narrowings=narrowings),),
        notes=(note,) * rows,
        differences=(note,) * rows,
        agreed=(),
        stored_match=text,
        oracle=Oracle(Symptom("exception", text, text)),
        program=Program((Step("python", text, text), Step("shell", text)), {text: text}, repairs=(text,)),
        options=Options(expect=text),
    )


def test_nothing_that_a_report_or_a_run_says_is_live():
    rendered = page(hostile(HOSTILE), source="owner/demo#7")
    outside_code = re.sub(r"<code.*?</code>", "", rendered, flags=re.DOTALL)
    assert not re.search(r"<img|<a |<!--|@team|#12|\x1b", outside_code)
    assert outside_code.count("<details>") == outside_code.count("</details>") == 5


@pytest.mark.parametrize("limit", [60_000, 20_000, 3000, 300])
@pytest.mark.parametrize("piece", ["x", "`", "🐛", "@a "])
def test_the_comment_fits_whatever_was_printed(limit, piece):
    text = render_comment(hostile(piece * 30_000, rows=40), limit)
    assert text.startswith("**Reproduced")
    assert len(text.encode()) <= limit


def test_a_terminal_gets_no_escape_code_or_markup_from_a_run(capsys):
    print_findings(hostile(HOSTILE))
    shown = capsys.readouterr().out
    assert "\x1b" not in shown
    assert "[red]" in shown


def test_a_report_that_cannot_run_is_asked_for_just_what_is_missing():
    obstacles = (Obstacle("undefined-names", ("model", "data")), Obstacle("missing-file", ("a.csv",)))
    text = render_comment(Findings(package="demo", title="Demo", status="not-runnable", obstacles=obstacles))
    assert text.splitlines()[-2:] == [
        "- The script uses `model`, `data` without defining them. Could you add that? Made-up data is fine.",
        "- Nothing in the report writes `a.csv`. Could you add the lines that create it?",
    ]
