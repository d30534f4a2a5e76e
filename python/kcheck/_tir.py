"""Reads launches from the host functions of TVM's IR, of which TileLang has a variant.

The module is taken just before its functions are given the packed calling convention: kernels
are split off by then, and the host functions still have their buffer parameters.
"""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kcheck._errors import Inexpressible
from kcheck._launch import Buffer, Launch, Range, Values
from kcheck._size import Size, apply, choose, fold, names_in, plain
from kcheck._tensors import dtype_name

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
_INT_MAX = 2**31 - 1
_DEFAULT_ELEMENTS = 2**30


@dataclass(frozen=True)
class Facts:
    """What the user knows about a build, by the names in its IR."""

    dims: Mapping[str, Range] = field(default_factory=dict)
    assume: Sequence[str] = ()
    values: Mapping[str, Values] = field(default_factory=dict)

    def names(self) -> set[str]:
        return {*self.dims, *self.values}.union(*map(_dims_in, self.assume))


def _dims_in(expression: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*\b(?!\s*\()", expression))


@dataclass(frozen=True)
class Code:
    """The generated source of some kernels, with their final IR by name."""

    source: str
    functions: Mapping[str, Any]
    arch: str | None
    flags: Sequence[str] = ()


@dataclass
class Found:
    launches: list[Launch] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    """Of the dims and buffers."""


def functions_of(module: Any) -> dict[str, Any]:
    return {name.name_hint: function for name, function in module.functions.items()}


def launches_in(module: Any, code: Code, facts: Facts) -> Found:
    found = Found()
    functions = functions_of(module)
    for name in sorted(functions.keys() - code.functions.keys()):
        if _kind(functions[name]) == "PrimFunc":
            _Host(functions[name], code, facts, found).walk(functions[name].body, ())
    seen = {launch.kernel for launch in found.launches} | {name for name, _ in found.skipped}
    for name, function in code.functions.items():
        if name not in seen and int(function.attrs.get("calling_conv", 0)) == 2:
            found.skipped.append((name, "no host function was seen to launch it"))
    return found


def _kind(node: Any) -> str:
    return type(node).__name__


def _identity(variable: Any) -> int:
    return variable.__chandle__()


def _operation(node: Any) -> str:
    """The class of a node, or the name of the intrinsic that it calls."""
    if _kind(node) == "Call" and _kind(node.op) == "Op":
        return node.op.name.rpartition(".")[2]
    return _kind(node)


class _Host:
    """One host function: its sizes, its buffers and its calls of kernels."""

    def __init__(self, function: Any, code: Code, facts: Facts, found: Found) -> None:
        self.code, self.facts, self.found = code, facts, found
        self.bound: dict[int, Any] = {}
        """Variables that stand for an expression."""
        self.buffers: dict[int, Any] = {}
        """Parameters and allocations, by the variable that points at them."""
        self.names: dict[int, str] = {}
        self.loops: dict[str, tuple[Size | int, Size | int]] = {}
        self.limits = dict(function.attrs.get("tir_var_upper_bound", None) or {})
        self.parameters = []
        buffer_map = getattr(function, "buffer_map", None) or {}
        for parameter in function.params:
            buffer = buffer_map.get(parameter, parameter)
            if _kind(buffer) == "Buffer" or _kind(getattr(buffer, "ty", None)) == "BufferType":
                self.declare(buffer)
                self.parameters.append(buffer)
        # What the host checks or declares about its sizes makes them dims.
        for buffer in self.parameters:
            with contextlib.suppress(Inexpressible):
                for size in (*buffer.shape, *buffer.strides):
                    self.size(size)

    def declare(self, buffer: Any) -> None:
        self.buffers[_identity(buffer.data if _kind(buffer) == "Buffer" else buffer)] = buffer

    def walk(self, statement: Any, conditions: tuple[Any, ...]) -> tuple[Any, ...]:
        """Returns the conditions that hold for the statements after this one."""
        kind = _kind(statement)
        if kind == "SeqStmt":
            for part in statement.seq:
                conditions = self.walk(part, conditions)
            return conditions
        if kind == "IfThenElse":
            self.walk(statement.then_case, conditions + self.fact(statement.condition))
            self.walk(statement.else_case, conditions + self.fact(statement.condition, "=="))
            return conditions
        inside = conditions
        if kind in ("Bind", "LetStmt"):
            self.bound[_identity(statement.var)] = statement.value
        elif kind == "AllocBuffer":
            self.declare(statement.buffer)
        elif kind == "DeclBuffer" and _kind(statement.buffer) != "Buffer":
            self.bound[_identity(statement.buffer)] = statement.data
        elif kind == "AssertStmt":
            inside = conditions = conditions + self.fact(statement.condition)
        elif kind == "AttrStmt" and statement.attr_key == "tl.assume":
            inside += self.fact(statement.node)
        elif kind == "For":
            with contextlib.suppress(Inexpressible):
                first, extent = self.size(statement.min), self.size(statement.extent)
                self.loops[self.dim(statement.loop_var)] = (first, first + extent - 1)
        if kind in ("Evaluate", "Bind", "LetStmt") and _kind(statement.value) == "Call":
            self.call(statement.value, conditions)
        if hasattr(statement, "body"):
            self.walk(statement.body, inside)
        return conditions

    def fact(self, condition: Any, against_zero: str = "") -> tuple[Any, ...]:
        """A condition that cannot be stated is left out, which only widens the launch."""
        try:
            value = self.size(condition)
        except Inexpressible:
            return ()
        return (apply(against_zero, value, 0) if against_zero else value,)

    def dim(self, variable: Any) -> str:
        if _identity(variable) not in self.names:
            name = re.sub(r"\W|^(?=\d)", "_", str(variable.name), flags=re.ASCII)
            while name in self.names.values() or name in ("", "min", "max", "ceildiv"):
                name += "_"
            self.names[_identity(variable)] = name
        return self.names[_identity(variable)]

    def size(self, node: Any, named: Mapping[str, Any] | None = None) -> Size | int:
        """`named` gives the host's expressions for a kernel's parameters."""
        if isinstance(node, int):
            return node
        operation = _operation(node)
        if operation == "IntImm":
            return int(node.value)
        if operation in ("Var", "SizeVar"):
            if named and node.name in named:
                return self.size(named[node.name])
            if _identity(node) in self.bound:
                return self.size(self.bound[_identity(node)])
            return Size(self.dim(node))
        if operation == "Cast" and "int" in _dtype(node):
            return self.size(node.value, named)
        operands = [self.size(operand, named) for operand in _operands(node)]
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

    def storage(self, pointer: Any) -> Any:
        """The parameter or allocation at whose start a pointer stands, if any."""
        if _kind(pointer) == "Var":
            key = _identity(pointer)
            return self.storage(self.bound[key]) if key in self.bound else self.buffers.get(key)
        if _operation(pointer) in ("buffer_data", "reinterpret"):
            return self.storage(pointer.args[0])
        return None

    def buffer(self, buffer: Any) -> dict[str, Any]:
        shape = [self.size(size) for size in buffer.shape]
        strides = [self.size(stride) for stride in buffer.strides]
        if strides:
            steps = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
            elements = fold("+", 1, *steps)
        else:
            elements = fold("*", 1, *shape)
        dtype = str(buffer.dtype)
        match = re.match(r"[a-z]+(\d*).*?(?:x(\d+))?$", dtype)
        assert match
        bits = int(match[1] or (64 if dtype == "handle" else 8)) * int(match[2] or 1)
        skipped = self.size(buffer.elem_offset)
        members: dict[str, Any] = {"name": str(buffer.name), "elements": elements}
        if bits not in (8, 16, 32, 64) or skipped != 0:
            return {**members, "bytes": apply("ceildiv", (skipped + elements) * bits, 8)}
        members.update(shape=shape, dtype=dtype_name(dtype, bits // 8))
        return {**members, "strides": strides} if strides else members

    def call(self, call: Any, conditions: tuple[Any, ...]) -> None:
        if _kind(call.op) == "GlobalVar":
            name, arguments = call.op.name_hint, list(call.args)
        elif len(call.args) and _kind(call.args[0]) == "StringImm":
            name, arguments = str(call.args[0].value), list(call.args)[1:]
        else:
            return
        if name in self.code.functions:
            try:
                self.found.launches.append(self.launch(name, arguments, conditions))
            except Inexpressible as error:
                self.found.skipped.append((name, f"a manifest cannot state {error}"))

    def geometry(self, kernel: Any, arguments: list[Any]) -> dict[str, Size | int]:
        """By tag, such as "blockIdx.x". TVM appends it to the call; TileLang has attributes."""
        count = len(kernel.params)
        if len(arguments) > count:
            tags = map(str, kernel.attrs["tirx.kernel_launch_params"])
            valued = [tag for tag in tags if "Idx." in tag or "dyn_shared" in tag]
            return dict(zip(valued, map(self.size, arguments[count:]), strict=False))
        named = {p.name: value for p, value in zip(kernel.params, arguments, strict=True)}
        extents = {str(tag): extent for tag, extent in kernel.attrs["thread_extent"].items()}
        extents["dyn_shared"] = kernel.attrs.get("dyn_shared_memory_buf", 0)
        return {tag: self.size(extent, named) for tag, extent in extents.items()}

    def arguments(self, kernel: Any, arguments: list[Any]) -> Iterator[tuple[int, Any]]:
        """Those that can be described. The others may hold anything."""
        owners: dict[int, int] = {}
        for position, value in enumerate(arguments[: len(kernel.params)]):
            if (buffer := self.storage(value)) is not None:
                members = self.buffer(buffer)
                if (owner := owners.setdefault(_identity(buffer), position)) != position:
                    members.pop("bytes", None)
                    members["alias"] = owner
                yield position, members
            elif re.fullmatch(r"u?int\d+|bool", _dtype(value)) and not self.is_free(value):
                with contextlib.suppress(Inexpressible):
                    yield position, self.size(value)

    def is_free(self, value: Any) -> bool:
        """Whether it is a scalar parameter of which nothing is known."""
        if _kind(value) != "Var" or value.name in self.facts.dims:
            return False
        return _identity(value) not in self.bound and _identity(value) not in self.names

    def launch(self, name: str, arguments: list[Any], conditions: tuple[Any, ...]) -> Launch:
        kernel = self.code.functions[name]
        geometry = self.geometry(kernel, arguments)
        described = dict(self.arguments(kernel, arguments))
        tensors = [value for value in described.values() if isinstance(value, dict)]
        for buffer in self.parameters:
            with contextlib.suppress(Inexpressible):
                tensors.append(self.buffer(buffer))

        assume = [str(condition) for condition in conditions if isinstance(condition, Size)]
        dims = {dim: self.range(dim) for dim in self.names.values()}
        for tensor in tensors:
            unbounded = names_in(tensor["elements"]) - {*self.facts.dims, *self.limits}
            if unbounded:
                assume.append(str(apply("<=", tensor["elements"], _DEFAULT_ELEMENTS)))
                self.found.notes.append(
                    f"assumed: {', '.join(sorted(unbounded))} keeps each tensor within 2^30 "
                    "elements; state a range in `dims` to check other sizes"
                )
            self.found.names.add(tensor["name"])
        self.found.names.update(dims)
        assume += [fact for fact in self.facts.assume if _dims_in(fact) <= dims.keys()]
        return Launch(
            self.code.source,
            kernel=str(kernel.attrs.get("global_symbol", name)),
            grid=[plain(geometry.get(f"blockIdx.{axis}", 1)) for axis in "xyz"],
            block=[plain(geometry.get(f"threadIdx.{axis}", 1)) for axis in "xyz"],
            shared_mem=plain(next((v for tag, v in geometry.items() if "dyn_shared" in tag), 0)),
            args={position: self.argument(value) for position, value in described.items()},
            dims=dims,
            assume=list(dict.fromkeys(assume)),
            arch=self.code.arch,
            flags=self.code.flags,
        )

    def argument(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return plain(value)
        members: dict[str, Any] = {
            key: list(map(plain, member)) if isinstance(member, list) else plain(member)
            for key, member in value.items()
            if key != "elements"
        }
        return Buffer(**members, values=self.facts.values.get(value["name"]))

    def range(self, dim: str) -> Range:
        if dim in self.loops:
            first, last = self.loops[dim]
            return plain(first), plain(last)
        return self.facts.dims.get(dim, (1, int(self.limits.get(dim, _INT_MAX))))


def _dtype(node: Any) -> str:
    return str(getattr(node, "dtype", None) or getattr(getattr(node, "ty", None), "dtype", ""))


def _operands(node: Any) -> list[Any]:
    if _kind(node) == "Call":
        return list(node.args)
    fields = ("a", "b", "condition", "true_value", "false_value")
    return [getattr(node, name) for name in fields if hasattr(node, name)]
