"""Where a NumPy, PyTorch or CuPy tensor lies in its storage. None of them is imported."""

from dataclasses import dataclass
from typing import Any

from kcheck._errors import InputError


@dataclass(frozen=True)
class View:
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: str
    offset: int
    storage_bytes: int
    storage: object
    """Equal for views of one storage."""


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
    )
