"""Recognises a call of a compiled graph that can only repeat launches already checked.

Telling launches apart one by one costs a CPU-bound model a sixth of its speed. But a graph without
data-dependent sizes or branches allocates the same buffers whenever its inputs are laid out alike.
"""

import ast
import contextlib
import functools
import re
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from kcheck._frameworks import TORCH
from kcheck._hooks import HookProperty, unhooked
from kcheck._inductor.graphs import AUTOTUNER_RUN, GRAPH_CALL
from kcheck._inductor.wrapper import functions_of
from kcheck._tensors import Span, overlapping_starts

if TYPE_CHECKING:
    from kcheck.torch import checking

# Sizes that come from data or from inputs' metadata, and operators that may run anything.
_VARIABLE = re.compile(r"\bu\d+\b|\.(item|size|stride)\(|torch\.ops\.(?!aten\.|inductor\.|prims\.)")
_UNGUARDED = "a kernel that needs checks was launched in a way that kcheck does not see"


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
        self.repeaters: dict[object, Callable[[Sequence[Any], int], None]] = {}
        """For those of the guards that a static launcher starts, by launcher and device."""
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
        self._tensor = TORCH.find("torch", "Tensor")
        self._known: dict[int, dict[object, Plan | None] | None] = {}
        """By graph and layout."""

    def hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        """They go on top of the session's others, which a repeated call leaves out."""
        yield TORCH.replacing(*GRAPH_CALL, self._graph_hook)
        yield TORCH.replacing(*AUTOTUNER_RUN, self._run_hook)

    def abandon(self) -> None:
        """The running graph's launches are not those of an ordinary call."""
        self.progress.plan = None
        if self.progress.trace:
            self.progress.trace.is_reliable = False

    def _run_hook(self, watched: Any) -> property:
        progress, plain = self.progress, unhooked(watched)
        profiler = TORCH.find("torch.autograd.profiler")

        def get(tuner: Any) -> Any:
            if not progress.plan:
                return watched.__get__(tuner)
            # Later releases skip the preamble of `run` by themselves. Here it pays for the guards.
            if not profiler._is_profiler_enabled and "_cached_launcher" not in vars(tuner):
                match tuner.launchers:
                    case [launcher] if getattr(launcher, "_is_static", False):
                        return launcher
            return plain.__get__(tuner)

        return HookProperty(get)

    def _graph_hook(self, watched: Callable[..., Any]) -> Callable[..., Any]:
        progress, plain, running = self.progress, unhooked(watched), self._session._running

        def call(graph: Any, inputs: Sequence[Any]) -> Any:
            self._before()
            known = self._known.get(id(graph))
            if not known or progress.plan or not (plan := known.get(self._layout(inputs))):
                return self._trace(watched, graph, inputs)
            outer = running.graph
            running.graph, progress.plan, progress.guarded = graph, plan, 0
            try:
                outputs = plain(graph, inputs)
                if progress.plan and progress.guarded < plan.guarded:
                    self._session._skip(f"graph {graph.cache_key}", _UNGUARDED)
                return outputs
            finally:
                running.graph, progress.plan = outer, None

        return call

    def _trace(self, run: Callable[..., Any], graph: Any, inputs: Sequence[Any]) -> Any:
        self.abandon()
        # Graphs with one cache key may have kernels of their own, and a graph cannot be hashed.
        if id(graph) not in self._known:
            self._known[id(graph)] = {} if is_repeatable(graph.source_code) else None
            weakref.finalize(graph, self._known.pop, id(graph))
        known, progress = self._known[id(graph)], self.progress
        if known is None or (layout := self._layout(inputs)) is None:
            return run(graph, inputs)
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

    def _layout(self, inputs: Sequence[Any]) -> object:
        """Shapes and strides are left out: the graph's guards fix them, given its integers."""
        layout: list[int] = []
        storages: dict[int, int] = {}
        spans: list[Span] = []
        for value in inputs:
            if isinstance(value, self._tensor):
                try:
                    storage = value.untyped_storage()
                    address = storage.data_ptr()
                except RuntimeError:
                    return None
                alias = storages.setdefault(address, len(storages))
                size = storage.nbytes()
                spans.append((address, address + size))
                layout += size, value.storage_offset(), address & 15, alias
            elif type(value) is int:
                layout.append(value)
        return *layout, *overlapping_starts(spans)
