import html
import re

import cmarkgfm
from hypothesis import example, given
from hypothesis import strategies as st

from reprobot.render.markdown import cell, code, fence, phrase, prose

PIECES = [*"`|\\*_~[]()<>&#@$!-+=.:1 \n", "```", "<b>", "<!--", "@team", "#12", "www.a.b", "http://a.b", "&amp;", "a"]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip)


def rendered(markdown):
    return cmarkgfm.github_flavored_markdown_to_html(markdown).strip()


def tags(page):
    return set(re.findall(r"<(\w+|!--)", page))


def seen(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", page)).split())


@given(hostile)
@example("1. first")
@example("--- a")
def test_prose_renders_as_written_and_nothing_in_it_is_live(text):
    page = rendered(prose(text))
    assert tags(page) <= {"p", "code"}
    assert seen(page) == " ".join(text.split())
    assert not re.search("[@#$]", re.sub(r"<code>.*?</code>", "", page))


@given(hostile)
def test_a_phrase_may_hold_code_spans_and_nothing_else_that_is_live(text):
    page = rendered(phrase(f"{text} `{text}`. {text}"))
    assert tags(page) <= {"p", "code"}
    assert not re.search("[@#$]", re.sub(r"<code>.*?</code>", "", page))


@given(hostile)
def test_a_code_span_stays_in_its_table_cell(text):
    page = rendered(f"| a | b |\n|---|---|\n| {cell(code(text))} | end |")
    first, second = re.findall(r"<td>(.*?)</td>", page)
    assert (tags(first), seen(first), second) == ({"code"}, " ".join(text.split()), "end")


@given(hostile)
def test_a_fence_holds_all_of_its_text(text):
    page = rendered(f"{fence(text)}\n\nafter")
    assert page.endswith("</code></pre>\n<p>after</p>")
    assert tags(page) == {"pre", "code", "p"}


def test_escape_codes_are_dropped():
    assert fence("\x1b[31mred\x1b[0m\x07\rnext") == "```\nred\nnext\n```"
