"""A compiled Triton kernel, and a call of it as a launch."""

import functools
import importlib
import math
import numbers
import operator
import re
import tempfile
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kcheck._errors import Inexpressible
from kcheck._launch import Buffer, Launch
from kcheck._size import Size, fold, plain
from kcheck._tir_maps import SWIZZLES

_INDUCTORS = re.compile(r"triton_($|(poi|red|per|spl|tem|for|unk)_)")


class Scratch:
    """Memory that the launcher allocates for each block."""

    def __init__(self, size: int) -> None:
        self.size = size


class TensorMap:
    """What the launcher encodes from a descriptor. It reads like the view that it maps."""

    def __init__(self, encoding: Mapping[str, Any], descriptor: Any) -> None:
        self.base = unwrapped(descriptor.base)
        self.shape, self._strides = tuple(descriptor.shape), tuple(descriptor.strides)
        self.tiling = {"box": encoding["block_size"], "swizzle": SWIZZLES[encoding["swizzle"]]}

    def stride(self) -> tuple[int, ...]:
        return self._strides

    def __getattr__(self, name: str) -> Any:
        return getattr(self.base, name)


@dataclass(frozen=True)
class Kernel:
    name: str
    digest: str
    ir: Path
    arch: str
    threads: int
    shared_bytes: int
    names: Sequence[str]
    """Of the IR's parameters."""
    pointers: frozenset[int]
    arguments: Callable[[Sequence[Any]], Sequence[Any]] = tuple
    """From those of a call to those of the IR."""
    obstacle: str = ""
    blocks: int = 1
    """Of each program. Several make a cluster."""
    outputs: frozenset[int] = frozenset()
    """The pointers whose views it must fill."""

    def launch(
        self,
        grid: Sequence[Size | int],
        args: Sequence[Any],
        values: Mapping[int, Any] | None = None,
        with_floats: bool = False,
        contents: Mapping[int, Any] | None = None,
    ) -> Launch:
        """Floats are left open unless asked for: they often change and seldom matter."""
        if self.obstacle:
            raise Inexpressible(self.obstacle)
        if not self.ir.is_file():
            raise Inexpressible(f"its LLVM IR is not in Triton's cache, at {self.ir}")
        if self.blocks != 1:
            grid = [grid[0] * self.blocks, *grid[1:]]
        described: dict[int, Any] = {}
        # Inductor hands its kernels views, and means the storages behind them.
        checks = ["-outside-view"] if _INDUCTORS.match(self.name) else []
        for position, value in enumerate(args):
            name = self.names[position] if position < len(self.names) else None
            value = unwrapped(value)
            if isinstance(value, Scratch):
                described[position] = Buffer(bytes=plain(fold("*", value.size, *grid)), name=name)
            elif isinstance(value, TensorMap):
                described[position] = Buffer(value, name=name, tensor_map=value.tiling)
                # The hardware keeps a copy in its view, but the check sees only its two ends.
                if math.prod(value.shape) * value.element_size() < value.untyped_storage().nbytes():
                    checks = sorted({*checks, "-outside-view"})
            elif isinstance(value, dict):
                described[position] = {**value, "name": name}
            elif hasattr(value, "untyped_storage") and position in self.pointers:
                described[position] = Buffer(
                    value,
                    name=name,
                    values=(values or {}).get(position),
                    contents=(contents or {}).get(position),
                    role="output" if position in self.outputs else None,
                )
                # Foreign memory need not start where a manifest's storage does.
                if value.untyped_storage().data_ptr() % 16:
                    checks = sorted({*checks, "-misaligned"})
                if _is_restrided(value):
                    checks = sorted({*checks, "-outside-view"})
            elif position in self.pointers:
                described[position] = None if value is None or value == 0 else ...
            elif isinstance(value, numbers.Integral | Size):
                described[position] = value
            elif with_floats and isinstance(value, numbers.Real):
                described[position] = value
        return Launch(
            self.ir,
            kernel=self.name,
            grid=[plain(size) for size in grid],
            block=self.threads,
            cluster=self.blocks if self.blocks != 1 else None,
            shared_mem=self.shared_bytes,
            # A manifest holds no tensor, so a record keeps no device memory alive.
            args=Launch("", args=described, checks=checks)
            .manifest()["launches"][0]
            .get("args", {}),
            checks=checks,
            arch=self.arch,
        )


def _is_restrided(tensor: Any) -> bool:
    """A gather's source gets a stride of 0 along the axis that the kernel indexes by itself."""
    axes = zip(tensor.shape, tensor.stride(), strict=True)
    return any(size > 1 and stride == 0 for size, stride in axes)


@functools.cache
def _spare_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="kcheck-")


def with_ir(kernel: Kernel, text: str | None) -> Kernel:
    """With caches turned off, Triton's files are gone by the time that a kernel runs."""
    if text is None or kernel.ir.is_file():
        return kernel
    path = Path(_spare_folder().name, f"{kernel.digest}.llir")
    path.write_text(text)
    return replace(kernel, ir=path)


def unwrapped(value: Any) -> Any:
    """The tensor inside a `triton.reinterpret`."""
    return value.base if type(value).__name__ == "TensorWrapper" else value


