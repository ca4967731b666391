import pytest
from msgspec.structs import replace

from reprobot.catalog.catalog import Catalog
from reprobot.catalog.model import Build
from reprobot.environment import gpu
from reprobot.environment.model import Environment, Recipe, Unavailable
from reprobot.environment.resolver_input import Families, plan
from reprobot.profiles import load_profile
from tests.support.workbench import Workbench


class PretendedGpu:
    """A sandbox that accepts GPU jobs and passes no device, like a host whose driver is broken."""

    def __init__(self, sandbox):
        self.name = sandbox.name
        self.run = lambda job: sandbox.run(replace(job, gpu=False))


@pytest.mark.parametrize(
    ("version", "distribution", "extras", "conda"),
    [
        ("1.15.5", "tensorflow-gpu", (), ("cudatoolkit=10.0", "cudnn=7")),
        ("2.4.0rc1", "tensorflow", (), ("cudatoolkit=11.0", "cudnn=8")),
        ("2.15.0", "tensorflow", (), ()),
        ("2.20.0", "tensorflow", ("and-cuda",), ()),
    ],
)
def test_each_tensorflow_release_gets_its_cuda(version, distribution, extras, conda):
    profile = load_profile("tensorflow")

    demand = plan(Recipe(Build("tensorflow", version), "3.9", device="gpu"), profile, Families(profile), version)

    assert (list(demand.exact), demand.extras, demand.conda) == ([distribution], extras, conda)


@pytest.mark.parametrize(
    ("checks", "reason"),
    [
        ({"probe": "found = False"}, "no GPU is seen by demo"),
        ({"probe": "raise OSError('no driver')"}, "no GPU could be used: OSError: no driver"),
        ({}, "no GPU is known to be in use"),
        ({"probe": "found = True", "libraries": "libraries = ['libabsent.so.1']"}, "its CUDA libraries do not load"),
    ],
)
def test_a_gpu_environment_is_unavailable_unless_the_framework_sees_a_gpu(bench, index, checks, reason):
    index.add("demo", "1.0")
    bench.sandbox, bench.building = PretendedGpu(bench.sandbox), {"gpu": checks}

    assert bench.use(device="gpu").reason.startswith(reason)


def test_a_gpu_environment_that_passes_both_checks_is_given(bench, index):
    index.add("demo", "1.0")
    bench.sandbox = PretendedGpu(bench.sandbox)
    bench.building = {"gpu": {"probe": "found = True", "libraries": "libraries = ['libm.so.6']"}}

    assert isinstance(bench.use(device="gpu"), Environment)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "python", "libraries"),
    [
        ("2.3.0", "3.8", ["libcudart.so.10.1", "libcudnn.so.7"]),
        ("2.10.0", "3.10", ["libcudart.so.11.0", "libcudnn.so.8"]),
        ("latest", "3.13", None),
    ],
)
def test_real_tensorflow_loads_the_cuda_that_it_asks_for(any_sandbox, shared_cache, version, python, libraries):
    bench = Workbench(shared_cache, any_sandbox, "tensorflow")
    if version == "latest":
        version = [build for build in Catalog(shared_cache).releases("tensorflow") if build.kind == "release"][-1]
    environments, lock = bench.environments(), bench.lock(version, python, device="gpu")

    # Only a CPU recipe is given without a GPU, so the same files are installed as one.
    with environments.use(replace(lock, recipe=replace(lock.recipe, device="cpu"))) as installed:
        assert isinstance(installed, Environment), installed
        loaded = gpu.load_libraries(replace(installed, lock=lock), bench.profile, any_sandbox)
        with environments.use(lock) as result:
            print(lock.packages["tensorflow"], loaded, getattr(result, "reason", "a GPU is seen"))

    assert [name.partition(".so.")[0] for name in loaded] == ["libcudart", "libcudnn"]
    assert libraries in (loaded, None)
    if not any_sandbox.has_gpu():
        assert isinstance(result, Unavailable)
        assert result.reason.startswith("no GPU")
