import time
from types import SimpleNamespace

import pytest

from reprobot.bot.clock import CLOCK
from tests.support.github import GitHub
from tests.support.github_bot import REPORT, Bot


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def clock():
    """One that notes the pauses that the bot asks for, and does not wait."""
    asked = []
    clock = SimpleNamespace(
        time=time.time, monotonic=time.monotonic, sleep=lambda length: length and asked.append(length), asked=asked
    )
    before = CLOCK.set(clock)
    yield clock
    CLOCK.reset(before)


@pytest.fixture
def waits(clock):
    return clock.asked


@pytest.fixture
def bot(github, tmp_path, monkeypatch, waits):
    return Bot(github, tmp_path, monkeypatch)


@pytest.fixture
def issue(github):
    return github.open_issue(REPORT)
