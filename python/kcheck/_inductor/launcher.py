"""The function that Inductor writes to launch one configuration of a kernel."""

from collections.abc import Sequence
from typing import Any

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
    is_static = hasattr(kernel_behind(launcher), "arg_tys")
    return grid, passed[1:] if is_static else kernel.arguments(passed[6:])
