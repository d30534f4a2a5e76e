"""Where a NumPy, PyTorch or CuPy tensor lies in its storage. None of them is imported."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from kcheck._errors import InputError

Span = tuple[int, int]
"""A first byte, and one past the last."""

_WIDEST_ACCESS = 16


@dataclass(frozen=True)
class View:
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: str
    offset: int
    storage_bytes: int
    storage: object
    """Equal for views of one storage."""
    item_bytes: int
    address: int
    """Of the storage; 0 if it has none."""
    is_on_gpu: bool


def hulls(spans: Iterable[Span]) -> dict[Span, Span]:
    """For each span, the least that holds it and all that overlap it, also by way of others."""
    found: dict[Span, Span] = {}
    group: list[Span] = []
    end = 0
    for span in sorted(set(spans)):
        if not group or span[0] >= end:
            group, end = [], span[1]
        group.append(span)
        end = max(end, span[1])
        found.update(dict.fromkeys(group, (group[0][0], end)))
    return found


def overlapping_starts(spans: Sequence[Span]) -> tuple[int, ...]:
    """For the key of a verdict: empty unless distinct storages overlap, as foreign ones may."""
    ordered = sorted(set(spans))
    if all(low[1] <= high[0] for low, high in pairwise(ordered)):
        return ()
    return tuple(start - ordered[0][0] for start, _ in spans)


class Storages:
    """Those of one launch. Foreign memory, as from DLPack, may overlap and may start anywhere."""

    def __init__(self, views: Iterable[View], keeps_alignment: bool) -> None:
        self._hulls = hulls(_span(view) for view in views if view.address and view.storage_bytes)
        self._keeps_alignment = keeps_alignment

    def place(self, view: View) -> View:
        """The view in a storage that is aligned and overlaps no other, as a manifest's is."""
        if _span(view) not in self._hulls:
            return view
        start, end = self._hulls[_span(view)]
        # Memory of the host only stands for that of a GPU, so its address says nothing.
        if view.is_on_gpu and self._keeps_alignment:
            start -= start % _WIDEST_ACCESS
        skipped, rest = divmod(view.address - start, view.item_bytes)
        if rest:
            raise InputError("the tensor's offset is no whole number of elements")
        return replace(
            view,
            offset=view.offset + skipped,
            storage_bytes=end - start,
            storage=(start, end),
            address=start,
        )


def _span(view: View) -> Span:
    return view.address, view.address + view.storage_bytes


def view_of(tensor: Any) -> View | None:
    """None for what is no tensor."""
    if hasattr(tensor, "untyped_storage"):
        return _torch_view(tensor)
    if _interface(tensor) is not None:
        return _array_view(tensor)
    return None


def dtype_name(name: str, item_bytes: int) -> str:
    """Types that kcheck does not know only matter for their size."""
    name = name.removeprefix("torch.")
    widths = ("8", "16", "32", "64")
    known = {"bool", "bfloat16", "float16", "float32", "float64"}
    if name in known or name.removeprefix("u").removeprefix("int") in widths:
        return name
    if item_bytes not in (1, 2, 4, 8):
        raise InputError(f"elements of type {name} are not supported; view them as smaller ones")
    return {1: "f8", 2: "f16", 4: "f32", 8: "f64"}[item_bytes]


def _torch_view(tensor: Any) -> View:
    storage = tensor.untyped_storage()
    return View(
        shape=tuple(tensor.shape),
        strides=tuple(tensor.stride()),
        dtype=dtype_name(str(tensor.dtype), tensor.element_size()),
        offset=tensor.storage_offset(),
        storage_bytes=storage.nbytes(),
        # Meta tensors have no address.
        storage=(storage.data_ptr() or id(storage), storage.nbytes()),
        item_bytes=tensor.element_size(),
        address=storage.data_ptr(),
        is_on_gpu=getattr(tensor, "is_cuda", False),
    )


def _interface(array: Any) -> dict[str, Any] | None:
    if isinstance(array, type):
        return None
    interface = getattr(array, "__cuda_array_interface__", None)
    return interface or getattr(array, "__array_interface__", None)


def _layout(array: Any) -> tuple[int, tuple[int, ...], tuple[int, ...], int]:
    """The address, shape, strides in bytes and item size."""
    interface = _interface(array)
    assert interface is not None
    shape = tuple(interface["shape"])
    item = array.dtype.itemsize if hasattr(array, "dtype") else int(interface["typestr"][2:])
    strides, step = [], item
    for size in reversed(shape):
        strides.append(step)
        step *= size
    return interface["data"][0], shape, tuple(interface.get("strides") or reversed(strides)), item


def _extent(array: Any) -> tuple[int, int]:
    """The first address that it covers, and one past the last."""
    address, shape, strides, item = _layout(array)
    if 0 in shape:
        return address, address
    spans = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
    below, above = sum(min(span, 0) for span in spans), sum(max(span, 0) for span in spans)
    return address + below, address + above + item


def _array_view(array: Any) -> View:
    address, shape, strides, item = _layout(array)
    # A pool rounds its blocks up, so the storage is what the outermost array covers.
    owner = base = array
    while (base := getattr(base, "base", None)) is not None:
        if _interface(base) is not None:
            owner = base
    start, end = _extent(owner)
    offset = address - start if end > start else 0
    if any(step % item for step in (*strides, offset)):
        raise InputError("the array's strides or offset are no whole number of elements")
    return View(
        shape=shape,
        strides=tuple(stride // item for stride in strides),
        dtype=dtype_name(str(getattr(array, "dtype", "")), item),
        offset=offset // item,
        storage_bytes=end - start,
        storage=(start, end),
        item_bytes=item,
        address=start,
        is_on_gpu=hasattr(array, "__cuda_array_interface__"),
    )
