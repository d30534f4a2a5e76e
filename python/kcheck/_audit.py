"""Notices launches that went past the adapter's hooks, by watching the calls that lead to them."""

import contextlib
import re
import threading
from collections.abc import Callable, Iterator
from typing import Any

from kcheck._frameworks import TORCH, TRITON
from kcheck._inductor.graphs import AUTOTUNER_RUN, calls_replaced
from kcheck._inductor.repeats import is_straight
from kcheck._session import Session

_UNSEEN = "it was launched in a way that kcheck does not see"
_INDEXING_FALLBACK = re.compile(
    r"^ +(?:\w+ = )?(?:torch\.ops\.)?aten\.(\w*(?:index|scatter|gather|embedding|nll_loss)\w*)",
    re.MULTILINE,
)


class Audit(threading.local):
    seen = 0

    def __init__(self, session: Session) -> None:
        self._session = session
        self._graphs: set[str] = set()

    def saw(self) -> None:
        self.seen += 1

    def hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        yield TRITON.replacing("triton.runtime.jit", "JITFunction.run", self._triton_hook)
        yield TORCH.replacing(*AUTOTUNER_RUN, self._run_hook)
        yield calls_replaced(self._graph_call)

    def _triton_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        # Dynamo would otherwise compile this frame after a graph break.
        return TORCH.find("torch.compiler").disable(self._run_hook(original))

    def _run_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def run(kernel: Any, /, *args: Any, **options: Any) -> Any:
            before = self.seen
            result = original(kernel, *args, **options)
            if self.seen == before and not options.get("warmup"):
                self._session._skip(kernel.fn.__name__, _UNSEEN)
            return result

        return run

    def _graph_call(self, run: Callable[..., Any], graph: Any, inputs: Any) -> Any:
        before = self.seen, len(self._session.records)
        outputs = run(graph, inputs)
        if graph.cache_key not in self._graphs:
            self._graphs.add(graph.cache_key)
            for name in _INDEXING_FALLBACK.findall(graph.source_code):
                self._session._note(f"not checked: the indices that a graph gives to ATen's {name}")
        if (self.seen, len(self._session.records)) == before:
            name, source = f"graph {graph.cache_key}", graph.source_code
            if "CppWrapperCodeCache" in source and "cuda" in graph.device_types:
                self._session._skip(name, "with cpp_wrapper, its kernels are launched from C++")
            elif re.search(r"^ +triton_\w+\.run\(", source, re.MULTILINE) and is_straight(source):
                self._session._skip(name, _UNSEEN)
        return outputs
