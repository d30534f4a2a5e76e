"""Learns of the faults of guarded kernels without waiting for the GPU.

replay/gpu/FaultRecords.h has the layouts of the signal and of a fault table.
"""

import contextlib
import ctypes
import functools
import threading
from collections.abc import Iterator
from typing import Any

from kcheck._gpu.driver import Driver, DriverError, Module

_FIRST_LAUNCH, _WATCHERS = 0, 1
_LAUNCH_IN_TABLE = slice(8, 16)


class Watch:
    def __init__(self) -> None:
        self.signal: Any = (ctypes.c_uint64 * 2)()
        """Its first word is not zero once a kernel has met a fault."""
        self.modules: dict[object, Module] = {}
        self._launches: list[Any] = [None]
        self._lock = threading.RLock()

    @functools.cached_property
    def driver(self) -> Driver:
        return Driver()

    @functools.cached_property
    def _address(self) -> int:
        mapped = self.driver.host_words(2)
        mapped[:] = self.signal[:]
        self.signal = mapped
        return ctypes.addressof(mapped)

    def enrol(self, launch: Any) -> tuple[int, int]:
        """The last two arguments of a guarded kernel. They make `take` name this launch."""
        with self._lock:
            self._launches.append(launch)
            return self._address, len(self._launches) - 1

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """At other times a fault stops the kernel with an error, as it would without checks."""
        with self._lock:
            self.signal[_WATCHERS] += 1
        try:
            yield
        finally:
            with self._lock:
                self.signal[_WATCHERS] -= 1

    def wait(self) -> None:
        # If the context is lost, the program's own next call says so.
        with contextlib.suppress(DriverError):
            for context in {module.context for module in [*self.modules.values()]}:
                self.driver.synchronize(context)

    def take(self) -> list[tuple[Any, bytes]]:
        """The launches that met a fault, the first one first, with their fault tables."""
        with self._lock:
            if not (first := self.signal[_FIRST_LAUNCH]):
                return []
            self.wait()
            self.signal[_FIRST_LAUNCH] = 0
            tables = {first: b""}
            with contextlib.suppress(DriverError):
                for table in map(self.driver.take_table, [*self.modules.values()]):
                    if number := int.from_bytes(table[_LAUNCH_IN_TABLE], "little"):
                        tables[number] = table
            return [(self._launches[number], table) for number, table in tables.items()]


@functools.cache
def shared_watch() -> Watch:
    """One serves the process: a CUDA graph may outlive the session that captured it."""
    return Watch()
