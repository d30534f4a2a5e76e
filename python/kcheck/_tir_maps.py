"""The tensor maps that a host function of TVM's IR encodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from kcheck._errors import Inexpressible
from kcheck._size import Size, apply

ENCODER = "__tvm_tensormap_create_tiled"
SWIZZLES = (0, 32, 64, 128)
"""In bytes, by the driver's number for each."""
_ELEMENT_BYTES = (1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4)
"""By the driver's number for each type. The packed ones follow."""


@dataclass(frozen=True)
class TensorMap:
    address: Any
    element_bytes: int
    shape: list[Size | int]
    strides: list[Size | int]
    tiling: dict[str, Any]
    conditions: list[Size | int]
    """Without these the driver refuses the map, and nothing is launched."""


def encoded(arguments: Sequence[Any], size: Callable[[Any], Size | int]) -> TensorMap:
    """From the encoder's arguments after the map, which are the driver's."""
    dtype, rank, address = _fixed(size(arguments[0])), _fixed(size(arguments[1])), arguments[2]
    numbers = [size(argument) for argument in arguments[3:]]
    shape, strides, box, steps = (numbers[rank * i : rank * (i + 1)][::-1] for i in range(4))
    interleave, swizzle = map(_fixed, numbers[4 * rank :][:2])
    if dtype >= len(_ELEMENT_BYTES) or swizzle >= len(SWIZZLES) or interleave or {*steps} != {1}:
        raise Inexpressible("a tensor map that is packed, interleaved or skips elements")
    element_bytes = _ELEMENT_BYTES[dtype]
    return TensorMap(
        address,
        element_bytes,
        shape,
        [*(stride // element_bytes for stride in strides[:-1]), 1],
        {"box": [_fixed(side) for side in box], "swizzle": SWIZZLES[swizzle]},
        [apply("==", apply("%", stride, 16), 0) for stride in strides[:-1]],
    )


def _fixed(value: Size | int) -> int:
    if not isinstance(value, int):
        raise Inexpressible(f"a tensor map whose form depends on {value}")
    return value
