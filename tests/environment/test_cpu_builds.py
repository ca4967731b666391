"""A framework whose usual build brings gigabytes of CUDA, as torch's does."""

import threading

import pytest

from reprobot.environment import locks
from reprobot.environment.model import Artifact, Lock
from reprobot.investigate.environment_queue import EnvironmentQueue
from reprobot.report.model import Program, Step
from tests.support.index import Index
from tests.support.workbench import Workbench

GB = 10**9


@pytest.fixture
def own_index(bench, index):
    index.add("nvidia-blas", "1.0")
    index.add("demo", "1.0", source="kind = 'usual'", requires=["nvidia-blas"])
    index.add("demo-vision", "0.5", requires=["demo==1.0"])
    with Index(as_html=True) as served:
        served.add("demo", "1.0+cpu", None, "kind = 'cpu'")
        bench.building = {"cpu-builds": {"index": served.url, "together": ["demo-vision"], "gpu-only": ["nvidia-*"]}}
        yield served


def test_a_cpu_cell_gets_the_cpu_build_and_none_of_cuda(bench, index, own_index):
    assert bench.output("import demo; print(demo.kind)") == "cpu"
    assert bench.packages() == {"demo": "1.0"}
    assert not any("nvidia" in name or "demo" in name for name in index.downloads())
    assert "nvidia-blas" in bench.packages(device="gpu")
    assert "nvidia-blas" in bench.packages(requirements=("nvidia-blas",))


def test_packages_that_must_match_are_all_cpu_builds_or_none(bench, own_index):
    assert bench.output("import demo; print(demo.kind)", requirements=("demo-vision",)) == "usual"


def test_the_usual_build_stands_in_only_while_the_projects_index_is_down(bench, own_index, monkeypatch):
    monkeypatch.setattr(locks, "_PROVISIONAL_SECONDS", -1)
    own_index.faults["demo"] = 503
    assert bench.output("import demo; print(demo.kind)") == "usual"
    own_index.faults.clear()
    assert bench.output("import demo; print(demo.kind)") == "cpu"


def test_cuda_does_not_count_towards_the_size_of_what_a_snippet_asks_for(bench, index, own_index, monkeypatch):
    monkeypatch.setattr(locks, "MOST_REQUESTED_BYTES", 2000)
    index.add("nvidia-blas", "1.0", source=repr(list(range(5000))))
    index.add("other", "1.0", source=repr(list(range(5000))))

    assert "nvidia-blas" in bench.packages(requirements=("demo-vision",))
    assert "takes over" in bench.resolve(requirements=("other",)).reason


@pytest.mark.parametrize(
    ("names", "size", "is_let_in"), [("ab", GB // 4, True), ("ab", 3 * GB, False), ("aa", 9 * GB, True)]
)
def test_environments_that_would_outgrow_the_cache_together_take_turns(tmp_path, names, size, is_let_in):
    first, second = (Lock(None, name, {}, None, (Artifact(name, "1", "wheel", "", size=size),)) for name in names)
    holding, has_entered = EnvironmentQueue(3, 8 * GB), threading.Event()

    def enter():
        with holding.hold(tmp_path, [second]):
            has_entered.set()

    with holding.hold(tmp_path, [first]):
        threading.Thread(target=enter).start()
        assert has_entered.wait(10 if is_let_in else 0.2) == is_let_in
    assert has_entered.wait(10)


@pytest.mark.slow
def test_torch_compiles_on_the_cpu(sandbox, shared_cache, dead_port):
    bench = Workbench(shared_cache, sandbox, "torch")
    bench.building = {"cpu-builds": {"index": f"http://127.0.0.1:{dead_port}"}}
    code = "import torch; print(torch.compile(lambda values: (values + 1).sum())(torch.ones(8)).item())"

    assert bench.run(Program((Step("python", code),)), "2.5.0", "3.10").steps[0].stdout == "16.0\n"
