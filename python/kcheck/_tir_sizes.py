"""Turns the integer expressions of TVM's IR into sizes, and knows the range of each variable."""

import contextlib
import re
from collections.abc import Mapping
from typing import Any

from kcheck._errors import Inexpressible
from kcheck._size import Size, apply, choose, fold

INT_MAX = 2**31 - 1

_OPERATORS = {
    "Add": "+",
    "Sub": "-",
    "Mul": "*",
    "FloorDiv": "//",
    "FloorMod": "%",
    "Min": "min",
    "Max": "max",
    "EQ": "==",
    "NE": "!=",
    "LT": "<",
    "LE": "<=",
    "GT": ">",
    "GE": ">=",
    "And": "&&",
    "Or": "||",
    "LShift": "<<",
    "RShift": ">>",
    "shift_left": "<<",
    "shift_right": ">>",
}
#: No tensor is larger, and up to here the logarithm of a double tells 2^k from 2^k + 1.
_SIZE_BITS = 44


def kind_of(node: Any) -> str:
    return type(node).__name__


def identity(variable: Any) -> int:
    return variable.__chandle__()


def operation_of(node: Any) -> str:
    """The class of a node, or the name of the intrinsic that it calls."""
    if kind_of(node) == "Call" and kind_of(node.op) == "Op":
        return node.op.name.rpartition(".")[2]
    return kind_of(node)


def dtype_of(node: Any) -> str:
    return str(getattr(node, "dtype", None) or getattr(getattr(node, "ty", None), "dtype", ""))


def is_variable(node: Any) -> bool:
    return kind_of(node) in ("Var", "SizeVar")


def is_integer(node: Any) -> bool:
    return bool(re.fullmatch(r"u?int\d+|bool", dtype_of(node)))


def limits_of_type(node: Any) -> tuple[int, int]:
    dtype = dtype_of(node)
    bits = 1 if dtype == "bool" else int(dtype.partition("int")[2])
    least = -(2 ** (bits - 1)) if dtype.startswith("int") else 0
    return least, least + 2**bits - 1


class Sizes:
    """The variables of one host function."""

    def __init__(self) -> None:
        self.bound: dict[int, Any] = {}
        """Variables that stand for an expression."""
        self.names: dict[int, str] = {}
        self.ranges: dict[str, tuple[int, int]] = {}
        """Of each dim, where the user states none."""
        self.scalars: set[str] = set()
        """The dims that describe no tensor, and so range over their whole type."""

    def dim(self, variable: Any) -> str:
        if identity(variable) not in self.names:
            name = re.sub(r"\W|^(?=\d)", "_", str(variable.name), flags=re.ASCII)
            while name in self.ranges or name in ("", "min", "max", "ceildiv"):
                name += "_"
            self.names[identity(variable)] = name
            self.ranges[name] = limits_of_type(variable)
            self.scalars.add(name)
        return self.names[identity(variable)]

    def describes_tensor(self, node: Any, least: int, upper_bounds: Mapping[str, Any]) -> None:
        """If the node is a variable, it is an extent, a stride or an offset, from `least` up."""
        if is_variable(node) and identity(node) not in self.bound:
            name = self.dim(node)
            least = max(least, self.ranges[name][0])
            self.ranges[name] = least, int(upper_bounds.get(name, INT_MAX))
            self.scalars.discard(name)

    def bind(self, variable: Any, value: Any) -> None:
        """Lets a variable stand for the caller's value, unless that cannot be stated."""
        with contextlib.suppress(Inexpressible):
            self.of(value)
            if identity(variable) not in self.names:
                self.bound.setdefault(identity(variable), value)

    def resolved(self, node: Any) -> Any:
        while is_variable(node) and identity(node) in self.bound:
            node = self.bound[identity(node)]
        return node

    def of(self, node: Any, named: Mapping[str, Any] | None = None) -> Size | int:
        """`named` gives the host's expressions for a kernel's parameters."""
        if isinstance(node, int):
            return node
        operation = operation_of(node)
        if operation == "IntImm":
            return int(node.value)
        if not is_integer(node):
            raise Inexpressible(f"the size '{node}'")
        if is_variable(node):
            if named and node.name in named:
                return self.of(named[node.name])
            if identity(node) in self.bound:
                return self.of(self.bound[identity(node)])
            return Size(self.dim(node))
        if operation == "Cast":
            return self.cast(node, named)
        operands = [self.of(operand, named) for operand in _operands(node)]
        if operation in ("FloorDiv", "FloorMod", "Div", "Mod") and operands[1] == 0:
            raise Inexpressible(f"the division by zero in '{node}'")
        if operation in _OPERATORS:
            return apply(_OPERATORS[operation], *operands)
        if operation in ("Div", "Mod"):
            # These round towards zero.
            a, b = operands
            quotient = choose(apply("<", a * b, 0), apply("ceildiv", a, b), a // b)
            return quotient if operation == "Div" else a - quotient * b
        if operation == "Not":
            return apply("==", operands[0], 0)
        if operation in ("Select", "if_then_else"):
            return choose(*operands)
        raise Inexpressible(f"the size '{node}'")

    def cast(self, node: Any, named: Mapping[str, Any] | None) -> Size | int:
        if (argument := self.argument_of_ceil_log2(node.value)) is not None:
            size = self.of(argument, named)
            return fold("+", *(apply("<", 2**bit, size) for bit in range(_SIZE_BITS)))
        value = self.of(node.value, named)
        least, greatest = limits_of_type(node)
        if dtype_of(node) == "bool":
            return apply("!=", value, 0)
        if greatest >= INT_MAX:
            return value
        return apply("%", value - least, greatest - least + 1) + least

    def argument_of_ceil_log2(self, node: Any) -> Any:
        """TVM counts the rounds of a sort or a scan in doubles."""
        for operation in ("ceil", "log2", "Cast"):
            node = self.resolved(node)
            if operation_of(node) != operation or dtype_of(node) != "float64":
                return None
            node = node.value if operation == "Cast" else node.args[0]
        return node


def _operands(node: Any) -> list[Any]:
    if kind_of(node) == "Call":
        return list(node.args)
    fields = ("a", "b", "condition", "true_value", "false_value")
    return [getattr(node, name) for name in fields if hasattr(node, name)]
