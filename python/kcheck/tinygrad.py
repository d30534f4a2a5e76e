"""Checks the CUDA kernels that tinygrad runs. No GPU is needed."""

import contextlib
import math
import types
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from kcheck._empty_grids import doubt_if_empty, refuted_as_empty
from kcheck._errors import Inexpressible, InputError
from kcheck._hooks import Framework
from kcheck._launch import Buffer, Launch, Range, Values
from kcheck._session import Options, Record, Session
from kcheck._size import Size, apply, choose, evaluate, names_in, plain
from kcheck._tensors import hulls

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["checking"]

_TINYGRAD = Framework("tinygrad", "tinygrad", tried="0.14")
_REALIZE = "tinygrad.engine.realize"
_AFFINE = ("RANGE", "CONST", "ADD", "MUL")
_OPERATORS = {
    "ADD": "+",
    "SUB": "-",
    "MUL": "*",
    "FLOORDIV": "//",
    "FLOORMOD": "%",
    "MAX": "max",
    "SHL": "<<",
    "SHR": ">>",
    "CMPLT": "<",
    "CMPNE": "!=",
    "CMPEQ": "==",
}


class _Place(NamedTuple):
    """Where a buffer lies in a storage, in bytes, and the first argument that lies there too."""

    size: int
    dtype: Any
    offset: int
    storage_bytes: int
    owner: int


class checking(Session):
    """Checks every CUDA kernel inside the `with` block before it runs.

    With `arch`, such as "sm_80", the default device meanwhile is one that generates CUDA for it
    and runs nothing, so neither a GPU nor NVRTC is needed. A `Variable` is checked over its whole
    range.
    """

    _how_to_state_contents = "state what a tensor of indices holds with the session's assume()"

    def __init__(self, arch: str | None = None, **options: "Unpack[Options]") -> None:
        super().__init__(**options)
        self._arch = arch
        self._filled: dict[bytes, set[int]] = {}
        """By a program's key, the slots of the buffers that it was generated to fill."""
        self._values: dict[int, tuple[Any, Values]] = {}
        """By a buffer's id. The buffer is kept, so that no other gets that id."""

    def assume(self, tensor: Any, values: Values) -> None:
        """States what a tensor of indices holds, whenever a kernel reads it."""
        with _TINYGRAD.reading("a tensor"):
            if not tensor.uop.has_buffer_identity():
                raise InputError("the tensor has no buffer of its own; call contiguous().realize()")
            buffer = tensor.uop.base.buffer
        self._values[id(buffer)] = (buffer, values)

    def _hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        self._realize = _TINYGRAD.find(_REALIZE)
        if "pm_exec" not in _TINYGRAD.find(_REALIZE, "run_linear").__code__.co_names:
            raise _TINYGRAD.incompatible("run_linear does not run calls through pm_exec")
        yield _TINYGRAD.replacing(_REALIZE, "pm_exec", self._executor)
        yield _TINYGRAD.replacing(_REALIZE, "lower_and_compile", self._compiler, ["linear"])
        if self._arch:
            yield from _without_gpu(self._arch)

    def _compiler(self, original: Any) -> Any:
        def lower_and_compile(linear: Any) -> Any:
            compiled = original(linear)
            with _TINYGRAD.reading("a schedule"):
                for before, after in zip(linear.src, compiled.src, strict=True):
                    if before.src[0].op.name == "SINK" and after.src[0].key not in self._filled:
                        self._filled[after.src[0].key] = set(_filled_by(before.src[0]))
            return compiled

        return lower_and_compile

    def _executor(self, original: Any) -> Any:
        def rewrite(call: Any, context: Any) -> Any:
            with _TINYGRAD.reading("a scheduled call"):
                records = list(self._records(call, context))
            self._enforce(records)
            return original.rewrite(call, context)

        return types.SimpleNamespace(rewrite=rewrite)

    def _records(self, call: Any, context: Any) -> Iterator[Record]:
        callee = call.src[0]
        if callee.op.name == "PROGRAM":
            arguments = self._realize.resolve_params(call, context.input_uops)
            used = [arguments[slot] for slot in callee.arg.globals]
            for buffers, of_device in self._realize.unwrap_multi(call, used):
                record = self._record(callee, buffers)
                yield record
                yield from self._empty_launch(callee, record, {**context.var_vals, **of_device})
        elif callee.op.name == "CUSTOM_FUNCTION" and callee.arg == "graph":
            for inner in callee.src[0].src:
                yield from self._records(inner, context)
        elif callee.op.name == "CUSTOM_FUNCTION" and callee.arg == "hcq":
            yield self._skip("hcq", "its kernels are in a precompiled command queue")

    def _record(self, program: Any, buffers: Sequence[Any]) -> Record:
        places = tuple(_places(buffers))
        values = [self._values[id(b)][1] if id(b) in self._values else None for b in buffers]
        key = (program.key, places, repr(values))
        if key not in self._seen:
            try:
                filled = self._filled.get(program.key, set())
                self._seen[key] = self._verify(_launch(program, places, filled, values))
                hint = "if that never happens, narrow the range of the Variable"
                doubt_if_empty(self._seen[key], self._worker, hint)
            except Inexpressible as error:
                self._seen[key] = self._skip(program.arg.function_name, str(error))
        return self._seen[key]

    def _empty_launch(
        self, program: Any, record: Record, bound: Mapping[str, int]
    ) -> Iterator[Record]:
        """tinygrad hands an empty grid to the driver, which refuses it."""
        if record.status in ("unchecked", "refuted"):
            return
        sizes = [_size(size) for size in program.arg.global_size]
        if not names_in(sizes) <= bound.keys():
            return
        dims = {name: bound[name] for name in sorted(names_in(sizes))}
        if 0 in (grid := [evaluate(size, dims) for size in sizes]):
            if (key := (program.key, "empty")) not in self._seen:
                self._seen[key] = self._add(refuted_as_empty(record, grid, dims))
            yield self._seen[key]


