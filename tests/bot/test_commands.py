import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprobot.bot.commands import Command, has_command, read_command
from reprobot.errors import UsageError
from reprobot.options import Options


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("/repro", Command("repro")),
        ("/Repro  \r\n", Command("repro")),
        ("Thanks, let us see.\r\n/bisect 1.0..1.4\r\nBack soon.", Command("bisect", span="1.0..1.4")),
        ("> Could you bisect?\n/bisect", Command("bisect")),
        ("/bisect --repeat 3 2.0rc1..", Command("bisect", Options(repeat=3), "2.0rc1..")),
        ("/repro off", Command("off")),
        ("/bisect help", Command("help")),
        ("/repro --with 'numpy<2' --gpu", Command("repro", Options(requirements=("numpy<2",), gpu=True))),
        ("/repro \u2014expect \u201cbad shape\u201d", Command("repro", Options(expect="bad shape"))),
        ('/repro --expect "can\u2019t \u2014 no"', Command("repro", Options(expect="can\u2019t \u2014 no"))),
    ],
)
def test_a_command_is_read_as_people_type_it(body, command):
    assert read_command(body) == command


@pytest.mark.parametrize(
    "body",
    [
        "",
        "Try /repro on this.",
        "> /bisect 1.0..1.4",
        "`/repro`",
        "```\n/repro\n```",
        "~~~text\n/repro\n~~~",
        "````\n```\n/repro\n````",
        "```\n/repro",
        "Like so:\n\n    /repro",
        "<!--\n/repro\n-->",
        "<pre>\n/repro\n</pre>",
        "/repro/bug.py fails too",
        "/assign",
        "/reproducer",
    ],
)
def test_other_text_is_no_command(body):
    assert not has_command(body)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("/bisct", "no command /bisct"),
        ("/bisect 1.0...1.4", "not a range"),
        ("/bisect 1.0 1.4", "not a range"),
        ("/repro 1.0..1.4", "unrecognized"),
        ("/repro of", "unrecognized"),
        ("/repro --expect 'open", "quote"),
        ("/repro --script /etc/hostname", "unrecognized"),
        ("/repro --sandbox bubblewrap", "unrecognized"),
        ("/repro --with ./here", "URLs and paths are refused"),
        ("/repro --with 'x @ https://example.invalid/x.whl'", "URLs and paths are refused"),
        ("/repro\n```python\na\n```\n```python\nb\n```", "several scripts"),
        ("/repro " + "-" * 5000, "longer than"),
    ],
)
def test_a_mistyped_or_unsafe_command_is_refused_with_its_cause(body, cause):
    assert has_command(body)
    with pytest.raises(UsageError, match=cause):
        read_command(body)


@pytest.mark.parametrize(
    ("body", "script"),
    [
        ("/repro\r\n```python\r\nprint(1)\r\n```", "print(1)\n"),
        ("/repro\n```\nprint(1)\n```", "print(1)\n"),
        ("Shorter:\n```py\nprint(1)\n```\n/bisect", "print(1)\n"),
        ("/repro\n```python\nprint(1)\n```\ngives\n```\n1\n```", "print(1)\n"),
        ("I see\n```\nValueError\n```\n/repro", None),
        ("> ```python\n> print(1)\n> ```\n\n/repro", None),
        ("/repro\n```text\nlog\n```", None),
    ],
)
def test_a_fenced_script_comes_with_the_command(body, script):
    assert read_command(body).script == script


@given(
    st.lists(st.sampled_from(["--with", "--python", "--", "..", "1", "'", "\\", "\n", "```", "-h", "@f", "\0", " "]))
)
def test_no_comment_gets_anything_but_a_command_or_the_usage(pieces):
    try:
        assert read_command("/bisect " + "".join(pieces)).name in ("bisect", "help")
    except UsageError as error:
        assert str(error).endswith(".")
