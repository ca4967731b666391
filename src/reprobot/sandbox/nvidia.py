"""NVIDIA's driver on the host, for bubblewrap. Docker has the container toolkit for this."""

import functools
import subprocess
import sys
from pathlib import Path

_LIBRARIES = ("libcuda.so*", "libcudadebugger.so*", "libnvidia-*.so*", "libnvcuvid.so*", "libnvoptix.so*")
# Starting the driver also makes /dev/nvidia-uvm, which a freshly booted host lacks and a sandbox cannot make.
_LOAD = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0); print(open('/proc/self/maps').read())"


def devices() -> list[Path]:
    return sorted(Path("/dev").glob("nvidia*"))


@functools.cache
def driver_libraries() -> dict[str, Path]:
    """The driver's files by name, from the folder where the host's own loader finds it. Empty if it finds none."""
    maps = subprocess.run([sys.executable, "-I", "-S", "-c", _LOAD], capture_output=True, text=True).stdout
    loaded = (Path(line.split(maxsplit=5)[-1]) for line in maps.splitlines() if "/libcuda.so" in line)
    if (library := next(loaded, None)) is None:
        return {}
    beside = {path.name: path for pattern in _LIBRARIES for path in library.parent.glob(pattern) if path.is_file()}
    return beside | dict.fromkeys(("libcuda.so", "libcuda.so.1"), library)
