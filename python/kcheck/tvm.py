"""Checks the CUDA kernels that Apache TVM generates. No GPU is needed."""

import contextlib
import dataclasses
import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from kcheck._build import NVCC, NVRTC, BuildSession
from kcheck._hooks import Framework
from kcheck._launch import Launch, Range, Values
from kcheck._relax import call_sites
from kcheck._session import Record
from kcheck._tir import Code, functions_of

__all__ = ["checking", "launches"]

_TVM = Framework("tvm", "apache-tvm", tried="0.27")


class checking(BuildSession):
    """Checks every CUDA kernel that `tvm.compile` generates inside the `with` block.

    `dims`, `assume` and `values` speak of symbolic sizes and buffers by their names in the IR.
    """

    _framework = _TVM

    def _hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        replacing, watching = _TVM.replacing, self._watching
        yield replacing("tvm.relax", "build", self._building_relax)
        yield replacing("tvm.relax.transform", "CallTIRRewrite", watching(self._keep_call_sites))
        yield replacing("tvm.tirx.transform", "MakePackedAPI", watching(self._keep_lowered))
        yield replacing("tvm.tirx.build", "codegen_build", self._codegen, ["mod", "target"])

    def _building_relax(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def build(*args: Any, **kwargs: Any) -> Any:
            compilation = self._compilation
            compilation.builds_relax = True
            try:
                return original(*args, **kwargs)
            finally:
                compilation.builds_relax, compilation.call_sites = False, {}

        return build

    def _keep_call_sites(self, module: Any) -> None:
        """Of a module that is rewritten outside a build, nobody knows which build it goes to."""
        if self._compilation.builds_relax:
            with _TVM.reading("a Relax module"):
                self._compilation.call_sites = call_sites(_TVM, module)

    def _codegen(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def codegen_build(mod: Any, target: Any) -> Any:
            built = original(mod, target)
            with _TVM.reading("a built module"):
                kind = str(target.kind.name)
                if kind in ("llvm", "c", "cuda_host"):
                    self._finish_build()
                    return built
                if kind != "cuda":
                    self._note(f"not checked: kernels for the target {kind}")
                    return built
                source, arch = str(built.inspect_source()), str(target.attrs["arch"])
                code = Code(
                    source, functions_of(mod), arch, self._flags(), launches_one_for_none=True
                )
            self._generated(code)
            return built

        return codegen_build

    def _finish_build(self) -> None:
        """The host's code comes last. A function that got no kernel is all host code."""
        modules, self._compilation.modules = self._compilation.modules, []
        for module in modules[-1:]:
            self._receive(self._launches_in(module, Code("", {}, None)))

    def _flags(self) -> list[str]:
        """As tvm.support.nvcc compiles."""
        nvcc = _TVM.find("tvm.support.nvcc")
        compiler = _TVM.find("tvm", "get_global_func")("tvm_callback_cuda_compile")
        if not compiler.same_as(nvcc.tvm_callback_cuda_compile):
            self._note("assumed: your tvm_callback_cuda_compile passes the flags that TVM's does")
        is_nvrtc = os.environ.get("TVM_CUDA_COMPILE_MODE", "nvrtc").lower() == "nvrtc"
        flags = self._compiler_flags(is_nvrtc, nvcc.get_cuda_version)
        if is_nvrtc:
            extra = shlex.split(os.environ.get("TVM_CUDA_NVRTC_EXTRA_OPTS", ""))
            return [*flags, "--use_fast_math", *extra]
        fast = [] if os.environ.get("TVM_CUDA_NVCC_NO_FAST_MATH") else ["--use_fast_math"]
        return [*flags, "--expt-relaxed-constexpr", *fast]

    def _decide(self, launch: Launch, *args: Any, **options: Any) -> Record:
        """TVM's opening for NVRTC declares names in `std`, which clash with those that the
        Toolkit's larger headers bring here. Its opening for nvcc gives the same names."""
        record = super()._decide(launch, *args, **options)
        asks_once = len(re.findall(r"#\s*(?:el)?if.*__CUDACC_RTC__", str(launch.source))) == 1
        if record.status == "unchecked" and NVRTC in launch.flags and asks_once:
            flags = [NVCC if flag == NVRTC else flag for flag in launch.flags]
            return super()._decide(dataclasses.replace(launch, flags=flags), *args, **options)
        return record


def launches(
    module: Any,
    target: Any = "sm_80",
    *,
    dims: Mapping[str, Range] | None = None,
    assume: Sequence[str] = (),
    values: Mapping[str, Values] | None = None,
) -> list[Launch]:
    """Compiles a PrimFunc or an IRModule for a CUDA target or architecture; checks nothing."""
    if isinstance(target, str) and target.startswith("sm_"):
        limits = {"max_threads_per_block": 1024, "max_shared_memory_per_block": 49152}
        target = {"kind": "cuda", "arch": target, **limits}
    target = _TVM.find("tvm.target", "Target")(target)
    session = checking(dims=dims, assume=assume, values=values)
    return session._collect(lambda: _TVM.find("tvm", "compile")(module, target))
