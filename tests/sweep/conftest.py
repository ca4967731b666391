import pytest

from tests.support.index import Index


@pytest.fixture
def index(monkeypatch):
    with Index() as served:
        served.point_at(monkeypatch)
        yield served
