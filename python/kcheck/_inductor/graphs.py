"""Which compiled graph a thread is running."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

from kcheck._frameworks import TORCH

OUTPUT_CODE = "torch._inductor.output_code"
GRAPH_CALL = (OUTPUT_CODE, "CompiledFxGraph.__call__")
AUTOTUNER_RUN = ("torch._inductor.runtime.triton_heuristics", "CachingAutotuner.run")


def calls_replaced(
    call: Callable[[Callable[..., Any], Any, Any], Any],
) -> contextlib.AbstractContextManager[None]:
    """Sends each call of a compiled graph through `call(run, graph, inputs)`."""
    return TORCH.replacing(
        *GRAPH_CALL,
        lambda run: lambda graph, inputs: call(run, graph, inputs),
        ["self", "inputs"],
    )


class RunningGraph(threading.local):
    graph: Any = None

    def hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        yield calls_replaced(self._call)

    def _call(self, run: Callable[..., Any], graph: Any, inputs: Any) -> Any:
        outer, self.graph = self.graph, graph
        try:
            return run(graph, inputs)
        finally:
            self.graph = outer
