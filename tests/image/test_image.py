"""`reprobot image`, and a profile's own images: real builds on the local engine, from a small index on loopback."""

import json
import subprocess
import uuid
from pathlib import Path

import pytest

from reprobot.cli import main
from tests.support import downloads
from tests.support.index import Index

REPORT = """\
# area fails

demo 1.1, Python 3.11

```python
import demo
open("note.txt", "w").write("the folder is writable")
print(demo.area(2), demo.__version__, demo.helper.__version__)
```

```
Traceback (most recent call last):
  File "a.py", line 3, in <module>
ValueError: the side is too short
```
"""
GOOD = "import helper\ndef area(side): return side * side"
BAD = "import helper\ndef area(side): raise ValueError('the side is too short')"


@pytest.fixture(autouse=True)
def project(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report.md").write_text(REPORT)
    with Index() as index:
        index.add("helper", "1.0", "2022-12-01")
        index.add("helper", "2.0", "2023-06-01")
        index.add("demo", "1.0", "2023-01-01", GOOD, requires=["helper"])
        index.add("demo", "1.1", "2023-02-01", BAD, requires=["helper"])
        index.add("demo-nightly", "1.2.dev20230701", "2023-07-01", None, requires=["helper"], files=_nightly())
        index.point_at(monkeypatch)
        yield


def _nightly():
    return {"demo/__init__.py": f"__version__ = 'nightly'\n{GOOD}"}


@pytest.fixture
def tag(docker_sandbox):
    name = f"reprobot-test-{uuid.uuid4().hex}"
    yield f"{name}:1.1"
    subprocess.run(["docker", "rmi", f"{name}:1.1"], capture_output=True)


def image(*words, **building):
    return main(["image", "report.md", *_settings(building), *words])


def _settings(building):
    Path("settings.yml").write_text(json.dumps({"package": "demo", "profile": {"building": building}}))
    return ["--settings", "settings.yml"]


def run_image(tag, *command):
    return subprocess.run(["docker", "run", "--rm", "--network=none", tag, *command], capture_output=True, text=True)


def test_a_releases_image_shows_the_bug_with_no_reprobot_inside(tag, capsys):
    awkward = 'a "$HOME" \\ b'
    assert image("--version", "1.1", "--tag", tag, variables={"AWKWARD": awkward}) == 0
    printed = capsys.readouterr()
    assert printed.out == f"{tag}\n"
    assert "outcome: reproduces" in printed.err
    shown = run_image(tag)
    assert (shown.returncode, shown.stderr.splitlines()[-1]) == (1, "ValueError: the side is too short")
    look = "id -u; printenv AWKWARD; find /opt /work -iname '*reprobot*'; ls -d /opt/env/lib/*/*/helper-*"
    helper = "/opt/env/lib/python3.11/site-packages/helper-1.0.dist-info"
    assert run_image(tag, "sh", "-c", look).stdout.splitlines() == ["65534", awkward, helper]


@pytest.mark.slow
def test_a_nightlys_image_passes_with_the_dependencies_of_its_day(tag, capsys):
    assert image("--version", "nightly", "--tag", tag, nightly={"distribution": "demo-nightly"}) == 0
    assert "outcome: passes" in capsys.readouterr().err
    shown = run_image(tag)
    assert (shown.returncode, shown.stdout) == (0, "4 nightly 2.0\n")


@pytest.mark.slow
def test_the_written_folder_builds_on_another_base_and_shares_no_file_with_the_cache(tag, base_image, tmp_path):
    assert image("--version", "1.0", "--output", "out") == 0
    assert "#   helper==1.0\n" in (tmp_path / "out/Dockerfile").read_text()
    assert {path.stat().st_nlink for path in tmp_path.glob("out/opt/env/**/*.py")} == {1}
    dockerfile = tmp_path / "out/Dockerfile"
    dockerfile.write_text(dockerfile.read_text().replace(base_image, "NOT AN IMAGE"))
    build = ["docker", "build", "--build-arg", f"BASE_IMAGE={base_image}", "-t", tag, "out"]
    subprocess.run(build, check=True, capture_output=True)
    assert run_image(tag).stdout == "4 1.0 1.0\n"


def test_a_gpu_row_needs_neither_a_gpu_nor_docker_to_be_written(any_sandbox, tmp_path):
    gpu = {"cuda": [{"requirements": ["helper==2.0"]}], "probe": "found = False"}
    assert image("--version", "1.0", "--gpu", "--sandbox", any_sandbox.name, "--output", "out", gpu=gpu) == 0
    dockerfile = (tmp_path / "out/Dockerfile").read_text()
    assert all(text in dockerfile for text in ("written: untestable", "--gpus all", "helper==2.0", "LD_LIBRARY_PATH"))


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["--version", "1.1", "--output", "."], 2, "new or empty folder"),
        (["--version", "1.1", "--tag", "My Bug"], 2, "not an image's name"),
        (["--version", "1.1", "--python", "3.10,3.11"], 2, "one row"),
        (["--version", "7", "--output", "out"], 6, "no version 7"),
        (["--version", "1.1"], 8, "needs Docker"),
    ],
)
def test_bad_input_is_refused_before_anything_is_installed(words, code, said, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    assert image(*words) == code
    assert said in capsys.readouterr().err


@pytest.mark.slow
def test_a_profiles_own_image_runs_under_the_same_limits(tag, docker_sandbox, tmp_path, capsys):
    """The project's image is ours, changed as projects do: it has an entry point and a volume, and runs as root."""
    assert image("--version", "1.1", "--output", "out") == 0
    with (tmp_path / "out/Dockerfile").open("a") as dockerfile:
        dockerfile.write('USER 0\nRUN mkdir -m 777 /data\nVOLUME /data\nENTRYPOINT ["false"]\n')
    subprocess.run(["docker", "build", "-t", tag, "out"], check=True, capture_output=True)
    settings = _settings({"images": {"cpu": tag.replace(":1.1", ":{version}")}})
    (tmp_path / "look.py").write_text(
        "import demo, os, socket\nprint(os.getuid(), socket.if_nameindex(), os.access('/data', os.W_OK))\ndemo.area(1)"
    )
    capsys.readouterr()
    assert main(["run", "report.md", *settings, "--script", "look.py", "--versions", "1.1", "--json"]) == 0
    printed = capsys.readouterr().out
    assert json.loads(printed)["results"][0]["outcome"] == "reproduces"
    assert "65534 [(1, 'lo')] False" in printed


def test_a_profiles_image_that_cannot_run_the_script_is_untestable(docker_sandbox, base_image, dead_port, capsys):
    for name, reason in [(base_image, "cannot run python3"), (f"127.0.0.1:{dead_port}/demo", "cannot be pulled")]:
        assert main(["run", "report.md", *_settings({"images": {"cpu": name}}), "--versions", "1.1", "--json"]) == 0
        row = json.loads(capsys.readouterr().out)["results"][0]
        assert row["outcome"] == "untestable"
        assert reason in row["detail"]


def test_an_image_has_the_downloads_that_its_row_had(tag, monkeypatch):
    fetch = "from urllib.request import urlopen; print(urlopen('https://huggingface.co/a/b').read())\nprint(demo.area"
    Path("report.md").write_text(REPORT.replace("print(demo.area", fetch))
    with downloads.hosts(monkeypatch) as hosts:
        hosts.files = {"huggingface.co/a/b": b"weights"}
        assert image("--version", "1.0", "--tag", tag) == 0
    assert run_image(tag).stdout == "b'weights'\n4 1.0 1.0\n"
