"""Triton with no GPU: it compiles as far as LLVM IR, and a launch is handed to a callback."""

import collections
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from kcheck import _triton
from kcheck._errors import KcheckError
from kcheck._frameworks import TRITON
from kcheck._hooks import attribute_set
from kcheck._no_gpu import autotuning
from kcheck._no_gpu.gpus import Gpu
from kcheck._no_gpu.memory import DEVICE
from kcheck._no_gpu.swaps import Hook, constant, shadowing, standing_in
from kcheck._no_gpu.writes import Writes, writes_of

_DRIVERS = TRITON.find("triton.runtime", "driver")
_COMPILER = "triton.backends.nvidia.compiler"
_REGISTERS = 64
"""Only ptxas knows. With this many, any block fits and Inductor adds its smaller reductions."""


class Launcher:
    """Of one compiled kernel."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self._ir, self._parameters = "", len(source.signature)

    def bind(self, compiled: Any) -> None:
        with TRITON.reading("a compiled kernel"):
            self._ir = compiled.asm.get("llir", "")
            self._kernel = _triton.compiled_kernel(compiled)

    @property
    def kernel(self) -> _triton.Kernel:
        return _triton.with_ir(self._kernel, self._ir)

    @functools.cached_property
    def writes(self) -> Writes:
        return writes_of(self._ir)

    @torch.compiler.disable
    def __call__(self, x: int, y: int, z: int, *rest: Any) -> None:
        driver = _DRIVERS._active
        if not isinstance(driver, Driver):
            raise KcheckError(f"{self.kernel.name} was compiled without a GPU, and cannot run")
        # The stream, the function, two kinds of metadata and two hooks come first.
        args = rest[6:]
        if len(args) != self._parameters:
            raise TypeError(
                f"{self.kernel.name} takes {self._parameters} arguments: {len(args)} given"
            )
        driver.on_launch(self, (x, y, z), args)


class _Utilities:
    def __init__(self, gpu: Gpu) -> None:
        self._properties = gpu.properties()

    def get_device_properties(self, device: int) -> dict[str, int]:
        known = self._properties
        return {
            "max_shared_mem": known.shared_memory_per_block_optin,
            "max_num_regs": known.regs_per_multiprocessor,
            "multiprocessor_count": known.multi_processor_count,
            "max_threads_per_sm": known.max_threads_per_multi_processor,
            "warpSize": known.warp_size,
            "sm_clock_rate": known.clock_rate,
            "mem_clock_rate": known.memory_clock_rate,
            "mem_bus_width": known.memory_bus_width,
        }

    def load_binary(self, *binary: Any) -> tuple[Any, ...]:
        """With no module, the kernel has nothing to unload once this driver is gone."""
        return None, 0, _REGISTERS, 0, self._properties.max_threads_per_block

    unload_module = set_printf_fifo_size = constant(None)


class Driver(TRITON.find("triton.backends.nvidia.driver", "CudaDriver")):  # type: ignore[misc]
    launcher_cls = Launcher
    get_current_device = get_current_stream = constant(0)
    set_current_device = constant(None)
    get_active_torch_device = constant(DEVICE)
    get_benchmarker = constant(autotuning.run_once)

    def __init__(
        self, gpu: Gpu, on_launch: Callable[[Launcher, Sequence[int], Sequence[Any]], None]
    ) -> None:
        self.utils, self.on_launch = _Utilities(gpu), on_launch
        self.get_device_capability = constant(divmod(gpu.capability, 10))
        self._kernel_caches: dict[int, tuple[Any, Any]] = {}

    def hooks(self) -> Iterator[Hook]:
        yield attribute_set(_DRIVERS, "_active", self)
        yield attribute_set(_DRIVERS, "_default", self)
        yield from _compiling_to_llvm_ir()
        yield from autotuning.hooks()
        compiled = TRITON.find("triton.compiler", "CompiledKernel")
        yield attribute_set(compiled, "_init_handles", _binding(compiled._init_handles))
        function = TRITON.find("triton.runtime.jit", "JITFunction")
        yield attribute_set(function, "device_caches", shadowing("device_caches", self._kernels_of))
        real = "triton.backends.nvidia.driver"
        yield standing_in(TRITON, real, "CudaLauncher.__call__", _refuse_real_launch)

    def _kernels_of(self, function: Any) -> Any:
        """Apart from those for a real GPU, or for another architecture."""
        if id(function) not in self._kernel_caches:
            caches: Any = collections.defaultdict(function.create_binder)
            self._kernel_caches[id(function)] = function, caches
        return self._kernel_caches[id(function)][1]


def _refuse_real_launch(*call: Any) -> None:
    raise KcheckError("a kernel that was loaded on a real GPU is launched in a block without one")


def _binding(original: Callable[[Any], None]) -> Callable[[Any], None]:
    """Triton does not tell a launcher which kernel it is for."""

    def load(compiled: Any) -> None:
        if not isinstance(compiled._run, Launcher):
            original(compiled)
            if isinstance(compiled._run, Launcher):
                compiled._run.bind(compiled)

    return load


def _compiling_to_llvm_ir() -> Iterator[Hook]:
    backend = TRITON.find(_COMPILER, "CUDABackend")
    real_hash = backend.hash

    def name_only(backend: Any, ir: str, metadata: dict[str, Any], *options: Any) -> str:
        (metadata["name"],) = re.findall(r'^define [^@]*ptx_kernel [^@]*@"?([^"(]+)', ir, re.M)
        return ""

    # Every key of Triton's cache has this hash in it, so no real run finds these kernels.
    yield attribute_set(backend, "hash", lambda self: f"{real_hash(self)}-kcheck-no-binary")
    yield standing_in(TRITON, _COMPILER, "CUDABackend.make_ptx", name_only)
    yield standing_in(TRITON, _COMPILER, "CUDABackend.make_cubin", constant(b"none"))
