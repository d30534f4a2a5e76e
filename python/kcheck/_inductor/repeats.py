"""Recognises a call of a compiled graph that can only repeat launches already checked.

Telling launches apart one by one costs a CPU-bound model a sixth of its speed. But a graph without
data-dependent sizes or branches allocates the same buffers whenever its inputs are laid out alike.
"""

import ast
import contextlib
import functools
import operator
import re
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from kcheck._frameworks import TORCH
from kcheck._inductor.graphs import calls_replaced
from kcheck._inductor.wrapper import functions_of

if TYPE_CHECKING:
    from kcheck.torch import checking

# Sizes that come from data or from inputs' metadata, and operators that may run anything.
_VARIABLE = re.compile(r"\bu\d+\b|\.(item|size|stride)\(|torch\.ops\.(?!aten\.|inductor\.|prims\.)")


@functools.lru_cache(maxsize=256)
def is_straight(source: str) -> bool:
    """Whether a graph's generated module has no branch and no loop."""
    nodes = (node for function in functions_of(source) for node in ast.walk(function))
    return not any(isinstance(node, ast.If | ast.While | ast.For) for node in nodes)


def is_repeatable(source: str) -> bool:
    """Whether its launches depend on its inputs' layout alone."""
    texts = map(ast.unparse, functions_of(source))
    return is_straight(source) and not any(map(_VARIABLE.search, texts))


class Trace:
    """The launches of one call of a graph."""

    def __init__(self) -> None:
        self.guards: dict[Any, list[Any]] = {}
        """By launcher: the guarded launch that each of its launches was, or None."""
        self.is_reliable = True


class Plan:
    """How to repeat a trace."""

    def __init__(self, trace: Trace) -> None:
        seen = trace.guards.items()
        self.plain = {launcher for launcher, each in seen if not any(each)}
        self.guards = {launcher: each[0] for launcher, each in seen if len(set(each)) == 1}
        """Any other launcher's launches are told apart one by one."""
        self.guarded = sum(guarded is not None for _, each in seen for guarded in each)


class Progress(threading.local):
    """Of the graph that this thread is running."""

    trace: Trace | None = None
    plan: Plan | None = None
    """Set while the graph repeats a trace."""
    guarded = 0

    def is_settled(self, launcher: Any) -> bool:
        return self.plan is not None and launcher in self.plan.plain

    def note(self, launcher: Any, guarded: Any, is_refuted: bool) -> None:
        self.guarded += guarded is not None
        if self.trace:
            self.trace.guards.setdefault(launcher, []).append(guarded)
            self.trace.is_reliable &= not is_refuted


class Repeats:
    def __init__(
        self,
        session: "checking",
        before: Callable[[], None],
        prepare: Callable[[Any, Sequence[Any]], None],
    ) -> None:
        """`before` precedes each call of a graph, and `prepare` the first one with some layout."""
        self._session, self._before, self._prepare = session, before, prepare
        self.progress = Progress()
        torch = TORCH.find("torch")
        self._tensor, self._storage = torch.Tensor, torch.UntypedStorage
        self._plain = {torch.Tensor, torch.nn.Parameter}
        self._known: dict[int, dict[object, Plan | None] | None] = {}
        """By graph and layout."""

    def hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        yield calls_replaced(self._call)

    def abandon(self) -> None:
        """The running graph's launches are not those of an ordinary call."""
        self.progress.plan, self._session._audit.is_suspended = None, False
        if self.progress.trace:
            self.progress.trace.is_reliable = False

    def _call(self, run: Callable[..., Any], graph: Any, inputs: Sequence[Any]) -> Any:
        self._before()
        # Graphs with one cache key may have kernels of their own, and a graph cannot be hashed.
        if id(graph) not in self._known:
            self._known[id(graph)] = {} if is_repeatable(graph.source_code) else None
            weakref.finalize(graph, self._known.pop, id(graph))
        known, progress = self._known[id(graph)], self.progress
        if known is None or progress.plan is not None or (layout := self._layout(inputs)) is None:
            self.abandon()
            return run(graph, inputs)
        if plan := known.get(layout):
            return self._repeat(run, graph, inputs, plan)
        self.abandon()
        if layout not in known:
            known[layout] = None
            self._prepare(graph, inputs)
        outer, trace = progress.trace, Trace()
        progress.trace = trace
        try:
            outputs = run(graph, inputs)
        finally:
            progress.trace = outer
        if trace.guards and trace.is_reliable:
            known[layout] = Plan(trace)
        return outputs

    def _repeat(self, run: Callable[..., Any], graph: Any, inputs: Any, plan: Plan) -> Any:
        progress, audit = self.progress, self._session._audit
        audit.saw()
        expected = progress.guarded + plan.guarded
        progress.plan, audit.is_suspended = plan, True
        try:
            outputs = run(graph, inputs)
            if progress.plan is plan and progress.guarded < expected:
                reason = "a kernel that needs checks was launched in a way that kcheck does not see"
                self._session._skip(f"graph {graph.cache_key}", reason)
            return outputs
        finally:
            progress.plan, audit.is_suspended = None, False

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
