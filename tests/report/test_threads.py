from functools import partial

import pytest

from reprobot.errors import UsageError
from reprobot.profiles import load_profile
from reprobot.report.model import Credit
from reprobot.report.posts import Post, split_posts
from reprobot.report.read import read_report
from reprobot.report.thread import read_thread
from tests.support.reports import code_of, fenced

SCRIPT = fenced("import numpy as np\nnp.ones(-2)")
OTHER = fenced("import numpy as np\nnp.zeros(abs(-2))")
ERROR = fenced("ValueError: negative dimensions are not allowed", "")
SESSION = fenced(">>> import numpy as np\n>>> np.ones(2).sum()\n2.0")


def thread(*posts):
    return "# Ones go wrong\n\n" + "".join(f"[{login}]\n\n{text}\n\n" for login, text in posts)


def read(posts, chosen=None):
    posts = split_posts(posts) if isinstance(posts, str) else posts
    return read_thread(posts, partial(read_report, profile=load_profile("numpy")), chosen)


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", " \r\n")])
def test_script_version_and_output_come_from_the_reporters_posts_and_are_credited(saved):
    posts = [("r", ERROR), ("x", f"On numpy 1.20.0 I do:\n{OTHER}"), ("r", SCRIPT), ("r", "It is numpy 1.26.4.")]
    report = read(saved(thread(*posts)))
    assert (code_of(report).split(), report.versions) == (["import", "numpy", "as", "np", "np.ones(-2)"], ("1.26.4",))
    assert (len(report.programs), report.symptom.exception) == (1, "ValueError")
    assert report.programs[0].credits == (Credit("r", 3, None, ("script",)), Credit("r", 4, None, ("version",)))


@pytest.mark.parametrize("quoted", [False, True])
def test_a_bystanders_code_is_no_reproducer_even_where_the_reporter_quotes_it(quoted):
    quote = "".join(f"> {line}\n" for line in OTHER.splitlines()) if quoted else ""
    assert read(thread(("r", ERROR), ("x", OTHER), ("r", f"{quote}\nNo luck."))).code == "none"


def test_a_later_post_does_not_change_what_a_whole_first_post_says():
    first = f"numpy 1.26.4\n{SESSION}\nThat is wrong."
    report = read(thread(("r", first), ("r", f"Also, on numpy 2.0.0:\n{SCRIPT}{ERROR}")))
    assert (report.versions, report.symptom.actual, report.programs[0].credits) == (("1.26.4",), "2.0", ())
    assert "ones(-2)" in report.programs[1].steps[0].code


@pytest.mark.parametrize(("role", "words"), [("maintainer", "Here I get"), ("reporter", "Thanks, that works")])
def test_output_that_shows_all_is_well_is_not_taken_as_wrong(role, words):
    report = read([Post("# Wrong sum\n\nThe sum is wrong.", "r"), Post(f"{words}:\n{SESSION}", "m", role, 2)])
    assert report.programs
    assert not any(each.actual and (each.is_marked or each.stands_alone) for each in report.symptoms)


def test_any_post_can_be_chosen_whatever_it_calls_its_code():
    text = thread(("r", f"numpy 1.26.4\n{SCRIPT}{ERROR}"), ("x", f"As a workaround:\n{OTHER}"))
    report = read(text, "2")
    assert ["np.zeros(abs(-2))" in each.steps[0].code for each in report.programs] == [True]
    assert (report.versions, report.symptom.exception) == (("1.26.4",), "ValueError")
    with pytest.raises(UsageError, match="not a post of this thread"):
        read(text, "3")


def test_a_fence_left_open_does_not_swallow_the_next_post():
    assert "ones(-2)" in code_of(read(thread(("r", "```\nValueError: negative"), ("r", SCRIPT))))


@pytest.mark.parametrize("text", ["# Title\n\nIt prints\n\n[tool]\n\nand more", "# Title\n\n[inf]\n\nis what I get"])
def test_a_bracketed_word_in_a_plain_report_starts_no_post(text):
    assert split_posts(text) == [Post(text)]


def test_a_bracketed_word_in_a_fence_starts_no_post():
    assert len(split_posts(thread(("r", fenced("[pytest]\naddopts = -q", "ini")), ("x", "Same.")))) == 2


def test_a_comment_may_give_its_value_after_a_remark_and_another_the_right_one():
    code = "import numpy as np\nprint(np.a())  # Fine: {0}&page=3\nprint(np.b())  # Wrong, it is cut: {0}"
    symptom = read(fenced(code.format("https://example.org/?q=1"))).symptom
    assert (symptom.actual, symptom.expected) == ("https://example.org/?q=1", "https://example.org/?q=1&page=3")
