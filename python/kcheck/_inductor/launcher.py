"""The function that Inductor writes to launch one configuration of a kernel."""

from collections.abc import Sequence
from typing import Any

from kcheck._errors import Inexpressible
from kcheck._triton import Kernel, trace_launcher


def kernel_behind(launcher: Any) -> Any:
    """Triton's launcher, or the kernel that Inductor launches by itself."""
    runner = launcher.__globals__["runner"]
    return getattr(runner, "__self__", runner)


def traced(
    launcher: Any, kernel: Kernel, args: Sequence[Any]
) -> tuple[Sequence[Any], Sequence[Any]]:
    """The grid and the IR's arguments, for arguments that may be symbolic."""
    grid, passed = trace_launcher(launcher, args)
    if not hasattr(static := kernel_behind(launcher), "arg_tys"):
        return grid, kernel.arguments(passed[6:])
    if getattr(static, "global_scratch_size", 0):
        raise Inexpressible("its launcher allocates scratch memory")
    return grid, [*passed[1:], *[None] * (static.has_global_scratch + static.has_profile_scratch)]
