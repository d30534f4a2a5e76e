"""A launch as Python values, and as a manifest."""

import contextlib
import hashlib
import json
import numbers
import operator
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kcheck._errors import InputError
from kcheck._size import Size
from kcheck._tensors import Storages, View, view_of

Expr = int | str
Range = Expr | tuple[Expr, Expr] | range
Values = Range | list[Range]
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Buffer:
    """What a pointer points at. Sizes count elements and may be expressions of dims.

    `shape` may also be a real tensor, to give it `values` or a `name`. `values` is an inclusive
    `(least, greatest)`, a `range`, or a list of those. `contents` is every element, as nested
    lists or an array. `role` is "output" or "scratch" if it starts uninitialised. `sorted` says
    that the elements never fall along the last axis. `pointers`, in place of `shape`, makes it a
    table of the addresses of these shapes, Buffers, tensors or Nones.
    """

    shape: Any = None
    dtype: Any = None
    strides: Sequence[Expr] | None = None
    offset: Expr | None = None
    bytes: Expr | None = None
    values: Values | None = None
    alias: str | int | None = None
    name: str | None = None
    contents: Any = None
    role: str | None = None
    tensor_map: Mapping[str, Any] | None = None
    sorted: bool | None = None
    pointers: Sequence[Any] | None = None


@dataclass(frozen=True)
class Launch:
    """One launch of one kernel. `source` is CUDA or LLVM IR as text, or the `Path` of a file."""

    source: str | os.PathLike[str] = field(repr=False)
    kernel: str | None = None
    grid: Expr | Sequence[Expr] | None = None
    block: Expr | Sequence[Expr] | None = None
    args: Mapping[Any, Any] | Sequence[Any] = ()
    shared_mem: Expr = 0
    dims: Mapping[str, Range] = field(default_factory=dict)
    assume: Sequence[str] = ()
    checks: Sequence[str] = ()
    arch: str | Sequence[str] | None = None
    flags: Sequence[str] = ()
    variables: Mapping[str, Any] = field(default_factory=dict)
    cluster: Expr | Sequence[Expr] | None = None
    call: str | None = None
    """A host function, in place of `kernel` and its geometry. `args` are then its own."""

    def manifest(self) -> dict[str, Any]:
        """As a manifest. Source text is only named there, by a digest."""
        launch = {
            "kernel": self.kernel,
            "call": self.call,
            "dims": {name: _range(limits) for name, limits in self.dims.items()},
            "assume": _texts(self.assume),
            "checks": _texts(self.checks),
            "grid": _sizes(self.grid),
            "block": _sizes(self.block),
            "cluster": _sizes(self.cluster),
            "shared_mem": _expr(self.shared_mem),
            "args": _arguments(self.args, "-misaligned" not in _texts(self.checks)),
            "variables": {name: _variable(name, held) for name, held in self.variables.items()},
        }
        if not isinstance(self.source, str | os.PathLike):
            raise InputError(
                f"the source is a {type(self.source).__name__}, and no text or path; "
                "for Triton, launch the kernel inside kcheck.torch.checking()"
            )
        source = self._file_name() if isinstance(self.source, str) else os.fspath(self.source)
        header = {"version": 1, "source": source, "arch": self.arch, "flags": _texts(self.flags)}
        return {**_stated(header), "launches": [_stated(launch)]}

    def _contents(self) -> bytes:
        source = self.source
        return source.encode() if isinstance(source, str) else Path(source).read_bytes()

    def _file_name(self) -> str:
        if isinstance(self.source, str):
            is_ir = re.search(r"^define\b[^\n]*@", self.source, re.MULTILINE)
            suffix = ".ll" if is_ir else ".cu"
        else:
            suffix = Path(self.source).suffix
        return f"source-{_digest(self._contents())}{suffix}"


def export(launches: Iterable[Launch], folder: PathLike) -> list[Path]:
    """Writes a manifest for each launch, and the sources, so that `kcheck FOLDER` checks them.

    Files are named after their contents, so several programs may export to one folder.
    """
    root = Path(folder)
    root.mkdir(parents=True, exist_ok=True)
    paths = []
    for launch in launches:
        source = launch._file_name()
        (root / source).write_bytes(launch._contents())
        text = json.dumps({**launch.manifest(), "source": source}, indent=1) + "\n"
        stem = re.sub(r"\W+", "_", launch.kernel or launch.call or "kernel", flags=re.ASCII)[:100]
        paths.append(root / f"{stem}-{_digest(text.encode())}.kcheck.json")
        paths[-1].write_text(text)
    return paths


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def _stated(members: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value}


