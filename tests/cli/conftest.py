import subprocess
import sys

import pytest

from tests.support.index import Index


@pytest.fixture
def empty_index(monkeypatch):
    with Index() as served:
        # An extra index, so that pytest can come from the usual one.
        monkeypatch.setenv("UV_INDEX", served.url)
        yield served


@pytest.fixture
def on_report(tmp_path, empty_index, any_sandbox):
    """Runs a command on a report about `demo`."""

    def run(command, text, *words):
        (tmp_path / "report.md").write_text(text)
        options = ["report.md", "--package", "demo", "--sandbox", any_sandbox.name, *words]
        return subprocess.run(
            [sys.executable, "-m", "reprobot", command, *options], cwd=tmp_path, capture_output=True, text=True
        )

    return run
