"""Size expressions, built by running a generator's own arithmetic on them."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from kcheck._errors import Inexpressible

_FOLD: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
    "min": min,
    "max": max,
    "ceildiv": lambda a, b: -(a // -b),
}


class Size:
    """A dim, or an operator with its two operands."""

    def __init__(self, symbol: str, *operands: "Size | int") -> None:
        self.symbol, self.operands = symbol, operands

    def __str__(self) -> str:
        if not self.operands:
            return self.symbol
        if self.symbol.isalpha():
            return f"{self.symbol}({', '.join(map(str, self.operands))})"
        return f" {self.symbol} ".join(map(_operand, self.operands))

    __repr__ = __str__

    def __bool__(self) -> bool:
        raise Inexpressible(f"a branch on '{self}'")

    def __neg__(self) -> "Size | int":
        if self.symbol == "//":
            dividend, divisor = self.operands
            if isinstance(divisor, int) and divisor < 0:
                return apply("ceildiv", dividend, -divisor)
            if isinstance(divisor, Size) and divisor.symbol == "-" and divisor.operands[0] == 0:
                return apply("ceildiv", dividend, divisor.operands[1])
        return apply("-", 0, self)

    def __add__(self, other: "Size | int") -> "Size | int":
        return apply("+", self, other)

    def __radd__(self, other: int) -> "Size | int":
        return apply("+", other, self)

    def __sub__(self, other: "Size | int") -> "Size | int":
        return apply("-", self, other)

    def __rsub__(self, other: int) -> "Size | int":
        return apply("-", other, self)

    def __mul__(self, other: "Size | int") -> "Size | int":
        return apply("*", self, other)

    def __rmul__(self, other: int) -> "Size | int":
        return apply("*", other, self)

    def __floordiv__(self, other: "Size | int") -> "Size | int":
        return apply("//", self, other)

    def __rfloordiv__(self, other: int) -> "Size | int":
        return apply("//", other, self)


def _operand(value: Size | int) -> str:
    is_plain = (
        value >= 0 if isinstance(value, int) else not value.operands or value.symbol.isalpha()
    )
    return str(value) if is_plain else f"({value})"


def apply(symbol: str, left: Size | int, right: Size | int) -> Size | int:
    if not isinstance(left, Size | int) or not isinstance(right, Size | int):
        raise Inexpressible(f"'{left} {symbol} {right}' is no integer arithmetic")
    if isinstance(left, int) and isinstance(right, int):
        return int(_FOLD[symbol](left, right))
    if right == {"+": 0, "-": 0, "*": 1, "//": 1, "ceildiv": 1}.get(symbol):
        return left
    if left == {"+": 0, "*": 1}.get(symbol):
        return right
    return Size(symbol, left, right)


def fold(symbol: str, *operands: Size | int) -> Size | int:
    return functools.reduce(functools.partial(apply, symbol), operands)


def choose(condition: Size | int, then: Size | int, otherwise: Size | int) -> Size | int:
    return apply("!=", condition, 0) * then + apply("==", condition, 0) * otherwise


def evaluate(size: Size | int, dims: dict[str, int]) -> int:
    if isinstance(size, int):
        return size
    if not size.operands:
        return dims[size.symbol]
    return int(_FOLD[size.symbol](*(evaluate(operand, dims) for operand in size.operands)))


def names_in(*values: Any) -> set[str]:
    """The dims that occur in sizes, or in lists of them."""
    names: set[str] = set()
    for value in values:
        if isinstance(value, Size):
            names |= names_in(*value.operands) if value.operands else {value.symbol}
        elif isinstance(value, list | tuple):
            names |= names_in(*value)
    return names


def plain(size: Size | int) -> int | str:
    return size if isinstance(size, int) else str(size)
