"""The two checks that a GPU cell rests on."""

from msgspec.structs import replace

from reprobot.environment import control, jobs
from reprobot.environment.model import Environment, UnavailableError
from reprobot.profiles import Profile, load_profile
from reprobot.profiles.building import Gpu
from reprobot.report.model import Program, Step
from reprobot.sandbox.model import Run, Sandbox, UnsupportedJobError

_LOAD = "\nimport ctypes\nfor library in libraries:\n    ctypes.CDLL(library)\n    print('loaded', library)\n"
_REPORT = "\nprint('GPU found' if found else 'GPU missing')\n"


def load_libraries(environment: Environment, profile: Profile, sandbox: Sandbox) -> list[str]:
    """Loads the CUDA and cuDNN libraries that the release asks for, and names them. It needs no GPU."""
    code = _checks(environment, profile).libraries
    if not code:
        return []
    run = _run(environment, code + _LOAD, sandbox, gpu=False)
    if not run.succeeded:
        raise UnavailableError(f"its CUDA libraries do not load: {jobs.why_it_failed(run)}")
    return [line.removeprefix("loaded ") for line in run.steps[0].stdout.splitlines() if line.startswith("loaded ")]


def check(environment: Environment, profile: Profile, sandbox: Sandbox) -> None:
    """Raises unless the libraries load and the framework sees a GPU."""
    load_libraries(environment, profile, sandbox)
    code = _checks(environment, profile).probe
    if not code:
        raise UnavailableError(f"no GPU is known to be in use: the profile of {profile.title} has no probe")
    try:
        run = _run(environment, code + _REPORT, sandbox, gpu=True)
    except UnsupportedJobError:
        raise UnavailableError("no GPU is available to the sandbox") from None
    if not run.succeeded:
        raise UnavailableError(f"no GPU could be used: {jobs.why_it_failed(run)}")
    if "GPU found" not in run.steps[0].stdout.splitlines():
        raise UnavailableError(f"no GPU is seen by {profile.title}")


def _checks(environment: Environment, profile: Profile) -> Gpu:
    """The package's own, else those of its backend or of a framework that is installed beside it."""
    lock = environment.lock
    names = [lock.recipe.backend or next(iter(profile.building.backends), ""), *lock.packages]
    others = (load_profile(name).building.gpu for name in names if name in lock.packages)
    return profile.building.gpu or next(filter(None, others), Gpu())


def _run(environment: Environment, code: str, sandbox: Sandbox, *, gpu: bool) -> Run:
    job = jobs.program_job(environment, Program((Step("python", code),)), control.LIMITS)
    return sandbox.run(replace(job, gpu=gpu))
