"""Made-up packages on a real index, investigated in a real sandbox."""

import datetime

import pytest

from reprobot.investigate.entry import investigate
from reprobot.investigate.lab import open_lab, package_profile
from reprobot.investigate.model import Request
from reprobot.options import Options
from reprobot.report.read import read_report
from reprobot.settings import Settings
from tests.support.index import Index


@pytest.fixture
def index(monkeypatch):
    with Index() as served:
        served.point_at(monkeypatch)
        yield served


@pytest.fixture
def ask(index, any_sandbox):
    """Investigates a report on the package `demo`."""

    def run(text, *, mode="run", span=None, previous=None, local=(), profile=None, date=None, settings=None, **options):
        settings = settings or Settings(profile=profile or {})
        report = read_report(text, package_profile("demo", settings))
        chosen = Options(package="demo", date=date and datetime.date.fromisoformat(date), **options)
        with open_lab(settings, any_sandbox.name) as lab:
            return investigate(Request(mode, report, chosen, span, previous), lab, local)

    return run
