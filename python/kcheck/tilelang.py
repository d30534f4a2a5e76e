"""Checks the CUDA kernels that TileLang generates. No GPU is needed."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from kcheck._build import NVCC_MACROS, BuildSession, arch_of
from kcheck._hooks import Framework
from kcheck._launch import Launch, Range, Values
from kcheck._tir import Code, functions_of

__all__ = ["checking", "launches"]

_TILELANG = Framework("tilelang", "tilelang", tried="0.1.16")


class checking(BuildSession):
    """Checks every CUDA kernel that TileLang lowers inside the `with` block.

    TileLang's kernel cache is off meanwhile, since a cached kernel is not lowered again.
    """

    _framework = _TILELANG

    def _hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        replacing = _TILELANG.replacing
        yield replacing("tilelang.transform", "MakePackedAPI", self._watching)
        yield replacing("tilelang.engine.lower", "_lower_with_context_impl", self._lowering)
        yield replacing("tilelang.env", "env.is_cache_enabled", lambda _: lambda: False)

    def _lowering(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def lower(*args: Any, **kwargs: Any) -> Any:
            self._lowered.module = None
            artifact = original(*args, **kwargs)
            with _TILELANG.reading("a compiled artifact"):
                target, source = artifact.target, str(artifact.kernel_source)
                if target.kind.name != "cuda" or "cutedsl" in target.keys:
                    self._note(f"not checked: kernels for the target {target}")
                    return artifact
                arch = arch_of(target)
                code = Code(source, functions_of(artifact.device_mod), arch, _flags(arch))
            self._generated(code)
            return artifact

        return lower


def _flags(arch: str) -> list[str]:
    env = _TILELANG.find("tilelang.env", "env")
    flags = ["-std=c++20", *NVCC_MACROS]
    for folder in (env.TILELANG_TEMPLATE_PATH, env.CUTLASS_INCLUDE_DIR):
        flags += ["-isystem", str(folder)]
    config = _TILELANG.find("tvm.ir.transform", "PassContext").current().config
    stated = config.get("tl.device_compile_flags", None) or ()
    words = " ".join([stated] if isinstance(stated, str) else map(str, stated)).split()
    return flags + [word for word in words if word.startswith(("-D", "-U", "-I")) and word[2:]]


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
