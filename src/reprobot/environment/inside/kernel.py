"""Has NVIDIA's driver compile a kernel, runs it on the first GPU, and checks its result. It needs no framework."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

PTX = b"""
.version 6.3
.target sm_50
.address_size 64
.visible .entry answer(.param .u64 target) {
    .reg .b64 %address;
    .reg .b32 %value;
    ld.param.u64 %address, [target];
    cvta.to.global.u64 %address, %address;
    mov.b32 %value, 42;
    st.global.b32 [%address], %value;
    ret;
}
"""


def main() -> None:
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        code = getattr(driver, name)(*arguments)
        if code:
            raise OSError(f"{name} gives CUDA error {code}")

    device, context, module, kernel = c_int(), c_void_p(), c_void_p(), c_void_p()
    target, result = c_uint64(), c_int()
    call("cuInit", 0)
    call("cuDeviceGet", byref(device), 0)
    call("cuDevicePrimaryCtxRetain", byref(context), device)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", byref(module), PTX)
    call("cuModuleGetFunction", byref(kernel), module, b"answer")
    call("cuMemAlloc_v2", byref(target), c_size_t(4))
    call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, (c_void_p * 1)(ctypes.addressof(target)), None)
    call("cuMemcpyDtoH_v2", byref(result), target, c_size_t(4))
    if result.value != 42:
        raise OSError("the kernel ran, and gave a wrong result")


if __name__ == "__main__":
    main()
