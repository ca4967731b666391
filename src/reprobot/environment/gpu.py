"""The checks that a GPU cell rests on. A gap in our set-up must not pass for the release's failure."""

from pathlib import Path

from msgspec.structs import replace

from reprobot.environment import control, jobs, toolchains
from reprobot.environment.model import Environment, Lock, UnavailableError
from reprobot.profiles import Profile, load_profile
from reprobot.profiles.building import Gpu
from reprobot.report.model import Program, Step
from reprobot.sandbox.model import Job, Sandbox, UnsupportedJobError

_LOAD = "\nimport ctypes\nfor library in libraries:\n    ctypes.CDLL(library)\n    print('loaded', library)\n"
_REPORT = "\nprint('GPU found' if found else 'GPU missing')\n"


def load_libraries(environment: Environment, profile: Profile, sandbox: Sandbox) -> list[str]:
    """Loads the CUDA and cuDNN libraries that the release asks for, and names them. It needs no GPU."""
    code = checks_of(environment.lock, profile).libraries
    if not code:
        return []
    run = sandbox.run(replace(_job(environment, code + _LOAD), gpu=False))
    if not run.succeeded:
        raise UnavailableError(f"its CUDA libraries do not load: {jobs.why_it_failed(run)}")
    return [line.removeprefix("loaded ") for line in run.steps[0].stdout.splitlines() if line.startswith("loaded ")]


def check(environment: Environment, profile: Profile, sandbox: Sandbox) -> None:
    """Raises unless the libraries load, and both the driver and the framework compile and run a kernel."""
    load_libraries(environment, profile, sandbox)
    code = checks_of(environment.lock, profile).probe
    if not code:
        raise UnavailableError(f"no GPU is known to be in use: the profile of {profile.title} has no probe")
    check_driver(_job(environment, ""), sandbox)
    if "GPU found" not in _run_on_gpu(_job(environment, code + _REPORT), sandbox, "no GPU could be used").splitlines():
        raise UnavailableError(f"no GPU is seen by {profile.title}")


def check_driver(job: Job, sandbox: Sandbox) -> None:
    """Raises unless the driver compiles and runs a kernel. `job` gives the Python, the mounts and the variables."""
    job = replace(job, files={"kernel.py": jobs.inside("kernel.py")}, commands=((job.python, "kernel.py"),))
    _run_on_gpu(job, sandbox, "no GPU could be used, since the driver runs no kernel in the sandbox")


def check_compiling(environment: Environment, profile: Profile, sandbox: Sandbox, toolchain: Path) -> None:
    """Raises unless the framework can compile a plain function for the GPU with the C compiler."""
    if code := checks_of(environment.lock, profile).compiler_probe:
        job = toolchains.with_compilers(_job(environment, code), toolchain)
        _run_on_gpu(job, sandbox, "even a plain function does not compile for the GPU")


def checks_of(lock: Lock, profile: Profile) -> Gpu:
    """The profile's GPU checks or, if it has none, those of its backend or of another installed framework."""
    names = [lock.recipe.backend or next(iter(profile.building.backends), ""), *lock.packages]
    others = (load_profile(name).building.gpu for name in names if name in lock.packages)
    return profile.building.gpu or next(filter(None, others), Gpu())


def _job(environment: Environment, code: str) -> Job:
    return jobs.program_job(environment, Program((Step("python", code),)), control.LIMITS)


def _run_on_gpu(job: Job, sandbox: Sandbox, complaint: str) -> str:
    try:
        run = sandbox.run(replace(job, gpu=True))
    except UnsupportedJobError:
        raise UnavailableError("no GPU is available to the sandbox") from None
    if not run.succeeded:
        raise UnavailableError(f"{complaint}: {jobs.why_it_failed(run)}")
    return run.steps[0].stdout
