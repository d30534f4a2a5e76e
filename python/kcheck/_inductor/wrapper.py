"""The symbolic sizes of a kernel's arguments, read from the Python that Inductor wrote."""

import ast
import contextlib
import dataclasses
import functools
import importlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kcheck._errors import Inexpressible
from kcheck._launch import Launch, Range
from kcheck._size import Size, apply, choose, evaluate, fold, names_in, plain
from kcheck._tensors import view_of
from kcheck._triton import Kernel

_OPERATORS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.And: "&&",
    ast.Or: "||",
    ast.BitAnd: "&&",
    ast.BitOr: "||",
}
_SYMBOL = re.compile(r"[su]\d+")
_NOT_THE_GRAPH = ("benchmark_", "get_args", "recursively_apply_fns")
_LAYOUT_ASSERTIONS = ("assert_size_stride", "assert_tensor_metadata")
_DEVICE_BYTES = 2**38
"""Bounds what the guards leave unbounded."""


@functools.lru_cache(maxsize=64)
def functions_of(source: str) -> list[ast.FunctionDef]:
    """Those of a graph's generated module that make up the graph. Kernels have decorators."""
    found = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    return [f for f in found if not f.decorator_list and not f.name.startswith(_NOT_THE_GRAPH)]


@dataclass(frozen=True, eq=False)
class Storage:
    elements: Size | int


@dataclass(frozen=True)
class Tensor:
    shape: Sequence[Size | int]
    strides: Sequence[Size | int]
    storage: Storage
    offset: Size | int = 0
    real: Any = None


def _dense(shape: Sequence[Size | int], strides: Sequence[Size | int]) -> Tensor:
    """With the least storage that holds it."""
    steps = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
    return Tensor(shape, strides, Storage(fold("+", 1, *steps)))


def _as_it_is(value: Any) -> Any:
    if not hasattr(value, "untyped_storage"):
        return value
    storage = Storage(value.untyped_storage().nbytes() // value.element_size())
    return Tensor(value.shape, value.stride(), storage, value.storage_offset())


def _name(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def _value(node: ast.expr, scope: Mapping[str, Any]) -> Any:
    def of(operand: ast.expr) -> Any:
        return _value(operand, scope)

    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name) if _SYMBOL.fullmatch(name) and not isinstance(scope.get(name), int):
            return Size(name)
        case ast.Name(name) if name in scope:
            return scope[name]
        case ast.Tuple(items) | ast.List(items):
            return [of(item) for item in items]
        case ast.UnaryOp(ast.USub(), operand):
            value = of(operand)
            return -value if isinstance(value, Size) else apply("-", 0, value)
        case ast.UnaryOp(ast.Not(), operand):
            return apply("==", of(operand), 0)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            if type(op) in _OPERATORS:
                return apply(_OPERATORS[type(op)], of(left), of(right))
        case ast.BoolOp(op, values):
            return fold(_OPERATORS[type(op)], *map(of, values))
        case ast.IfExp(test, then, otherwise):
            return choose(of(test), of(then), of(otherwise))
        case ast.Call(args=[ast.BinOp(left, ast.Div(), right)]) if _name(node) in ("floor", "ceil"):
            return apply("//" if _name(node) == "floor" else "ceildiv", of(left), of(right))
        case ast.Call(args=args):
            if _name(node) in ("min", "max"):
                return fold(_name(node), *map(of, args))
            if _name(node).startswith("empty_strided"):
                return _dense(of(args[0]), of(args[1]))
            if _name(node) == "reinterpret_tensor" and isinstance(base := of(args[0]), Tensor):
                offset = base.offset + (of(args[3]) if args[3:] else 0)
                return Tensor(of(args[1]), of(args[2]), base.storage, offset)
            if _name(node) in ("copy_misaligned", "copy_if_misaligned"):
                return of(args[0])
    raise Inexpressible(f"the size of '{ast.unparse(node)}' is not known")


def _execute(statement: ast.stmt, scope: dict[str, Any]) -> None:
    with contextlib.suppress(Inexpressible):
        match statement:
            case ast.Assign([ast.Name(name)], value):
                before = dict(scope)
                scope.pop(name, None)
                scope[name] = _value(value, before)
            case ast.Expr(ast.Call(ast.Name(function), [tensors, a, b, *_])) if function.startswith(
                _LAYOUT_ASSERTIONS
            ):
                is_group = isinstance(tensors, ast.Tuple)
                for tensor, shape, strides in zip(
                    *(
                        getattr(part, "elts", []) if is_group else [part]
                        for part in (tensors, a, b)
                    ),
                    strict=False,
                ):
                    scope.setdefault(
                        ast.unparse(tensor), _dense(_value(shape, scope), _value(strides, scope))
                    )


class Wrapper:
    """The generated module of one graph, and the ShapeEnv that holds its guards."""

    def __init__(self, source: str, shape_env: Any) -> None:
        self.source, self.shape_env = source, shape_env

    @functools.cached_property
    def functions(self) -> list[list[ast.stmt]]:
        """The statements of each, in order."""
        return [
            sorted(
                (node for node in ast.walk(body) if isinstance(node, ast.Assign | ast.Expr)),
                key=lambda node: node.lineno,
            )
            for body in functions_of(self.source)
        ]

    @functools.cached_property
    def guards(self) -> list[Size]:
        """One that cannot be stated is left out, which only widens the sizes."""
        printer = importlib.import_module("torch.utils._sympy.printers").PythonPrinter()
        asserted = self.shape_env.deferred_runtime_asserts.values()
        stated = {}
        for guard in [*self.shape_env.guards, *(fact for facts in asserted for fact in facts)]:
            with contextlib.suppress(Inexpressible, SyntaxError, NotImplementedError):
                text = printer.doprint(self.shape_env.replace(guard.expr))
                stated[text] = _value(ast.parse(text, mode="eval").body, {})
        return [guard for guard in stated.values() if isinstance(guard, Size)]

    def range_of(self, name: str) -> Range:
        for symbol, limits in self.shape_env.var_to_range.items():
            if str(symbol) == name:
                least = int(limits.lower) if limits.lower.is_Integer else -_DEVICE_BYTES
                return least, int(limits.upper) if limits.upper.is_Integer else _DEVICE_BYTES
        raise Inexpressible(f"the guards do not mention {name}")

    def calls(self, inputs: Sequence[Any]) -> Iterator[tuple[str, list[Any]]]:
        """The name and arguments of each kernel call that can be followed from these inputs."""
        scope: dict[str, Any] = {}
        # The graph's entry comes after its partitions, which use its names.
        for statement in (s for statements in reversed(self.functions) for s in statements):
            match statement:
                case ast.Assign([ast.Tuple(names)], ast.Name("args")):
                    if not scope:
                        scope = dict(
                            zip(map(ast.unparse, names), map(_as_it_is, inputs), strict=False)
                        )
                case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "run"), args)):
                    with contextlib.suppress(Inexpressible):
                        yield name, [_value(arg, scope) for arg in args]
                case _:
                    _execute(statement, scope)

    def call_at(self, line: int, sizes: dict[str, int], real: Sequence[Any]) -> "Call":
        """The kernel call on that line. It must agree with the real one at the sizes that ran."""
        for statements in self.functions:
            last = next((s for s in statements if s.lineno <= line <= (s.end_lineno or 0)), None)
            if isinstance(last, ast.Expr) and isinstance(last.value, ast.Call):
                break
        else:
            raise Inexpressible("its call was not found in the graph's code")
        if len(last.value.args) != len(real):
            raise Inexpressible("its call has other arguments than expected")
        scope: dict[str, Any] = {}
        for statement in statements[: statements.index(last)]:
            _execute(statement, scope)
        arguments = [
            _argument(node, scope, value, sizes)
            for node, value in zip(last.value.args, real, strict=True)
        ]
        return Call(self, arguments)