def _places(buffers: Sequence[Any]) -> Iterator[_Place]:
    """Buffers that overlap share a storage. The planner packs others into one arena too, but each
    of those is a storage of its own: an access that reaches its neighbour is a fault already."""
    spaces, spans = [], []
    for buffer in buffers:
        foreign = getattr(buffer.base.options, "external_ptr", None) or 0
        spaces.append(buffer.device if foreign else id(buffer.base))
        spans.append((foreign + buffer.offset, foreign + buffer.offset + buffer.nbytes))
    owners: dict[object, int] = {}
    for position, (buffer, space, span) in enumerate(zip(buffers, spaces, spans, strict=True)):
        start, end = hulls(s for at, s in zip(spaces, spans, strict=True) if at == space)[span]
        owner = owners.setdefault((space, start, end), position)
        start -= start % 256
        yield _Place(buffer.size, buffer.dtype, span[0] - start, end - start, owner)


def _without_gpu(arch: str) -> Iterator[contextlib.AbstractContextManager[Any]]:
    base = _TINYGRAD.find("tinygrad.device", "Compiler")
    yield _TINYGRAD.replacing(
        "tinygrad.runtime.support.compiler_cuda",
        "NVRTCCompiler",
        lambda _: lambda *args, **kwargs: base(),
    )
    # Its processes would look for the real NVRTC.
    yield _TINYGRAD.replacing(_REALIZE, "get_worker_pool", lambda _: lambda: None)
    yield _TINYGRAD.find("tinygrad.helpers", "Context")(DEV=f"NULL:CUDA:{arch}")


def _filled_by(kernel: Any) -> Iterator[int]:
    """Before it is optimised, a generated kernel has one loop for each axis of what it assigns."""
    if kernel.arg.name != _TINYGRAD.find("tinygrad.uop.ops", "KernelInfo")().name:
        return
    for store in (node for node in kernel.toposort() if node.op.name == "STORE"):
        place, value = store.src[:2]
        if (
            place.op.name == "INDEX"
            and place.src[0].op.name == "PARAM"
            and all(node.op.name in _AFFINE for node in place.src[1].toposort())
            and math.prod(loop.vmax + 1 for loop in place.ranges) == place.src[0].max_numel()
            and not _may_be_skipped(value)
        ):
            yield place.src[0].arg.slot


def _may_be_skipped(value: Any) -> bool:
    """An invalid value is not stored. Invalid indices only mask loads."""
    invalid = _TINYGRAD.find("tinygrad.dtype", "Invalid")
    parts = value.toposort(gate=lambda node: node.op.name != "INDEX")
    return any(node.arg is invalid for node in parts)


def _launch(
    program: Any,
    places: Sequence[_Place],
    filled: set[int],
    values: Sequence[Values | None],
) -> Launch:
    info = program.arg
    source = next(part.arg for part in program.src if part.op.name == "SOURCE")
    if not info.target.arch.startswith("sm_") or "__global__" not in source:
        raise Inexpressible(f"it is no CUDA C++, but for {info.target}")
    args: list[Any] = []
    owners = [place.owner for place in places]
    for position, (size, dtype, offset, storage_bytes, owner) in enumerate(places):
        storage = {"bytes": storage_bytes} if owner == position else {"alias": owner}
        slot = info.globals[position]
        is_output = slot in filled and slot not in info.ins and owners.count(owner) == 1
        members: dict[str, Any] = {**storage, "role": "output" if is_output else None}
        if offset % dtype.itemsize:
            # An offset counts elements, so only a view of bytes can start there.
            args.append(Buffer([size * dtype.itemsize], "u8", offset=offset, **members))
            continue
        members["values"] = values[position] if slot not in info.outs else None
        args.append(Buffer([size], _dtype(dtype), offset=offset // dtype.itemsize, **members))
    dims: dict[str, Range] = {}
    assume = []
    for variable in info.vars:
        dims[variable.expr] = (int(variable.vmin), int(variable.vmax))
        args.append(variable.expr)
        if (variable.arg.multiple_of or 1) > 1:
            assume.append(f"{variable.expr} % {variable.arg.multiple_of} == 0")
    return Launch(
        source,
        kernel=info.function_name,
        grid=[plain(_size(size)) for size in info.global_size],
        block=[plain(_size(size)) for size in info.local_size or (1,)],
        args=args,
        dims=dims,
        assume=assume,
        arch=info.target.arch,
    )


def _dtype(dtype: Any) -> str:
    dtypes = _TINYGRAD.find("tinygrad.dtype", "dtypes")
    if dtype == dtypes.bool:
        return "bool"
    kind = "f" if dtypes.is_float(dtype) else "u" if dtypes.is_unsigned(dtype) else "i"
    return f"{kind}{dtype.itemsize * 8}"


def _size(node: Any) -> Size | int:
    if isinstance(node, int):
        return node
    if isinstance(node, float):
        raise Inexpressible("its grid has a fractional size")
    operation = node.op.name
    if operation == "CONST":
        return int(node.arg)
    if operation in ("PARAM", "BUFFER"):
        return Size(node.expr)
    operands = [_size(operand) for operand in node.src]
    if operation == "CAST":
        return operands[0]
    if operation == "WHERE":
        return choose(*operands)
    if operation in ("CDIV", "CMOD") and all(operand.vmin >= 0 for operand in node.src):
        return apply("//" if operation == "CDIV" else "%", *operands)
    if operation in _OPERATORS:
        return apply(_OPERATORS[operation], *operands)
    raise Inexpressible(f"its grid is computed with {operation}")
