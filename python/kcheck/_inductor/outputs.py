"""Which arguments a kernel that Inductor generates must fill."""

import contextlib
import dataclasses
import re
import threading
from collections.abc import Callable, Iterator
from typing import Any

from kcheck._frameworks import TORCH
from kcheck._inductor.graphs import AUTOTUNER_RUN
from kcheck._triton import Kernel

# A template may leave a part of its output to another kernel.
_GENERATED = re.compile(r"triton_(poi|red|per|spl|for)_")


class Outputs(threading.local):
    _tuner: Any = None

    def hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        yield TORCH.replacing(*AUTOTUNER_RUN, self._running_hook)

    def _running_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def run(tuner: Any, /, *args: Any, **options: Any) -> Any:
            outer, self._tuner = self._tuner, tuner
            try:
                return original(tuner, *args, **options)
            finally:
                self._tuner = outer

        return run

    def stated_in(self, kernel: Kernel) -> Kernel:
        """An `out_ptr` that the kernel only updates, as a scatter does, is listed as mutated."""
        if self._tuner is None or not _GENERATED.match(kernel.name):
            return kernel
        with TORCH.reading("an autotuner"):
            updated = self._tuner.mutated_arg_names
        outputs = (
            position
            for position, name in enumerate(kernel.names)
            if name.startswith("out_ptr") and name not in updated
        )
        return dataclasses.replace(kernel, outputs=frozenset(outputs))
