"""Elementwise operators, reductions, scans and sorts."""

from kcheck.hunt.chain import ITEMSIZES, Call, Tensor, require
from kcheck.hunt.operators.movement import along_an_axis


def add(call: Call, x: Tensor) -> Tensor:
    """The other operand is broadcast along some axes."""
    kept = [call.flag(f"kept{back}") for back in reversed(range(x.rank))]
    call.operand("other", [e if keep else 1 for e, keep in zip(x.shape, kept, strict=True)])
    return x


def cast(call: Call, x: Tensor) -> Tensor:
    return Tensor(x.shape, call.pick("to", [dtype for dtype in ITEMSIZES if dtype != x.dtype]))


def bitcast(call: Call, x: Tensor) -> Tensor:
    """To a narrower type, for which no offset is misaligned."""
    size = ITEMSIZES[x.dtype]
    dtype = call.pick("to", [dtype for dtype, each in ITEMSIZES.items() if each < size])
    return Tensor((*x.shape[:-1], x.shape[-1] * size // ITEMSIZES[dtype]), dtype)


def _reduced(call: Call, x: Tensor, axes: list[int]) -> Tensor:
    keep = call.pick("keep", (True,) if len(axes) == x.rank else (False, True))
    extents = [1 if axis in axes else extent for axis, extent in enumerate(x.shape)]
    return x.shaped([extent for axis, extent in enumerate(extents) if keep or axis not in axes])


def reduce(call: Call, x: Tensor) -> Tensor:
    axes = sorted({call.axis(), *([call.axis("axis2")] if call.flag("two") else [])})
    call.let(axes=tuple(axes))
    return _reduced(call, x, axes)


def reduce_floats(call: Call, x: Tensor) -> Tensor:
    require(x.is_float)
    return reduce(call, x)


def argmax(call: Call, x: Tensor) -> Tensor:
    return Tensor(_reduced(call, x, [call.axis()]).shape, "int64")


def floats_along_an_axis(call: Call, x: Tensor) -> Tensor:
    require(x.is_float)
    return along_an_axis(call, x)


def layer_norm(call: Call, x: Tensor) -> Tensor:
    require(x.is_float)
    call.operand("weight", x.shape[-1:])
    return x


def group_norm(call: Call, x: Tensor) -> Tensor:
    require(x.is_float and x.rank >= 3 and x.shape[2] > 1)
    call.pick("groups", [each for each in range(1, 33) if x.shape[1] % each == 0])
    call.operand("weight", x.shape[1:2])
    return x


def argsort(call: Call, x: Tensor) -> Tensor:
    return Tensor(along_an_axis(call, x).shape, "int64")


def topk(call: Call, x: Tensor) -> Tensor:
    axis = call.axis()
    return x.replacing(axis, call.size("k", x.shape[axis]))


def matmul(call: Call, x: Tensor) -> Tensor:
    require(x.is_float and x.rank >= 2)
    columns = call.size("columns", min(call.room_along(x.rank - 1), call.room(x.shape[-1])))
    call.operand("weight", [x.shape[-1], columns])
    return x.replacing(x.rank - 1, columns)


def bucketize(call: Call, x: Tensor) -> Tensor:
    """Boundaries that are not sorted give a meaningless result, but must be safe to search."""
    call.operand("boundaries", [call.size("count", call.room(1))])
    return Tensor(x.shape, "int64")


OPERATORS = {
    "double": lambda call, x: x,
    "add": add,
    "cast": cast,
    "bitcast": bitcast,
    "sum": reduce_floats,
    "max": reduce,
    "var": reduce_floats,
    "argmax": argmax,
    "cumsum": floats_along_an_axis,
    "cumprod": floats_along_an_axis,
    "softmax": floats_along_an_axis,
    "layer_norm": layer_norm,
    "rms_norm": layer_norm,
    "group_norm": group_norm,
    "sort": along_an_axis,
    "argsort": argsort,
    "topk": topk,
    "matmul": matmul,
    "bucketize": bucketize,
}