def signature_of(value: Any) -> Any:
    """What tells launches apart, for an argument that is no plain tensor."""
    if value is None or type(value) is int:
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if hasattr(tensor := unwrapped(value), "untyped_storage"):
        storage = tensor.untyped_storage()
        layout = tensor.storage_offset(), tensor.shape, tensor.stride()
        return storage.data_ptr(), storage.nbytes(), layout
    return type(value)


def _arch(capability: int) -> str:
    return f"sm_{capability}{'a' * (capability >= 90)}"


def static_kernel(static: Any, folder: Path, capability: int) -> Kernel:
    """One that Inductor launches by itself. It passes exactly the IR's arguments."""
    names = [name for i, name in enumerate(static.arg_names) if i not in static.full_constexprs]
    if descriptors := getattr(static, "tensordesc_arg_names", None):
        # Each becomes several parameters, and shifts those after it.
        known = names.index(descriptors[0]) + 1
        names[known:] = [f"arg{position}" for position in range(known, len(static.arg_tys))]
    kinds = static.arg_tys + "O" * (static.has_global_scratch + static.has_profile_scratch)
    return Kernel(
        name=static.name,
        digest=static.hash,
        ir=folder / f"{static.name[:150]}.llir",
        arch=_arch(capability),
        threads=32 * static.num_warps,
        shared_bytes=static.shared,
        names=names,
        pointers=frozenset(i for i, kind in enumerate(kinds) if kind == "O"),
        arguments=lambda args: args,
    )


_Parameter = tuple[str, bool, Callable[[Any], Any]]


def _parameters(name: str, kind: Any, maps: Iterator[Any]) -> Iterator[_Parameter]:
    """The IR's parameters for one of the source: name, whether a pointer, and how to get it."""
    if isinstance(kind, tuple):
        for i, part in enumerate(kind):
            for inner, is_pointer, get in _parameters(f"{name}[{i}]", part, maps):
                yield inner, is_pointer, functools.partial(_of_item, get, i)
    elif kind.startswith("tensordesc"):
        block_rank = re.findall(r"\[(.*?)\]", kind)[0].count(",") + 1
        rank = int(im2col[1]) if (im2col := re.search(r"input_rank=(\d+)", kind)) else block_rank
        layout = [
            (f"{name}.{part}[{axis}]", False, functools.partial(_of_layout, part, axis))
            for part in ("shape", "strides")
            for axis in range(rank)
        ]
        if (encoding := next(maps, None)) is None:
            yield name, True, lambda descriptor: descriptor.base
            yield from layout
            yield f"{name}.padding", False, lambda descriptor: descriptor.padding == "nan"
            if _descriptors_may_round():
                yield f"{name}.round_f32_to_tf32", False, operator.attrgetter("round_f32_to_tf32")
        elif encoding.get("fp4_padded") or encoding.get("is_im2col"):
            yield name, False, lambda descriptor: ...
        else:
            yield name, False, functools.partial(TensorMap, encoding)
        yield from layout
    elif kind != "constexpr":
        yield name, kind.startswith("*"), lambda value: value


def _descriptors_may_round() -> bool:
    descriptor = importlib.import_module("triton.tools.tensor_descriptor").TensorDescriptor
    return hasattr(descriptor, "round_f32_to_tf32")


def _of_item(get: Callable[[Any], Any], index: int, value: Any) -> Any:
    return get(value[index])


def _of_layout(part: str, axis: int, descriptor: Any) -> Any:
    return getattr(descriptor, part)[axis]


def compiled_kernel(compiled: Any) -> Kernel:
    metadata = compiled.metadata
    maps = iter(getattr(metadata, "tensordesc_meta", None) or ())
    parameters = [
        (index, *parameter)
        for index, (name, kind) in enumerate(compiled.src.signature.items())
        for parameter in _parameters(str(name), kind, maps)
    ]
    sizes = (metadata.global_scratch_size, metadata.profile_scratch_size)
    scratch = [Scratch(size) if size else None for size in sizes]
    pointers = [is_pointer for _, _, is_pointer, _ in parameters] + [True] * len(scratch)
    files = [path for name, path in compiled.metadata_group.items() if name.endswith(".llir")]
    return Kernel(
        name=metadata.name,
        digest=compiled.hash,
        ir=Path(*files[:1]),
        arch=_arch(metadata.target.arch),
        threads=32 * metadata.num_warps,
        shared_bytes=metadata.shared,
        names=[name for _, name, _, _ in parameters] + ["global scratch", "profile scratch"],
        pointers=frozenset(i for i, is_pointer in enumerate(pointers) if is_pointer),
        arguments=lambda args: [get(args[index]) for index, _, _, get in parameters] + scratch,
        obstacle="" if files else "Triton kept no LLVM IR for it",
        blocks=metadata.num_ctas,
    )


def trace_launcher(launcher: Any, args: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
    """Runs Inductor's launcher function on symbolic sizes: the grid, and what follows it."""
    calls: list[Sequence[Any]] = []
    scope = {
        **launcher.__globals__,
        "runner": lambda *call: calls.append(call),
        "bin": types.SimpleNamespace(launch_metadata=lambda *call: None),
        "max": functools.partial(fold, "max"),
        "min": functools.partial(fold, "min"),
    }
    try:
        types.FunctionType(launcher.__code__, scope)(*args, stream=None)
    except TypeError as error:
        raise Inexpressible(f"its grid ({error})") from None
    return calls[0][:3], calls[0][3:]