def _argument(node: ast.expr, scope: dict[str, Any], real: Any, sizes: dict[str, int]) -> Any:
    view = view_of(real)
    if view is None and type(real) is not int:
        return real
    if view and isinstance(node, ast.Name) and re.match(r"_\w*(constant|param)", node.id):
        return real
    value = _value(node, scope)
    if view and isinstance(value, Tensor):
        stated, actual = list(value.shape), list(view.shape)
        value = dataclasses.replace(value, real=view)
    else:
        stated, actual = [value], [real]
    is_arithmetic = all(isinstance(size, Size | int) for size in stated)
    if not is_arithmetic or not names_in(stated) <= sizes.keys():
        raise Inexpressible(f"the size of '{ast.unparse(node)}' is not known")
    if [evaluate(size, sizes) for size in stated] != actual:
        raise Inexpressible(f"'{ast.unparse(node)}' is not what the graph's code says")
    return value


@dataclass(frozen=True)
class Call:
    wrapper: Wrapper
    arguments: Sequence[Any]

    def launch(self, kernel: Kernel, grid: Sequence[Any], args: Sequence[Any]) -> Launch:
        tensors = {i: value for i, value in enumerate(args) if isinstance(value, Tensor)}
        extents = [[t.shape, t.strides, t.offset, t.storage.elements] for t in tensors.values()]
        names = names_in(list(grid), list(args), extents)

        described, assume = list(args), []
        owners: dict[Storage, int] = {}
        for position, tensor in tensors.items():
            storage_bytes = tensor.storage.elements * _item_bytes(tensor.real.dtype)
            owner = owners.setdefault(tensor.storage, position)
            described[position] = {
                "shape": [plain(size) for size in tensor.shape],
                "strides": [plain(stride) for stride in tensor.strides],
                "dtype": tensor.real.dtype,
                "offset": plain(tensor.offset),
                **({"bytes": plain(storage_bytes)} if owner == position else {"alias": owner}),
            }
            if isinstance(storage_bytes, Size):
                assume.append(apply("<=", storage_bytes, _DEVICE_BYTES))

        guards = self.wrapper.guards
        while linked := names_in([g for g in guards if names_in(g) & names]) - names:
            names |= linked
        assume = [*(guard for guard in guards if names_in(guard) & names), *assume]
        return dataclasses.replace(
            kernel.launch(grid, described),
            dims={name: self.wrapper.range_of(name) for name in sorted(names)},
            assume=list(dict.fromkeys(map(str, assume))),
        )


def _item_bytes(dtype: str) -> int:
    return int(re.sub(r"\D", "", dtype) or 8) // 8
