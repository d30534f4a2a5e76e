"""Recognises a call of a compiled graph that can only repeat launches already checked.

Telling launches apart one by one costs a CPU-bound model a sixth of its speed. But a graph without
data-dependent sizes or branches allocates the same buffers whenever its inputs are laid out alike.
"""

import ast
import functools
import operator
import re
import threading
from collections.abc import Callable, Sequence
from typing import Any

# Sizes that come from data or from inputs' metadata, and operators that may run anything.
_VARIABLE = re.compile(r"\bu\d+\b|\.(item|size|stride)\(|torch\.ops\.(?!aten\.|inductor\.|prims\.)")
_NOT_THE_GRAPH = ("benchmark_", "get_args", "recursively_apply_fns")


def is_repeatable(source: str) -> bool:
    """Whether the launches of a graph's generated module depend on its inputs' layout alone."""
    for function in ast.walk(ast.parse(source)):
        if isinstance(function, ast.FunctionDef) and not function.name.startswith(_NOT_THE_GRAPH):
            if any(isinstance(node, ast.If | ast.While | ast.For) for node in ast.walk(function)):
                return False
            if _VARIABLE.search(ast.unparse(function)):
                return False
    return True


@functools.lru_cache(maxsize=256)
def has_dynamic_sizes(source: str) -> bool:
    return re.search(r"^ +[su]\d+ = ", source, re.MULTILINE) is not None


class Progress(threading.local):
    """Of the graph that this thread is running."""

    is_repeat = False
    launches = 0
    doubts = 0
    """Launches whose verdict may differ next time."""


class Repeats:
    def __init__(self, torch: Any, before: Callable[[str], None]) -> None:
        """`before` is given the source of each graph that is not skipped."""
        self._before = before
        self.progress = Progress()
        self._tensor, self._storage = torch.Tensor, torch.UntypedStorage
        self._plain = {torch.Tensor, torch.nn.Parameter}
        self._layouts: dict[str, set[object] | None] = {}

    def call(self, run: Callable[..., Any], graph: Any, inputs: Sequence[Any]) -> Any:
        if graph.cache_key not in self._layouts:
            self._layouts[graph.cache_key] = set() if is_repeatable(graph.source_code) else None
        known, progress = self._layouts[graph.cache_key], self.progress
        layout = None if known is None else self._layout(inputs)
        if progress.is_repeat:
            return run(graph, inputs)
        if known and layout in known:
            progress.is_repeat = True
            try:
                return run(graph, inputs)
            finally:
                progress.is_repeat = False
        self._before(graph.source_code)
        launches, doubts = progress.launches, progress.doubts
        outputs = run(graph, inputs)
        is_settled = progress.launches > launches and progress.doubts == doubts
        if is_settled and known is not None and layout is not None:
            known.add(layout)
        return outputs

    def _layout(self, inputs: Sequence[Any]) -> object:
        """Shapes and strides are left out: the graph's guards fix them, given its integers."""
        tensor, tensors, integers = self._tensor, inputs, []
        if not self._plain.issuperset(map(type, inputs)):
            tensors = [value for value in inputs if isinstance(value, tensor)]
            integers = [value for value in inputs if type(value) is int]
        try:
            storages = list(map(tensor.untyped_storage, tensors))
            addresses = list(map(self._storage.data_ptr, storages))
        except RuntimeError:
            return None
        is_apart = len(set(addresses)) == len(addresses)
        is_aligned = functools.reduce(operator.or_, addresses, 0) % 16 == 0
        return (
            tuple(integers),
            tuple(map(self._storage.nbytes, storages)),
            tuple(map(tensor.storage_offset, tensors)),
            is_apart or tuple(map({a: i for i, a in enumerate(addresses)}.get, addresses)),
            is_aligned or tuple(address % 16 for address in addresses),
        )
