import pytest

from tests.support.index import Index
from tests.support.workbench import Workbench


@pytest.fixture
def index(monkeypatch):
    with Index() as served:
        served.point_at(monkeypatch)
        yield served


@pytest.fixture
def cache(tmp_path, python_prefix):
    """An empty cache, but for a link to the suite's interpreter."""
    folder = tmp_path / "cache"
    (folder / "conda").mkdir(parents=True)
    (folder / "conda" / python_prefix.name).symlink_to(python_prefix)
    return folder


@pytest.fixture
def bench(index, cache, any_sandbox):
    return Workbench(cache, any_sandbox)
