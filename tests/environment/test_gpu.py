import pytest
from msgspec.structs import replace

from reprobot.catalog.catalog import Catalog
from reprobot.catalog.model import Build
from reprobot.cli import main
from reprobot.environment import gpu, jobs
from reprobot.environment.model import Environment, Recipe, Unavailable
from reprobot.environment.resolver_input import Families, plan
from reprobot.profiles import load_profile
from reprobot.report.model import Program, Step
from reprobot.sandbox.model import Limits, UnsupportedJobError
from tests.support.driver import install_driver
from tests.support.workbench import Workbench


@pytest.fixture
def driver(bench, bubblewrap_sandbox, shared_cache, monkeypatch, tmp_path):
    """Installs the stand-in outside /usr, and gives its folder."""

    def install(**options):
        (tmp_path / "nvidia").mkdir()
        install_driver(tmp_path / "nvidia", bubblewrap_sandbox, shared_cache, monkeypatch, **options)
        bench.sandbox = bubblewrap_sandbox
        return tmp_path / "nvidia"

    return install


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
def test_a_gpu_environment_is_unavailable_unless_the_framework_sees_a_gpu(bench, index, driver, checks, reason):
    index.add("demo", "1.0")
    driver()
    bench.building = {"gpu": checks}

    assert bench.use(device="gpu").reason.startswith(reason)


def test_a_driver_outside_usr_loads_in_bubblewrap_and_nothing_beside_it_shows(bench, index, driver):
    index.add("demo", "1.0")
    folder = driver()
    (folder / "libnvidia-ml.so.1").touch()
    (folder / "licence.key").touch()
    bench.building = {"gpu": {"probe": "found = True", "libraries": "libraries = ['libm.so.6']"}}
    code = f"""import ctypes, os
print(ctypes.CDLL("libcuda.so.1").cuInit(0), os.path.exists("{folder}"), *sorted(os.listdir("/opt/nvidia")))"""

    assert bench.output(code, device="gpu") == "0 False libcuda.so libcuda.so.1 libcuda.so.580.1 libnvidia-ml.so.1"
    assert bench.output("import os; print(os.path.exists('/opt/nvidia'))") == "False"


@pytest.mark.parametrize(("error", "words"), [(0, "compiles and runs a kernel"), (221, "gives CUDA error 221")])
def test_doctor_and_a_cell_make_the_same_check_of_the_driver(bench, index, driver, capsys, monkeypatch, error, words):
    index.add("demo", "1.0")
    driver(compile_error=error)
    bench.building = {"gpu": {"probe": "found = True"}}
    monkeypatch.setenv("DOCKER_HOST", "unix:///none")

    main(["doctor"])

    assert words in capsys.readouterr().out
    assert words in bench.use(device="gpu").reason if error else isinstance(bench.use(device="gpu"), Environment)


def test_a_script_that_compiles_is_not_run_unless_a_plain_function_compiles(bench, index, driver, shared_cache):
    index.add("demo", "1.0")
    driver()
    bench.cache = shared_cache
    bench.building = {"gpu": {"probe": "found = True", "compiler-probe": "raise OSError('no triton')"}}

    assert bench.output("print('plain')", device="gpu") == "plain"
    with pytest.raises(UnsupportedJobError, match="does not compile for the GPU: OSError: no triton"):
        bench.output("print('cpp_extension')", device="gpu")


def test_a_cuda_compiler_that_is_younger_than_the_release_is_installed_and_xla_is_pointed_to_it(bench, index, driver):
    index.add("demo", "1.0", "2021-01-01", requires=["helper"])
    index.add("helper", "1", "2020-01-01")
    index.add("helper", "2", "2022-01-01")
    files = dict.fromkeys(["nvidia/cuda_nvcc/bin/ptxas", "nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc"], "")
    index.add("nvcc", "11.8", "2022-10-01", None, files=files)
    driver()
    bench.building = {"gpu": {"probe": "found = True", "cuda": [{"requirements": ["nvcc==11.8"]}]}}
    code = "import helper, os; print(helper.__version__, os.environ['XLA_FLAGS'], os.environ['PATH'].split(':')[-1])"

    root = "/opt/env/lib/python3.11/site-packages/nvidia/cuda_nvcc"
    assert bench.output(code, device="gpu") == f"1 --xla_gpu_cuda_data_dir={root} {root}/bin"


def test_a_nightly_gets_its_gpu_plugin_from_its_own_index(bench, index):
    index.add("demo-plugin", "1.0")
    with type(index)() as nightlies:
        nightlies.add("demo", "2.0.dev1", None, requires=["demo-plugin>=1.0,<=2.0"])
        nightlies.add("demo-plugin", "2.0.dev1", None)
        bench.building = {"nightly": {"index": nightlies.url}, "gpu": {"cuda": [{"together": ["demo-plugin"]}]}}
        (build,) = Catalog(bench.cache).nightlies(bench.profile)

        assert bench.packages(build, device="gpu")["demo-plugin"] == "2.0.dev1"


COMPILES = Program(
    (
        Step("python", "import kernel; open('kernel.ptx', 'wb').write(kernel.PTX)"),
        Step("shell", 'ptxas -arch=sm_80 kernel.ptx -o kernel.cubin; test -s "${XLA_FLAGS#*=}"/nvvm/libdevice/*.10.bc'),
    ),
    {"kernel.py": jobs.inside("kernel.py")},
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "python", "libraries"),
    [
        ("2.3.0", "3.8", ["libcudart.so.10.1", "libcudnn.so.7"]),
        ("2.10.0", "3.10", ["libcudart.so.11.0", "libcudnn.so.8"]),
        ("2.12.0", "3.11", ["libcudart.so.11.0", "libcudnn.so.8"]),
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
        if version != "2.3.0":
            job = jobs.program_job(replace(installed, lock=lock), COMPILES, Limits())
            assert any_sandbox.run(replace(job, gpu=False)).succeeded
        with environments.use(lock) as result:
            print(lock.packages["tensorflow"], loaded, getattr(result, "reason", "a GPU is seen"))

    assert [name.partition(".so.")[0] for name in loaded] == ["libcudart", "libcudnn"]
    assert libraries in (loaded, None)
    if not any_sandbox.has_gpu():
        assert isinstance(result, Unavailable)
        assert result.reason.startswith("no GPU")
