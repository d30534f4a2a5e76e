"""The calls to the CUDA driver that guarded kernels need."""

import contextlib
import ctypes
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any

from kcheck._errors import KcheckError

_RELAXED_CAPTURE = 2
_PORTABLE_AND_MAPPED = 3
_MOST_DYNAMIC_SHARED_BYTES = 8
_FAULT_TABLE = b"kcheck_faults"


class DriverError(KcheckError):
    pass


@dataclass(frozen=True)
class Module:
    context: int
    function: int
    table: int
    table_bytes: int


class Driver:
    def __init__(self) -> None:
        self._library = ctypes.CDLL("libcuda.so.1")
        self._launch = self._library.cuLaunchKernel
        self._launch.argtypes = [c_void_p, *[c_uint] * 7, c_void_p, c_void_p, c_void_p]

    def _check(self, status: int, name: str) -> None:
        if status:
            text = c_char_p()
            self._library.cuGetErrorName(status, byref(text))
            raise DriverError(f"{name} failed with {(text.value or b'an unknown error').decode()}")

    def _call(self, name: str, *args: Any) -> None:
        self._check(getattr(self._library, name)(*args), name)

    def _get(self, kind: Any, name: str, *args: Any) -> Any:
        result = kind()
        self._call(name, byref(result), *args)
        return result.value

    def version(self) -> int:
        return self._get(c_int, "cuDriverGetVersion")

    def context(self, ordinal: int) -> int:
        """The thread's own, which autograd's threads may not have yet."""
        if context := self._get(c_void_p, "cuCtxGetCurrent"):
            return context
        device = self._get(c_int, "cuDeviceGet", ordinal)
        context = self._get(c_void_p, "cuDevicePrimaryCtxRetain", device)
        self._call("cuCtxSetCurrent", c_void_p(context))
        return context

    @contextlib.contextmanager
    def _beside_a_capture(self) -> Iterator[None]:
        mode = c_int(_RELAXED_CAPTURE)
        self._call("cuThreadExchangeStreamCaptureMode", byref(mode))
        try:
            yield
        finally:
            self._call("cuThreadExchangeStreamCaptureMode", byref(mode))

    @contextlib.contextmanager
    def within(self, context: int) -> Iterator[None]:
        self._call("cuCtxPushCurrent_v2", c_void_p(context))
        try:
            yield
        finally:
            self._get(c_void_p, "cuCtxPopCurrent_v2")

    def host_words(self, count: int) -> Any:
        """Memory that all devices can write and the host can read without waiting."""
        with self._beside_a_capture():
            address = self._get(
                c_void_p, "cuMemHostAlloc", c_size_t(8 * count), _PORTABLE_AND_MAPPED
            )
        return (c_uint64 * count).from_address(address)

    def load(self, context: int, ptx: str, entry: str, shared_bytes: int) -> Module:
        """It is never unloaded, since a CUDA graph may hold it."""
        table_bytes = c_size_t()
        with self.within(context), self._beside_a_capture():
            module = c_void_p(self._get(c_void_p, "cuModuleLoadData", ptx.encode()))
            function = self._get(c_void_p, "cuModuleGetFunction", module, entry.encode())
            self._call(
                "cuFuncSetAttribute", c_void_p(function), _MOST_DYNAMIC_SHARED_BYTES, shared_bytes
            )
            table = self._get(
                c_uint64, "cuModuleGetGlobal_v2", byref(table_bytes), module, _FAULT_TABLE
            )
        return Module(context, function, table, table_bytes.value)

    def launch(self, module: Module, sizes: tuple[int, ...], stream: int, packed: bytes) -> None:
        """`sizes` are those of the grid, the block and the shared memory."""
        size = c_size_t(len(packed))
        start = ctypes.cast(c_char_p(packed), c_void_p)
        extra = (c_void_p * 5)(1, start, 2, ctypes.addressof(size))
        self._check(self._launch(module.function, *sizes, stream, None, extra), "cuLaunchKernel")

    def synchronize(self, context: int) -> None:
        with self.within(context):
            self._call("cuCtxSynchronize")

    def take_table(self, module: Module) -> bytes:
        """Reads and clears it, while the device is idle."""
        table, size = c_uint64(module.table), c_size_t(module.table_bytes)
        copy = ctypes.create_string_buffer(module.table_bytes)
        with self.within(module.context):
            self._call("cuMemcpyDtoH_v2", copy, table, size)
            if any(copy.raw):
                self._call("cuMemsetD8_v2", table, 0, size)
                self._call("cuCtxSynchronize")
        return copy.raw
