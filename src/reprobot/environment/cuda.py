"""Points a framework at the CUDA libraries and the compiler that its environment holds."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from reprobot.environment import layout

_CONTAINER_TOOLKIT = ("/usr/local/nvidia/lib", "/usr/local/nvidia/lib64")
_LIBDEVICE = "nvvm/libdevice/libdevice.10.bc"


def variables(mounts: Mapping[str, Path], python: str, path: str) -> dict[str, str]:
    """The environment variables of a GPU run. `path` is the PATH to add NVIDIA's programs to."""
    # TensorFlow does not always find the libraries that NVIDIA's wheels install.
    libraries = [f"{root}/lib" for root in _roots_with("lib", mounts, python)]
    chosen = {
        "LD_LIBRARY_PATH": ":".join((*libraries, *_CONTAINER_TOOLKIT)),
        "PATH": ":".join([path, *(f"{root}/bin" for root in _roots_with("bin/ptxas", mounts, python))]),
        # By default, each of two runs side by side would claim the whole card.
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }
    for root in _roots_with(_LIBDEVICE, mounts, python)[:1]:
        chosen |= {"XLA_FLAGS": f"--xla_gpu_cuda_data_dir={root}", "CUDA_DIR": root}
    return chosen


def has_compiler(mounts: Mapping[str, Path], python: str) -> bool:
    return all(_roots_with(file, mounts, python) for file in ("bin/ptxas", _LIBDEVICE))


def _roots_with(file: str, mounts: Mapping[str, Path], python: str) -> list[str]:
    """The folders of NVIDIA's wheels and of conda-forge's CUDA that hold the file, by their paths in the sandbox."""
    patterns = {
        layout.PREFIX: f"{layout.site_packages(python)}/nvidia/*/{file}",
        layout.LOCAL_SITE: f"nvidia/*/{file}",
        layout.CUDA_PREFIX: file,
    }
    return [
        str(PurePosixPath(inside, found.relative_to(mounts[inside])).parents[file.count("/")])
        for inside, pattern in patterns.items()
        for found in (sorted(mounts[inside].glob(pattern)) if inside in mounts else ())
    ]
