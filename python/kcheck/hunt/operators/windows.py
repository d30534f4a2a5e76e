"""Operators on the spatial axes of a tensor whose first two are the batch and the channels."""

import math
from collections.abc import Callable

from kcheck.hunt.chain import Call, Tensor, require


def _spatial(call: Call, x: Tensor, extent_of: Callable[[str, int, int], int]) -> Tensor:
    """`extent_of` gets a suffix for an axis's choices, its extent, and its greatest new one.

    The choices `stride0`, `stride1` and so on, from the last axis, become the tuple `stride`.
    """
    require(x.is_float and x.rank >= 3)
    shape = list(x.shape)
    backs = range(x.rank - 2)
    for back in backs:
        extent = shape[-1 - back]
        shape[-1 - back] = extent_of(str(back), extent, call.room(math.prod(shape) // extent))
        require(shape[-1 - back] >= 1)
    for name in [name[:-1] for name in call.parameters if name.endswith("0")]:
        call.let(**{name: tuple(call.parameters[f"{name}{back}"] for back in reversed(backs))})
    call.let(n=len(backs), size=tuple(shape[2:]))
    return x.shaped(shape)


def _new_extent(call: Call, suffix: str, extent: int, most: int) -> int:
    """Mostly of the old one's magnitude, as in resampling."""
    if call.pick(f"near{suffix}", (False, True, True)):
        return call.integer(f"extent{suffix}", max(1, extent // 4), min(most, 4 * extent))
    return call.size(f"extent{suffix}", most)


def resize(call: Call, x: Tensor) -> Tensor:
    return _spatial(call, x, lambda suffix, extent, most: _new_extent(call, suffix, extent, most))


def resize_nearest(call: Call, x: Tensor) -> Tensor:
    call.flag("exact")
    return resize(call, x)


def resize_linear(call: Call, x: Tensor) -> Tensor:
    call.flag("align_corners")
    return resize(call, x)


def resize_cubic(call: Call, x: Tensor) -> Tensor:
    require(x.rank == 4)
    return resize_linear(call, x)


def upsample(call: Call, x: Tensor) -> Tensor:
    def extent_of(suffix: str, extent: int, most: int) -> int:
        return extent * call.size(f"factor{suffix}", min(1024, most // extent))

    return _spatial(call, x, extent_of)


def adaptive_pool(call: Call, x: Tensor) -> Tensor:
    return _spatial(
        call,
        x,
        lambda suffix, extent, most: _new_extent(call, suffix, extent, min(most, extent + 9)),
    )


def _pool(call: Call, x: Tensor, most_dilation: int) -> Tensor:
    ceil_mode = call.flag("ceil_mode")

    def extent_of(suffix: str, extent: int, most: int) -> int:
        dilation = call.size(f"dilation{suffix}", most_dilation)
        kernel = call.size(f"kernel{suffix}", min(7, (extent - 1) // dilation + 1))
        stride = call.size(f"stride{suffix}", 5)
        padding = call.integer(f"padding{suffix}", 0, kernel // 2)
        free = extent + 2 * padding - dilation * (kernel - 1) - 1
        count = (free + (stride - 1) * ceil_mode) // stride + 1
        # The frameworks disagree about a last window that starts beyond the input.
        require((count - 1) * stride < extent + padding)
        return count

    return _spatial(call, x, extent_of)


def avg_pool(call: Call, x: Tensor) -> Tensor:
    call.pick("count_include_pad", (True, False))
    return _pool(call, x, 1)


def _convolve(call: Call, x: Tensor, transposed: bool) -> Tensor:
    require(x.rank >= 3)
    groups = x.shape[1] if call.flag("depthwise") else 1
    per_group = call.size("channels", min(2 if groups > 1 else 130, call.room()))

    def extent_of(suffix: str, extent: int, most: int) -> int:
        kernel, stride = call.size(f"kernel{suffix}", 5), call.size(f"stride{suffix}", 4)
        span = call.size(f"dilation{suffix}", 3) * (kernel - 1) + 1
        if not transposed:
            least = max(0, (span - extent + 1) // 2)
            return (extent + 2 * call.integer(f"padding{suffix}", least, span) - span) // stride + 1
        full = (extent - 1) * stride + span + call.integer(f"output_padding{suffix}", 0, stride - 1)
        return full - 2 * call.integer(f"padding{suffix}", 0, min(span - 1, (full - 1) // 2))

    result = _spatial(call, x, extent_of).replacing(1, groups * per_group)
    pair = (x.shape[1], per_group) if transposed else (groups * per_group, x.shape[1] // groups)
    call.operand("weight", [*pair, *call.parameters["kernel"]])
    call.let(groups=groups)
    return result


def grid_sample(call: Call, x: Tensor) -> Tensor:
    """Any coordinates are valid."""
    require(x.rank == 4)
    call.pick("mode", ("bilinear", "nearest", "bicubic"))
    call.pick("padding_mode", ("zeros", "border", "reflection"))
    result = resize_linear(call, x)
    call.operand("grid", [x.shape[0], *result.shape[2:], 2])
    return result


OPERATORS = {
    "resize_nearest": resize_nearest,
    "resize_linear": resize_linear,
    "resize_cubic": resize_cubic,
    "upsample": upsample,
    "adaptive_avg_pool": adaptive_pool,
    "adaptive_max_pool": adaptive_pool,
    "max_pool": lambda call, x: _pool(call, x, 3),
    "avg_pool": avg_pool,
    "conv": lambda call, x: _convolve(call, x, transposed=False),
    "conv_transpose": lambda call, x: _convolve(call, x, transposed=True),
    "grid_sample": grid_sample,
}
