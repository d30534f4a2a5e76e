"""Checks the CUDA kernels that TileLang generates. No GPU is needed."""

import contextlib
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from kcheck._build import BuildSession
from kcheck._empty_grids import doubt_if_empty
from kcheck._hooks import Framework
from kcheck._launch import Launch, Range, Values
from kcheck._session import Record
from kcheck._tir import Code, HostLaunch, functions_of

__all__ = ["checking", "launches"]

_TILELANG = Framework("tilelang", "tilelang", tried="0.1.16")
_NVCC = "tilelang.contrib.nvcc"


class checking(BuildSession):
    """Checks every CUDA kernel that TileLang lowers inside the `with` block.

    TileLang's kernel cache is off meanwhile, since a cached kernel is not lowered again.
    """

    _framework = _TILELANG

    def _hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        replacing = _TILELANG.replacing
        yield replacing("tilelang.transform", "MakePackedAPI", self._watching(self._keep_lowered))
        # Every path generates code here, also the autotuner's for a group of configurations.
        codegen = "BackendContext.codegen_device"
        yield replacing("tilelang.backend.module", codegen, self._codegen, ["self", "mod"])
        yield replacing("tilelang.env", "env.is_cache_enabled", lambda _: lambda: False)

    def _codegen(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def codegen_device(context: Any, mod: Any, **options: Any) -> Any:
            try:
                built = original(context, mod, **options)
                with _TILELANG.reading("a built module"):
                    target = context.target
                    if target.kind.name != "cuda" or "cutedsl" in target.keys:
                        self._note(f"not checked: kernels for the target {target}")
                        return built
                    arch, _ = _TILELANG.find(_NVCC, "get_target_arch_and_code")(target)
                    flags = self._flags(context.execution_backend.name)
                    code = Code(str(built.inspect_source()), functions_of(mod), f"sm_{arch}", flags)
                self._generated(code)
                return built
            finally:
                self._compilation.modules.clear()

        return codegen_device

    def _judge(self, found: HostLaunch) -> Record:
        """TileLang's runtime fails on an empty grid."""
        record = super()._judge(found)
        hint = "if that never happens, say so with dims= or assume="
        doubt_if_empty(record, self._worker, hint)
        return record

    def _flags(self, backend: str) -> list[str]:
        """As TileLang compiles for this execution backend."""
        config = _TILELANG.find("tvm.ir.transform", "PassContext").current().config
        compiler = config.get("tl.cuda_compiler", "nvcc") if backend == "tvm_ffi" else backend
        nvcc_version = _TILELANG.find(_NVCC, "get_nvcc_version")
        flags = ["-std=c++20", *self._compiler_flags(compiler == "nvrtc", nvcc_version)]
        env = _TILELANG.find("tilelang.env", "env")
        for folder in (env.TILELANG_TEMPLATE_PATH, env.CUTLASS_INCLUDE_DIR):
            flags += ["-isystem", str(folder)]
        stated = config.get("tl.device_compile_flags", None) or ()
        flags += shlex.split(" ".join([stated] if isinstance(stated, str) else map(str, stated)))
        if config.get("tl.enable_fast_math", False) and backend != "nvrtc":
            flags.append("--use_fast_math")
        return flags


def launches(
    function: Any,
    target: Any = "sm_80",
    *,
    dims: Mapping[str, Range] | None = None,
    assume: Sequence[str] = (),
    values: Mapping[str, Values] | None = None,
) -> list[Launch]:
    """Lowers a `T.prim_func` for a CUDA target or architecture; checks nothing."""
    lower = _TILELANG.find("tilelang", "lower")
    if isinstance(target, str) and target.startswith("sm_"):
        target = {"kind": "cuda", "arch": target}
    target = _TILELANG.find("tvm.target", "Target")(target)
    session = checking(dims=dims, assume=assume, values=values)
    with target:
        return session._collect(lambda: lower(function, target=target))
