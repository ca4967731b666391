import time
from types import SimpleNamespace

import pytest

from reprobot.bot.github import api
from reprobot.bot.state import comment, replies
from tests.support.github import GitHub
from tests.support.github_bot import REPORT, Bot


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The pauses that the bot asks for between requests, which it is spared."""
    asked = []
    clock = SimpleNamespace(
        time=time.time, monotonic=time.monotonic, sleep=lambda length: length and asked.append(length)
    )
    for module in (api, comment, replies):
        monkeypatch.setattr(module, "time", clock)
    return asked


@pytest.fixture
def bot(github, tmp_path, monkeypatch, waits):
    return Bot(github, tmp_path, monkeypatch)


@pytest.fixture
def issue(github):
    return github.open_issue(REPORT)
