"""Operators that take indices from a tensor."""

import math

from kcheck.hunt.chain import Call, Tensor, require

_MOST_INDICES = 2**20
"""The PyTorch adapter knows the contents of no larger tensor."""


def take(call: Call, x: Tensor, negative: bool = False) -> Tensor:
    axis = call.axis()
    extent = x.shape[axis]
    count = call.size("count", min(_MOST_INDICES, call.room_along(axis)))
    call.indices("ids", [count], range(-extent if negative else 0, extent))
    call.let(at=":, " * axis)
    return x.replacing(axis, count)


def embedding(call: Call, x: Tensor) -> Tensor:
    require(x.rank == 2)
    batch = call.size("batch", min(64, call.room_along(0)))
    count = call.size("count", min(_MOST_INDICES, call.room_along(0)) // batch)
    call.indices("ids", [batch, count], range(x.shape[0]))
    return x.replacing(0, batch, count)


def take_pairs(call: Call, x: Tensor) -> Tensor:
    require(x.rank >= 2)
    count = call.size("count", min(_MOST_INDICES, call.room(math.prod(x.shape[2:]))))
    call.indices("rows", [count], range(x.shape[0]))
    call.indices("columns", [count], range(x.shape[1]))
    return x.shaped([count, *x.shape[2:]])


def _index_shape(call: Call, x: Tensor, most: int) -> list[int]:
    """No longer than the input along any axis."""
    shape: list[int] = []
    for axis, extent in enumerate(x.shape):
        limit = min(extent, most // math.prod(shape))
        shape.append(limit - call.offset(f"less{x.rank - 1 - axis}", 0, limit - 1))
    return shape


def gather(call: Call, x: Tensor) -> Tensor:
    axis = call.axis()
    call.indices("ids", shape := _index_shape(call, x, _MOST_INDICES), range(x.shape[axis]))
    return x.shaped(shape)


def scatter(call: Call, x: Tensor, adds: bool = False) -> Tensor:
    """Unless it adds, there are few enough indices for all to differ."""
    axis = call.axis()
    shape = _index_shape(call, x, _MOST_INDICES if adds else min(_MOST_INDICES, x.shape[axis]))
    call.indices("ids", shape, range(x.shape[axis]))
    call.operand("src", shape)
    call.let(count=shape[axis])
    return x


def index_put(call: Call, x: Tensor) -> Tensor:
    count = call.size("count", min(_MOST_INDICES, x.shape[0]))
    call.indices("ids", [count], range(x.shape[0]))
    call.operand("src", x.replacing(0, count).shape)
    call.flag("accumulate")
    return x


def index_add(call: Call, x: Tensor) -> Tensor:
    call.operand("src", take(call, x).shape)
    return x


def one_hot(call: Call, x: Tensor) -> Tensor:
    """Masks the last axis, since a chain's own tensor holds no valid classes."""
    require(2 <= x.rank and x.shape[-2] <= _MOST_INDICES)
    call.indices("ids", [x.shape[-2]], range(x.shape[-1]))
    call.let(classes=x.shape[-1])
    return x


def cross_entropy(call: Call, x: Tensor) -> Tensor:
    require(x.is_float and x.rank == 2 and x.shape[0] <= _MOST_INDICES)
    call.indices("ids", [x.shape[0]], range(x.shape[1]))
    return x.replacing(1)


OPERATORS = {
    "take": take,
    "take_negative": lambda call, x: take(call, x, negative=True),
    "embedding": embedding,
    "take_pairs": take_pairs,
    "gather": gather,
    "scatter": scatter,
    "scatter_add": lambda call, x: scatter(call, x, adds=True),
    "index_put": index_put,
    "index_add": index_add,
    "one_hot": one_hot,
    "cross_entropy": cross_entropy,
}
