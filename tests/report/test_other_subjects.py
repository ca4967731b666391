import pytest

from reprobot.profiles import load_profile
from reprobot.report.read import read_report

BUILD_FILE = '```\ncc_library(\n    name = "ops",\n    srcs = ["ops.cc"],\n)\n```\n'
COMPILER = "```\nkernels/ops.cc:12:7: error: no member named 'data'\n```\n"
SCRIPT = "```python\nimport tensorflow as tf\nprint(tf.ones(2))\n```\n"


@pytest.mark.parametrize(
    ("text", "obstacles"),
    [
        (f"# It fails with clang\n\n{BUILD_FILE}\n{COMPILER}", ["build"]),
        (f"# No luck\n\n```shell\nbazel build //kernels:ops\n```\n{BUILD_FILE}", ["build"]),
        ("# Cannot install on a Pi\n\n### Issue type\n\nBuild/Install\n\n### Details\n\nIt stops.", ["build"]),
        ("# The app closes on Android 15\n\nAs soon as it loads the model.", ["platform"]),
        ("# Training is wrong\n\n### Issue type\n\nBuild/Install\n\n### Details\n\nThe loss is nan.", ["no-code"]),
        (f"# Converting for Android fails after my build\n\n{SCRIPT}\n{COMPILER}", []),
    ],
)
def test_a_report_with_no_script_may_be_about_something_else(text, obstacles):
    assert [each.kind for each in read_report(text, load_profile("tensorflow")).obstacles] == obstacles
