"""The page in a real browser. A second page holds it in a frame, acts on it and writes down what it sees."""

import html
import json
import os
import re
import shutil
import subprocess

import cmarkgfm
import pytest

from reprobot.render.overview import overview_in_lines, overview_in_markdown
from reprobot.render.page import render_page
from reprobot.sweep.model import Entry

HOSTILE = """</pre></title></script>"'><img src=x onerror="top.hit=1"><script>top.hit=1</script>&amp; {{ 7*7 }}"""
ENTRIES = [
    Entry("acme/widget#1", "needs-info", "No script", "Cannot run this report yet."),
    Entry(
        "acme/widget#2", "still-there", "Old bug", outcomes={"1.9": "reproduces", "1.10": "reproduces"}, likeness="a"
    ),
    Entry("acme/widget#3", "still-there", "New bug", outcomes={"1.9": "passes"}, is_regression=True, likeness="a"),
    Entry(HOSTILE, "fixed", f"\u202e{HOSTILE}", HOSTILE, "", HOSTILE, {HOSTILE: "reproduces", "1.10": "passes"}),
    Entry("acme/widget#5", "cannot-tell", "Stale", script="widget.twirl()", is_outdated=True),
]
SHOWN = """[...page.querySelectorAll("article")].filter((each) => each.offsetHeight).map((each) => each.id)"""


@pytest.fixture
def browse(tmp_path, dead_port):
    """Gives the value of JavaScript that has the page's document as `page`."""
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        (pytest.fail if os.environ.get("REPROBOT_REQUIRE_BROWSER") else pytest.skip)("needs Chromium")

    def run(code, *, scripts=True, dark=False):
        (tmp_path / "page.html").write_text(render_page(HOSTILE, ENTRIES), encoding="utf-8")
        (tmp_path / "holder.html").write_text(f"""<output></output><script>
            function look(frame) {{
                const page = frame.contentDocument;
                document.querySelector("output").textContent = JSON.stringify((() => {{ {code} }})());
            }}
        </script>
        <iframe src="page.html" sandbox="allow-same-origin {"allow-scripts" * scripts}"
                onload="look(this)"></iframe>""")
        options = ["--headless", "--no-sandbox", "--allow-file-access-from-files", "--disable-background-networking"]
        options += [f"--proxy-server=127.0.0.1:{dead_port}", f"--user-data-dir={tmp_path / 'profile'}"]
        options += [f"--blink-settings=preferredColorScheme={int(not dark)}", "--dump-dom"]
        dump = subprocess.run(
            [browser, *options, tmp_path / "holder.html"], capture_output=True, text=True, timeout=120
        )
        return json.loads(html.unescape(re.search("<output>(.*?)</output>", dump.stdout, re.DOTALL)[1]))

    return run


def test_a_strangers_text_stays_text_and_the_search_filters(browse):
    seen = browse(f"""
        const first = page.querySelector("article"), search = page.getElementById("search");
        const texts = ["bdi", "p", "pre"].map((tag) => first.querySelector(tag).textContent);
        search.value = "TWIRL stale";
        search.dispatchEvent(new Event("input"));
        return [top.hit ?? 0, page.images.length, page.scripts.length, texts, {SHOWN}];""")
    assert seen == [0, 0, 1, [HOSTILE] * 3, ["r4"]]


def test_with_no_scripts_all_is_there_in_order_and_a_group_can_be_chosen(browse):
    order, columns, colours, chosen, text = browse(
        f"""
        const texts = (selector) => [...page.querySelectorAll(selector)].map((each) => each.textContent);
        const colours = [...page.querySelectorAll("td i")].map((each) => getComputedStyle(each).backgroundColor);
        const before = [texts("article bdi"), texts("thead span"), colours];
        page.getElementById("still-there").click();
        return [...before, {SHOWN}, page.body.textContent];""",
        scripts=False,
    )
    assert order[1:] == ["New bug", "Old bug", "No script", "Stale"]
    assert columns == ["1.9", "1.10", HOSTILE]
    assert colours[0] == colours[2] != colours[1] == colours[3]
    assert chosen == ["r1", "r2"]
    assert "Likely a duplicate of #2" in text and "script no longer runs" in text


def test_it_follows_the_readers_light_or_dark_scheme(browse):
    code = "const style = getComputedStyle(page.body); return [style.backgroundColor, style.color];"
    light, dark = ([int(re.search(r"\d+", each)[0]) for each in browse(code, dark=dark)] for dark in (False, True))
    assert (light[0] > 200 > 60 > light[1]) and (dark[1] > 200 > 60 > dark[0])


def test_in_the_digests_too_a_strangers_text_stays_text():
    entry = Entry("acme/widget#9", "fixed", f"@everyone | {HOSTILE}", "Fixed.\n::error::\x1b[2J")
    rendered = cmarkgfm.github_flavored_markdown_to_html(overview_in_markdown([entry]))
    assert (rendered.count("<td>"), "<code>@everyone</code>" in rendered, "<img" in rendered) == (3, True, False)
    assert list(overview_in_lines([entry]))[-1] == "  #9  Fixed. ::error::"
