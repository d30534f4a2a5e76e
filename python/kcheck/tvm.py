"""Checks the CUDA kernels that Apache TVM generates. No GPU is needed."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from kcheck._build import NVCC_MACROS, BuildSession, arch_of
from kcheck._hooks import Framework
from kcheck._launch import Launch, Range, Values
from kcheck._tir import Code, functions_of

__all__ = ["checking", "launches"]

_TVM = Framework("tvm", "apache-tvm", tried="0.27")


class checking(BuildSession):
    """Checks every CUDA kernel that `tvm.compile` generates inside the `with` block.

    `dims`, `assume` and `values` speak of symbolic sizes and buffers by their names in the IR.
    """

    _framework = _TVM

    def _hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        yield _TVM.replacing("tvm.tirx.transform", "MakePackedAPI", self._watching)
        yield _TVM.replacing("tvm.tirx.build", "codegen_build", self._codegen, ["mod", "target"])

    def _codegen(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def codegen_build(mod: Any, target: Any) -> Any:
            built = original(mod, target)
            with _TVM.reading("a built module"):
                kind = str(target.kind.name)
                if kind != "cuda":
                    if kind not in ("llvm", "c", "cuda_host"):
                        self._note(f"not checked: kernels for the target {kind}")
                    return built
                arch = arch_of(target)
                code = Code(str(built.inspect_source()), functions_of(mod), arch, list(NVCC_MACROS))
            self._generated(code)
            return built

        return codegen_build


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
