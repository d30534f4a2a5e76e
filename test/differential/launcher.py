"""usage: launcher.py FOLDER SEED...

Launches built cases through the driver, and prints each seed with the driver's status. Ends at the
first error that the context does not survive.
"""

import ctypes
import signal
import sys
from pathlib import Path

from toolchain import generate
from toolchain.case import Buffer, Case, size_of

SECONDS_FOR_A_CASE = 30


class Driver:
    def __init__(self) -> None:
        self._library = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self._call("cuInit", 0)
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self._call("cuCtxSetCurrent", context)

    def run(self, case: Case, image: Path) -> int:
        module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
        self._call("cuModuleLoad", ctypes.byref(module), bytes(image))
        self._call("cuModuleGetFunction", ctypes.byref(kernel), module, case.name.encode())
        allocations, arguments = [], []
        for value in case.used().values():
            data = value.bytes()
            if isinstance(value, Buffer):
                allocations.append(self._upload(data))
                address = allocations[-1].value + value.offset * size_of(value.type)
                data = address.to_bytes(8, sys.byteorder)
            arguments.append(data)
        pointers = (ctypes.c_char_p * len(arguments))(*arguments)
        shape = (1, 1, 1, case.threads, 1, 1, case.dynamic_bytes)
        status = self._library.cuLaunchKernel(kernel, *shape, None, pointers, None)
        status = status or self._library.cuCtxSynchronize()
        for allocation in allocations:
            self._library.cuMemFree_v2(allocation)
        self._library.cuModuleUnload(module)
        return status

    def is_usable(self) -> bool:
        return self._library.cuCtxSynchronize() == 0

    def _upload(self, data: bytes) -> ctypes.c_uint64:
        address, size = ctypes.c_uint64(), ctypes.c_size_t(len(data))
        self._call("cuMemAlloc_v2", ctypes.byref(address), size)
        self._call("cuMemcpyHtoD_v2", address, data, size)
        return address

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, name)(*arguments):
            sys.exit(f"{name} failed with error {status}")


def main(folder: str, *seeds: str) -> None:
    driver = Driver()
    for case in map(generate, map(int, seeds)):
        signal.alarm(SECONDS_FOR_A_CASE)
        print(case.seed, driver.run(case, Path(folder, f"{case.name}.fatbin")), flush=True)
        if not driver.is_usable():
            break


if __name__ == "__main__":
    main(*sys.argv[1:])