def _texts(texts: Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else [str(text) for text in texts]


def _expr(value: Any) -> Expr:
    if isinstance(value, str | Size):
        return str(value)
    try:
        return int(operator.index(value))
    except TypeError:
        raise InputError(f"{value!r} is neither an integer nor an expression") from None


def _sizes(sizes: Any) -> list[Expr] | None:
    if sizes is None:
        return None
    is_many = isinstance(sizes, Iterable) and not isinstance(sizes, str)
    return [_expr(size) for size in (sizes if is_many else [sizes])]


def _range(limits: Any) -> Any:
    if isinstance(limits, range):
        if limits.step != 1:
            raise InputError(f"{limits!r} has a step; state that as an assumption")
        limits = (limits.start, limits.stop - 1)
    if not isinstance(limits, tuple | list):
        return _expr(limits)
    if len(limits) != 2:
        raise InputError(f"a range is (least, greatest), not {limits!r}")
    return {"min": _expr(limits[0]), "max": _expr(limits[1])}


def _dtype(dtype: Any) -> str:
    return dtype.__name__ if isinstance(dtype, type) else str(dtype)


class _Owners:
    """The first argument in each storage, of which the later ones are aliases."""

    def __init__(self, values: Iterable[Any], keeps_alignment: bool = True) -> None:
        self.storages = Storages(_views_in(values), keeps_alignment)
        self.keys: dict[object, str] = {}


def _views_in(values: Iterable[Any]) -> Iterator[View]:
    for value in values:
        if isinstance(value, Buffer):
            yield from _views_in([value.shape, *(() if value.pointers is None else value.pointers)])
            continue
        # It is raised again where the argument's name is known.
        with contextlib.suppress(InputError):
            if view := view_of(value):
                yield view


def _arguments(args: Mapping[Any, Any] | Sequence[Any], keeps_alignment: bool) -> dict[str, Any]:
    described = {}
    owners = _Owners(args.values() if isinstance(args, Mapping) else args, keeps_alignment)
    for key, value in args.items() if isinstance(args, Mapping) else enumerate(args):
        try:
            if value is not ...:
                described[str(key)] = _argument(str(key), value, owners)
        except InputError as error:
            raise InputError(f"argument '{key}': {error}") from None
    return described


def _argument(key: str, value: Any, owners: _Owners) -> Any:
    if value is None or isinstance(value, dict):
        return value
    if isinstance(value, numbers.Integral | str | Size):
        return _expr(value)
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if type(value).__name__ in ("bool", "bool_"):
        return int(value)
    if isinstance(value, tuple | list):
        value = Buffer(value)
    elif not isinstance(value, Buffer):
        if view_of(value) is None:
            raise InputError(f"a {type(value).__name__} is no number, shape, Buffer or tensor")
        value = Buffer(value)
    return _buffer(key, value, owners)


def _buffer(key: str, buffer: Buffer, owners: _Owners) -> dict[str, Any]:
    members: dict[str, Any] = {}
    if view := view_of(buffer.shape):
        view = owners.storages.place(view)
        members = {
            "shape": list(view.shape),
            "strides": list(view.strides),
            "dtype": view.dtype,
            "offset": view.offset,
        }
        owner = owners.keys.setdefault(view.storage, key) if view.storage_bytes else key
        members.update({"bytes": view.storage_bytes} if owner == key else {"alias": owner})
    elif buffer.shape is not None:
        members["shape"] = _sizes(buffer.shape)
    converters: dict[str, Any] = {
        "dtype": _dtype,
        "strides": _sizes,
        "offset": _expr,
        "bytes": _expr,
        "values": _values,
        "contents": _contents,
        "sorted": bool,
        "pointers": lambda targets: [
            _argument(f"{key}[{index}]", target, owners) for index, target in enumerate(targets)
        ],
        "role": str,
        "tensor_map": dict,
        "alias": str,
        "name": str,
    }
    for name, convert in converters.items():
        if (stated := getattr(buffer, name)) is not None:
            members[name] = convert(stated)
    return members


def _values(values: Values) -> Any:
    if not isinstance(values, list):
        return _range(values)
    if len(values) == 2 and not any(isinstance(part, tuple | list | range) for part in values):
        raise InputError(f"values={values!r} is ambiguous; write a range as a tuple")
    return [_range(part) for part in values]


def _contents(items: Any) -> Any:
    if hasattr(items, "tolist"):
        items = items.tolist()
    if isinstance(items, tuple | list | range):
        return [_contents(item) for item in items]
    return repr(items) if isinstance(items, float) else _expr(items)


def _variable(name: str, held: Any) -> Any:
    if held is ...:
        return {}
    if isinstance(held, Buffer):
        return _buffer(name, held, _Owners([]))
    return {"contents": _contents(held)}
