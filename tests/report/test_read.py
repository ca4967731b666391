import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reprobot.errors import EmptyReportError, SourceError
from reprobot.profiles import load_profile, profile_names
from reprobot.report.document import MAX_CHARACTERS
from reprobot.report.model import Obstacle, Report
from reprobot.report.read import read_report, with_script
from tests.support.reports import code_of, fenced, read

LINES = (
    """
```|```python|```shell|~~~|### Steps to reproduce|### Expected results|### Versions|**a.py**|# a.py|<!--|-->|
<details>|import numpy as np|from . import x|from numpy import *|x = np.ones(|)|print(x)  # 1, should be 2|x|
    return x|def f():|\tpass|class A:|@f|'''|"|`|>>> x|>>>|... 1|In [1]: x|Out[1]: 2|$ |$ python a.py|$ cat a.py|
$ cat > b.txt <<EOF|EOF|$ pytest|python -c 'import numpy; x'|python -c ''|f2py -c a.f|!pip install a==1 '|%time|
# /// script|# dependencies = [1]|# ///|Traceback (most recent call last):|  File "a.py", line 1, in <module>|
KeyError: 1|E   assert 0|KeyboardInterrupt|Aborted|a.py:1: UserWarning:|numpy 1.2.3 works|NumPy version:|
python: 3.9|This fails:|def test_a(): assert 0|np.load('a.npy')|é\u00a0|https://gist.github.com/a/abcdef1|
print "a"|_|else:|del x|global x|x: 'a b' = 1|1.2.3.4.5rc|\\|await x
""".replace("|\n", "|")
    .strip("\n")
    .split("|")
)
texts = st.lists(st.sampled_from(LINES) | st.text(max_size=12), max_size=30).map(lambda lines: "\n".join(["A", *lines]))
seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)
GIST = "https://gist.github.com/someone/abcdef1"


@seeded
@given(texts, st.sampled_from([None, "numpy", "pytest"]))
def test_any_text_gives_a_consistent_report(text, package):
    profile = load_profile(package) if package else None
    for report in (
        read_report(text, profile),
        with_script(Report(), text, profile),
        read_report("A", profile, {GIST: text}),
    ):
        assert (report.code == "runnable") == (not report.obstacles)
        assert report.code != "runnable" or (report.programs[0].steps and not report.programs[0].obstacles)


@seeded
@given(texts.map(lambda text: text.replace("\r", "")), st.sampled_from(["\r\n", "\r", "  \n", "\t\r\n"]))
def test_line_ends_a_byte_order_mark_and_trailing_spaces_change_nothing(text, line_end):
    profile = load_profile("numpy")
    assert read_report("\ufeff" + text.replace("\n", line_end), profile) == read_report(text, profile)


@pytest.mark.parametrize(
    "code", ["x = " + "(" * 500 + ")" * 500, "x = " + "1 + " * 5000 + "1", "x" + ".a" * 5000 + "()"]
)
def test_deeply_nested_code_does_not_overflow_the_stack(code):
    assert read(fenced(f"import numpy\n{code}"), "numpy").package == "numpy"


@pytest.mark.parametrize("text", ["", " \n\n", "\ufeff", "<!-- Describe the bug here. -->"])
def test_an_empty_report_is_refused(text):
    with pytest.raises(EmptyReportError):
        read(text)


def test_a_report_beyond_the_limit_is_refused():
    with pytest.raises(SourceError, match="limit"):
        read_report("a" * (MAX_CHARACTERS + 1), None)


@pytest.mark.parametrize("name", profile_names())
def test_every_built_in_profile_knows_its_module(name):
    module = load_profile(name).reading.modules[0]
    assert read(fenced(f"import {module}\nprint({module}.a)")).package == name


def test_a_maintainer_s_script_replaces_the_code_and_keeps_the_symptom():
    report = read("With numpy 1.26.0 I get\n\nKeyError: 3", "numpy")
    scripted = with_script(report, "np.take({}, 3)\n", load_profile("numpy"))
    assert code_of(scripted) == "import numpy as np\nnp.take({}, 3)\n"
    assert (scripted.symptom, scripted.versions, scripted.scripted) == (report.symptom, ("1.26.0",), True)


def test_a_script_alone_names_its_package_and_versions():
    header = (
        '# /// script\n# requires-python = "==3.10.*"\n# dependencies = ["pillow==9.5.0", "numpy==1.24.0"]\n# ///\n'
    )
    report = with_script(Report(), f"{header}from PIL import Image\nImage.new('L', (1, 1))", None)
    assert (report.package, report.versions, report.pins) == ("pillow", ("9.5.0",), {"numpy": "1.24.0"})
    assert report.python == "3.10"


def test_a_link_is_what_stands_in_the_way_until_it_is_read():
    text = f"See {GIST}, and https://github.com/numpy/numpy/blob/main/numpy/core.py#L1."
    assert read(text, "numpy").obstacles == (Obstacle("link", (GIST,)),)
    assert (
        code_of(read(text, "numpy", linked={GIST: "import numpy\nprint(numpy.e)"})) == "import numpy\nprint(numpy.e)\n"
    )


def test_a_notebook_is_read_up_to_the_cell_that_failed():
    error = {"output_type": "error", "ename": "KeyError", "evalue": "3"}
    cells = [
        {"cell_type": "markdown", "source": ["Setup"]},
        {"cell_type": "code", "source": ["!pip install rich\n", "import numpy"]},
        {"cell_type": "code", "source": "numpy.take({}, 3)", "outputs": [error]},
        {"cell_type": "code", "source": "unfinished("},
    ]
    report = read(GIST, "numpy", linked={GIST: json.dumps({"cells": cells})})
    assert code_of(report) == "import numpy\n\nnumpy.take({}, 3)\n"
    assert (report.symptom.exception, report.programs[0].requirements) == ("KeyError", ("rich",))
