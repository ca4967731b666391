import pytest

from tests.support.reports import fenced, read


@pytest.mark.parametrize(
    ("answer", "versions"),
    [
        ("tf 2.8", ("2.8",)),
        ("tf2.17.0 tf2.16.1", ("2.17.0", "2.16.1")),
        ("v2.3.0-54-gabc1234de 2.3.1", ("2.3.1",)),
        ("GIT_VERSION = v1.12.1-7000-gabc1234de, VERSION = 2.0.0-dev20190801", ("2.0.0.dev20190801",)),
        ("2.3.1 (v2.3.0-54-gabc1234de)", ("2.3.1",)),
        ("2.0.0-beta1", ("2.0.0b1",)),
        ("tf-nightly 2.19.0-dev20241025", ("2.19.0.dev20241025",)),
        ("tensorflow/tensorflow:2.2.0rc2-gpu-py3", ("2.2.0rc2",)),
        ("2.16.1 with Keras 3.0.5", ("2.16.1",)),
        ("2.16.1 (works in 2.15.0)", ("2.16.1",)),
        ("_No response_", ()),
    ],
)
@pytest.mark.parametrize(
    "form",
    [
        "### TensorFlow version\n\n{}\n\n### Bazel version\n\n6.5.0",
        "- **TensorFlow version (use command below)**: {}\n- CUDA version: 11.2",
        "- TensorFlow version:\n{}\n- Python version:\n3.9.1",
    ],
)
def test_the_version_field_is_read(form, answer, versions):
    assert read(form.format(answer), "tensorflow").versions == versions


@pytest.mark.parametrize(
    ("text", "failing", "working"),
    [
        ("This fails with pandas 2.1.0 but works with 2.0.3.", ("2.1.0",), ("2.0.3",)),
        ("It worked in pandas 1.5.3. Since 2.0.0 it does not.", ("2.0.0",), ("1.5.3",)),
        ("After upgrading from 1.5.3 to 2.0.0 the sum is 0.25.", ("2.0.0",), ("1.5.3",)),
        ("pandas 2.1.0, used to work in 2.0.3.", ("2.1.0",), ("2.0.3",)),
        ("I am on pandas 2.1 (2.0.3 and earlier are fine).", ("2.1",), ("2.0.3",)),
        ("I use version 2.1.4 of pandas on Python 3.11.2.", ("2.1.4",), ()),
        ("pandas 2.2.0 no longer works with numpy 1.26.4.", ("2.2.0",), ()),
        (">>> pd.__version__\n'2.0.1'", ("2.0.1",), ()),
        ('  File "/lib/pandas-0.25.3-py3.7.egg/pandas/core/frame.py", line 1', ("0.25.3",), ()),
        ("### Versions\n\n2.0.2", ("2.0.2",), ()),
        ("| Package | Version |\n|--|--|\n| pandas | 2.0.2 |", ("2.0.2",), ()),
        ("On 2.0.3, it works. On 2.1.0, it fails.", ("2.1.0",), ("2.0.3",)),
        ("The mean is 2.5 on Ubuntu 22.04.3.", (), ()),
    ],
)
def test_failing_and_working_versions_are_kept_apart(text, failing, working):
    report = read(text, "pandas")
    assert (report.versions, report.working_versions) == (failing, working)


def test_a_version_dump_gives_the_pins():
    dump = (
        "python : 3.10.4.final.0\nOS : Darwin\nOS-release : 22.6.0\npandas : 2.2.2\nnumpy : 2.1.1\n"
        "dateutil : 2.9.0\nbs4 : None"
    )
    report = read(f"### Installed Versions\n<details>\n\n{dump}\n</details>", "pandas")
    assert (report.versions, report.python, report.os) == (("2.2.2",), "3.10", "macOS")
    assert report.pins == {"numpy": "2.1.1", "python-dateutil": "2.9.0"}


@pytest.mark.parametrize("listing", ["Flask==2.0.1\nWerkzeug==3.0\n", "Flask      2.0.1\nWerkzeug   3.0.0"])
def test_a_list_of_installed_packages_gives_the_pins(listing):
    report = read(fenced(listing, ""), "flask")
    assert (report.versions, list(report.pins)) == (("2.0.1",), ["werkzeug"])


def test_unnamed_versions_follow_the_order_of_their_heading():
    report = read(
        "### SciPy/NumPy/Python version\n\n1.9.0 1.23.1 sys.version_info(major=3, minor=10, micro=1)", "scipy"
    )
    assert (report.versions, report.pins, report.python) == (("1.9.0",), {"numpy": "1.23.1"}, "3.10")


def test_a_template_s_examples_are_not_answers():
    text = """
        - OS Platform and Distribution (e.g., Linux Ubuntu 16.04):
        - TensorFlow version (use command below):
        - GPU model and memory: N/A

        You can also obtain the TensorFlow version with: 1. TF 1.0: `python -c "import tensorflow"` 2. TF 2.0: `x`
        """
    report = read(text, "tensorflow")
    assert (report.versions, report.os, report.gpu) == ((), None, None)


def test_the_machine_is_read():
    report = read("OS: Windows 11\nGPU: RTX 3090\nKeras version: nightly\n\nOn py3.11 with the JAX backend.", "keras")
    assert (report.os, report.gpu, report.python) == ("Windows", "RTX 3090", "3.11")
    assert (report.backend, report.revision) == ("jax", "nightly")


@pytest.mark.parametrize(
    ("text", "package"),
    [
        (fenced("import numpy as np\nfrom sklearn.svm import SVC\nSVC().fit(np.eye(2), [0, 1])"), "scikit-learn"),
        (fenced("from PIL import Image\nImage.new('L', (1, 1))"), "pillow"),
        ("### TensorFlow version\n\n2.16\n\n" + fenced("import keras\nkeras.Input((1,))"), "tensorflow"),
        (
            fenced("import pandas as pd\nimport polars as pl\npl.from_pandas(pd.Series())") + "Polars version: 1.0",
            "polars",
        ),
        ("Nothing works.", None),
    ],
)
def test_the_package_is_guessed_when_none_is_named(text, package):
    assert read(text).package == package
