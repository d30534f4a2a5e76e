"""Tells `kcheck run` the exact size of each array that CuPy's pool hands out.

The driver sees only the pool's rounded blocks, in which a small overrun hides. Python imports this
file at start-up because `kcheck run` puts its folder on PYTHONPATH.
"""

from __future__ import annotations

import ctypes
import importlib.machinery
import importlib.util
import os
import sys
import threading
from collections.abc import Sequence
from types import ModuleType
from typing import Any


def watch_pool(cupy: ModuleType) -> None:
    process = ctypes.CDLL(None)
    if not hasattr(process, "kcheck_pool_allocated"):
        return
    allocated, freed = process.kcheck_pool_allocated, process.kcheck_pool_freed
    allocated.argtypes = [ctypes.c_uint64, ctypes.c_uint64]
    freed.argtypes = [ctypes.c_uint64]
    base: Any = cupy.cuda.MemoryHook

    class Sizes(base):  # type: ignore[misc]
        name = "kcheck"

        def malloc_postprocess(self, *, mem_ptr: int, size: int, **_: int) -> None:
            allocated(mem_ptr, size)

        def free_preprocess(self, *, mem_ptr: int, **_: int) -> None:
            freed(mem_ptr)

    Sizes().__enter__()

    # A hook belongs to one thread, so each new thread needs its own.
    threads: Any = threading.Thread
    start = threads._bootstrap_inner

    def start_watched(thread: threading.Thread) -> None:
        with Sizes():
            start(thread)

    threads._bootstrap_inner = start_watched


class AfterCupyImport:
    """An import hook that leaves the finding and loading to the others."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != "cupy":
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is None or not isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            return spec
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_watch(module: ModuleType) -> None:
            execute(module)
            try:
                watch_pool(module)
            except AttributeError as error:
                print(f"kcheck: warning: CuPy's sizes are not known: {error}", file=sys.stderr)

        loader.exec_module = execute_and_watch
        return spec


def run_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    rest = [folder for folder in sys.path if folder != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", rest)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


sys.meta_path.insert(0, AfterCupyImport())
run_hidden_sitecustomize()
