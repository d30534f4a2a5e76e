"""What happens in place of a kernel's run."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import torch

from kcheck import _triton
from kcheck._inductor.outputs import Outputs
from kcheck._no_gpu.driver import Launcher
from kcheck._no_gpu.judge import Judge
from kcheck._no_gpu.memory import Memory, allocation_of

if TYPE_CHECKING:
    from kcheck.torch import checking


class Launches:
    def __init__(self, session: "checking", memory: Memory, outputs: Outputs) -> None:
        self._session, self._memory = session, memory
        self._judge, self._outputs = Judge(session), outputs

    def __call__(self, launcher: Launcher, grid: Sequence[int], given: Sequence[Any]) -> None:
        self._session._audit.saw()
        if not math.prod(grid):
            return
        with torch._C.DisableTorchFunction(), torch.utils._python_dispatch._disable_current_modes():
            kernel = self._outputs.stated_in(launcher.kernel)
            args = [_triton.unwrapped(value) for value in kernel.arguments(given)]
            self._session._enforce([self._judge.record_for(kernel, grid, args)])
            self._forget_outputs(launcher, given, args)

    def _forget_outputs(
        self, launcher: Launcher, given: Sequence[Any], args: Sequence[Any]
    ) -> None:
        if launcher.writes.anywhere:
            self._memory.forget_everything()
        written = [args[i] for i in launcher.writes.parameters if i < len(args)]
        for value in [*written, *_behind_descriptors(given)]:
            if isinstance(value, torch.Tensor) and value.is_cuda and value.numel():
                allocation_of(value).forget()
        if any(type(args[i]) is int and args[i] for i in launcher.kernel.pointers):
            self._memory.forget_everything()


def _behind_descriptors(values: Sequence[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, tuple):
            yield from _behind_descriptors(value)
        elif hasattr(value, "block_shape"):
            yield _triton.unwrapped(value.base)
