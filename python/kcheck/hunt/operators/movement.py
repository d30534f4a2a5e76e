"""Operators that only move elements."""

import math

from kcheck.hunt.chain import Call, Tensor, require


def _range_along(call: Call, x: Tensor, most_step: int) -> Tensor:
    axis = call.axis()
    extent = x.shape[axis]
    step = call.size("step", min(most_step, extent))
    start = call.offset("start", 0, extent - 1)
    most = (extent - 1 - start) // step + 1
    count = most if call.pick("to_end", (True, False)) else call.size("count", most)
    stop = min(extent, start + (count - 1) * step + 1 + call.integer("slack", 0, step - 1))
    stop = extent if count == most else stop
    call.let(stop=stop, index=":, " * axis + f"{start}:{stop}" + f":{step}" * (step > 1))
    return x.replacing(axis, count)


def narrow(call: Call, x: Tensor) -> Tensor:
    return _range_along(call, x, 1)


def strided_slice(call: Call, x: Tensor) -> Tensor:
    return _range_along(call, x, 2**32)


def reversed_slice(call: Call, x: Tensor) -> Tensor:
    axis = call.axis()
    start, step = call.offset("start", 0, x.shape[axis] - 1), call.size("step", 9)
    call.let(index=":, " * axis + f"{start}::{-step}", stop=-x.shape[axis] - 1)
    return x.replacing(axis, start // step + 1)


def select(call: Call, x: Tensor) -> Tensor:
    axis = call.axis()
    call.let(index=":, " * axis + str(call.offset("position", 0, x.shape[axis] - 1)))
    return x.replacing(axis)


def slice_scatter(call: Call, x: Tensor) -> Tensor:
    call.operand("src", _range_along(call, x, 9).shape)
    return x


def split(call: Call, x: Tensor) -> Tensor:
    axis = call.axis()
    first = call.offset("first", 1, x.shape[axis] - 1)
    call.let(parts=(parts := [first, x.shape[axis] - first]))
    return x.replacing(axis, parts[call.integer("part", 0, 1)])


def along_an_axis(call: Call, x: Tensor) -> Tensor:
    call.axis()
    return x


def roll(call: Call, x: Tensor) -> Tensor:
    call.let(shift=call.size("distance", 2 * x.shape[call.axis()]) * call.pick("sign", (1, -1)))
    return x


def permute(call: Call, x: Tensor) -> Tensor:
    left = list(range(x.rank))
    order = [left.pop(call.integer(f"place{i}", 0, len(left) - 1)) for i in range(x.rank)]
    require(order != sorted(order))
    call.let(order=tuple(order))
    return x.shaped([x.shape[axis] for axis in order])


def expand(call: Call, x: Tensor) -> Tensor:
    axis = call.axis(among=x.rank + 1)
    return x.shaped([*x.shape[:axis], call.size("count", call.room()), *x.shape[axis:]])


def merge_axes(call: Call, x: Tensor) -> Tensor:
    axis = call.axis(among=x.rank - 1)
    end = axis + call.integer("count", 2, x.rank - axis)
    return x.shaped([*x.shape[:axis], math.prod(x.shape[axis:end]), *x.shape[end:]])


def _factors(call: Call, extent: int) -> list[int]:
    wanted = call.size("factor", min(extent, 4096))
    factor = next(each for each in range(wanted, 0, -1) if extent % each == 0)
    return [extent // factor, factor][:: call.pick("order", (1, -1))]


def split_axis(call: Call, x: Tensor) -> Tensor:
    axis = call.axis()
    return x.replacing(axis, *_factors(call, x.shape[axis]))


def reshape(call: Call, x: Tensor) -> Tensor:
    """Two axes become two others."""
    axis = call.axis(among=x.rank - 1)
    pair = _factors(call, x.shape[axis] * x.shape[axis + 1])
    return x.shaped([*x.shape[:axis], *pair, *x.shape[axis + 2 :]])


def unfold(call: Call, x: Tensor) -> Tensor:
    axis = call.axis()
    size = call.size("size", min(x.shape[axis], call.room()))
    count = (x.shape[axis] - size) // call.size("step", min(x.shape[axis], 2 * size)) + 1
    return x.shaped([*x.replacing(axis, count).shape, size])


def as_strided(call: Call, x: Tensor) -> Tensor:
    left = x.elements - 1
    left -= call.offset("start", 0, left // 2)
    shape: list[int] = []
    strides = []
    for axis in range(call.integer("axes", 1, 3)):
        stride = call.size(f"stride{axis}", max(1, left))
        extent = call.offset(f"extent{axis}", 1, left // stride + 1)
        left -= (extent - 1) * stride
        shape.append(extent)
        strides.append(stride)
    call.let(strides=tuple(strides))
    return x.shaped(shape)


def diagonal(call: Call, x: Tensor) -> Tensor:
    require(x.rank >= 2)
    rows, columns = x.shape[-2:]
    offset = _diagonal_of(call, x)
    return x.shaped([*x.shape[:-2], min(rows + min(offset, 0), columns - max(offset, 0))])


def _diagonal_of(call: Call, x: Tensor) -> int:
    below = call.flag("below")
    offset = call.offset("distance", 0, x.shape[-2 if below else -1] - 1) * (-1 if below else 1)
    call.let(offset=offset)
    return offset


def diagonal_scatter(call: Call, x: Tensor) -> Tensor:
    call.operand("src", diagonal(call, x).shape)
    return x


def diag_embed(call: Call, x: Tensor) -> Tensor:
    side = x.shape[-1] + abs(call.integer("offset", -3, 3))
    return x.shaped([*x.shape[:-1], side, side])


def triangle(call: Call, x: Tensor) -> Tensor:
    require(x.rank >= 2)
    call.pick("side", ("tril", "triu"))
    _diagonal_of(call, x)
    return x


def repeat(call: Call, x: Tensor) -> Tensor:
    axis = call.axis()
    count = call.size("count", call.room(), least=2)
    call.let(counts=tuple(count if each == axis else 1 for each in range(x.rank)))
    return x.replacing(axis, count * x.shape[axis])


def cat(call: Call, x: Tensor) -> Tensor:
    axis = call.axis()
    extent = call.size("extent", call.room_along(axis))
    call.operand("other", x.replacing(axis, extent).shape)
    order = call.pick("order", ("xo", "ox", "xox", "oxo"))
    call.let(parts=["x" if part == "x" else "other" for part in order])
    return x.replacing(axis, order.count("x") * x.shape[axis] + order.count("o") * extent)


def stack(call: Call, x: Tensor) -> Tensor:
    axis = call.axis(among=x.rank + 1)
    call.operand("other", x.shape)
    return x.shaped([*x.shape[:axis], 2, *x.shape[axis:]])


def _padded(call: Call, x: Tensor, limits: dict[int, tuple[int, int]]) -> Tensor:
    """`limits` has the least and the greatest width for each axis that is padded."""
    widths = [(0, 0)] * x.rank
    for axis, (least, most) in limits.items():
        draw = call.integer if least < 0 else call.offset
        back = x.rank - 1 - axis
        widths[axis] = (draw(f"before{back}", least, most), draw(f"after{back}", least, most))
    from_last = tuple(width for pair in reversed(widths[min(limits) :]) for width in pair)
    call.let(widths=tuple(widths), from_last=from_last)
    return x.shaped([extent + sum(pair) for extent, pair in zip(x.shape, widths, strict=True)])


def pad_constant(call: Call, x: Tensor) -> Tensor:
    axis = call.axis()
    return _padded(call, x, {axis: (0, min(call.room_along(axis), 2 * x.shape[axis] + 9))})


def pad_negative(call: Call, x: Tensor) -> Tensor:
    axis = call.axis()
    return _padded(call, x, {axis: (-min(9, (x.shape[axis] - 1) // 2), 5)})


def _padded_from_itself(call: Call, x: Tensor, beyond: int) -> Tensor:
    """PyTorch pads up to three axes so, and wants one or two before them."""
    require(x.is_float)
    count = call.integer("axes", max(1, x.rank - 2), min(3, x.rank - 1))
    axes = range(x.rank - count, x.rank)
    return _padded(call, x, {axis: (0, x.shape[axis] + beyond) for axis in axes})


def pixel_shuffle(call: Call, x: Tensor) -> Tensor:
    require(x.rank >= 3)
    channels, height, width = x.shape[-3:]
    factor = call.pick("factor", [each for each in (2, 3, 4) if channels % each**2 == 0])
    return x.shaped([*x.shape[:-3], channels // factor**2, height * factor, width * factor])


OPERATORS = {
    "narrow": narrow,
    "strided_slice": strided_slice,
    "reversed_slice": reversed_slice,
    "select": select,
    "slice_scatter": slice_scatter,
    "split": split,
    "flip": along_an_axis,
    "roll": roll,
    "permute": permute,
    "expand": expand,
    "merge_axes": merge_axes,
    "split_axis": split_axis,
    "reshape": reshape,
    "unfold": unfold,
    "as_strided": as_strided,
    "diagonal": diagonal,
    "diagonal_scatter": diagonal_scatter,
    "diag_embed": diag_embed,
    "triangle": triangle,
    "tile": repeat,
    "repeat_interleave": repeat,
    "cat": cat,
    "stack": stack,
    "pad_constant": pad_constant,
    "pad_negative": pad_negative,
    "pad_reflect": lambda call, x: _padded_from_itself(call, x, -1),
    "pad_replicate": lambda call, x: _padded_from_itself(call, x, 9),
    "pad_circular": lambda call, x: _padded_from_itself(call, x, 0),
    "pixel_shuffle": pixel_shuffle,
    "contiguous": lambda call, x: x,
}

WEIGHTS = {
    **dict.fromkeys(("narrow", "flip", "repeat_interleave"), 3.0),
    **{name: 0.4 for name in OPERATORS if name.startswith("pad_")},
    "contiguous": 0.1,
}
"""How often they are drawn, where not once. The first three are the plainest sources of an offset,
a negative stride and a division in an index. The pads are much alike."""
