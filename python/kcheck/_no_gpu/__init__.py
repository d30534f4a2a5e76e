"""A stand-in for a GPU, on which PyTorch programs run while their Triton kernels are only checked.

The modules that import PyTorch are loaded when a block is entered.
"""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from kcheck import _triton
from kcheck._errors import KcheckError
from kcheck._frameworks import TORCH, TRITON
from kcheck._inductor.outputs import Outputs
from kcheck._no_gpu.gpus import gpu_for
from kcheck._no_gpu.swaps import Hook

if TYPE_CHECKING:
    from kcheck.torch import checking

# They keep functions of `torch.cuda`, or ask it questions, as they are imported.
_IMPORTED_FIRST = ("torch._dynamo", "torch._inductor.compile_fx")


class NoGpu:
    def __init__(self, session: "checking", arch: str) -> None:
        self._session, self._gpu = session, gpu_for(arch)
        self._outputs = Outputs()

    @functools.cached_property
    def _memory(self) -> Any:
        from kcheck._no_gpu.memory import Memory

        return Memory()

    @functools.cached_property
    def _driver(self) -> Any:
        from kcheck._no_gpu.driver import Driver
        from kcheck._no_gpu.launches import Launches

        return Driver(self._gpu, Launches(self._session, self._memory, self._outputs))

    def hooks(self) -> Iterator[Hook]:
        if TORCH.find("torch").version.cuda is None:
            raise KcheckError(
                "checking without a GPU needs a build of PyTorch for CUDA, and this one is not"
            )
        TRITON.find("triton")
        for module in _IMPORTED_FIRST:
            TORCH.find(module)
        from kcheck._no_gpu import inductor, operators, runtime

        yield inductor.forgetting_the_gpu()
        yield from runtime.hooks(self._gpu, self._memory)
        yield operators.Operators(self._memory).registered()
        yield from self._driver.hooks()
        yield from inductor.hooks(self._gpu, self._memory, self._session._note)
        yield from self._outputs.hooks()

    def kernel_of(self, launcher: Any) -> _triton.Kernel | None:
        return launcher.kernel if isinstance(launcher, self._driver.launcher_cls) else None
