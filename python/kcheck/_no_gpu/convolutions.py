"""The layout of a convolution's results, which depends on the device, so no meta kernel has it."""

from collections.abc import Sequence
from typing import Any

import torch

_INPUT_AT = {"convolution": 0, "_convolution": 0, "convolution_backward": 1}


def laid_out(operator: str, args: Sequence[Any], layouts: Any) -> Any:
    """The meta kernel's results, channels-last where a GPU's would be."""
    if operator not in _INPUT_AT:
        return layouts
    x, weight, _, *geometry = args[_INPUT_AT[operator] :][:9]
    if x.dim() != weight.dim():
        return layouts
    backend = torch._C._select_conv_backend(x, weight, None, *geometry)
    # One spatial axis is computed as two.
    is_flat = weight.dim() == 3
    if is_flat:
        x, weight = x.new_empty(x.shape).unsqueeze(2), weight.unsqueeze(2)
    memory_format = torch._C._conv_determine_backend_memory_format(x, weight, backend)

    def converted(layout: Any) -> Any:
        if layout is None or layout.dim() < 3:
            return layout
        wide = layout.unsqueeze(2) if is_flat else layout
        wide = torch.empty_like(wide, memory_format=memory_format)
        return wide.squeeze(2) if is_flat else wide

    return tuple(map(converted, layouts)) if isinstance(layouts, tuple) else converted(layouts)
