"""Launches that Inductor makes only to time them. A fault there discards the candidate."""

import contextlib
import math
import threading
from collections.abc import Callable, Iterator
from typing import Any

from kcheck._frameworks import TORCH


class Candidates(threading.local):
    _is_timing = False
    _is_refuted = False

    def __init__(self) -> None:
        self._state = TORCH.find("torch._inductor.virtualized", "V")
        self._lowering = TORCH.find("torch._inductor.graph", "GraphLowering")

    @property
    def active(self) -> bool:
        """While a graph is being compiled, kernels run on made-up data."""
        return self._is_timing or isinstance(self._state.graph, self._lowering)

    def discard(self) -> None:
        self._is_refuted = True

    def hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        for module, path in (
            ("runtime.triton_heuristics", "CachingAutotuner.bench"),
            ("autotune_process", "BenchmarkRequest.benchmark"),
        ):
            yield TORCH.replacing(f"torch._inductor.{module}", path, self._timing_hook)

    def _timing_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def benchmark(*args: Any, **options: Any) -> Any:
            was_timing, self._is_timing, self._is_refuted = self._is_timing, True, False
            try:
                milliseconds = original(*args, **options)
            finally:
                self._is_timing = was_timing
            return math.inf if self._is_refuted else milliseconds

        return benchmark
