"""A stand-in for NVIDIA's driver, in a folder of its own. It has the real one's entry points, and no card."""

from reprobot.cache import conda
from reprobot.environment import jobs, toolchains
from reprobot.sandbox import nvidia
from reprobot.sandbox.bubblewrap import BubblewrapSandbox
from tests.support.jobs import python_job, shell

SOURCE = r"""
#include <stdlib.h>
#include <string.h>
typedef unsigned long long address;
int cuInit(unsigned flags) { return flags; }
int cuDeviceGet(int *device, int number) { *device = 7; return number; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = malloc(1); return device != 7; }
int cuCtxSetCurrent(void *context) { return !context; }
int cuModuleLoadData(void **module, const char *text) { *module = strdup(text); return COMPILE_ERROR; }
int cuModuleGetFunction(void **kernel, char *module, char *name) { return !(*kernel = strstr(module, name)); }
int cuMemAlloc_v2(address *memory, size_t size) { *memory = (address)calloc(size, 1); return 0; }
int cuLaunchKernel(void *kernel, unsigned x, unsigned y, unsigned z, unsigned a, unsigned b, unsigned c,
                   unsigned shared, void *stream, void **arguments, void **extra) {
    *(int *)*(address *)arguments[0] = 42;
    return !kernel || x * y * z * a * b * c != 1 || shared || stream || extra;
}
int cuMemcpyDtoH_v2(void *to, address from, size_t size) { memcpy(to, (void *)from, size); return 0; }
"""


def install_driver(folder, sandbox, cache, monkeypatch, compile_error=0):
    """The host's loader then finds it, and bubblewrap takes the host to have a card."""
    job = python_job(
        conda.install(["python=3.11"], cache),
        commands=shell(f"gcc -shared -fPIC -DCOMPILE_ERROR={compile_error} -o driver driver.c"),
        files={"driver.c": SOURCE},
        variables=jobs.base_variables(),
        collect="driver",
    )
    compilers = conda.install(toolchains.specs("c"), cache, toolchains.PREFIX)
    (folder / "libcuda.so.580.1").write_bytes(sandbox.run(toolchains.with_compilers(job, compilers)).collected)
    (folder / "libcuda.so.1").symlink_to("libcuda.so.580.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
    monkeypatch.setattr(nvidia, "driver_libraries", nvidia.driver_libraries.__wrapped__)
    monkeypatch.setattr(BubblewrapSandbox, "has_gpu", lambda _: bool(nvidia.driver_libraries()))
