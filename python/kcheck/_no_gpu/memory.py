"""Tensors on a GPU that is not there, and which of their bytes are known.

They are ordinary CUDA tensors whose address lies in host memory. Its pages are touched only where
something is really computed, so a large tensor costs address space alone.
"""

import mmap
import weakref
from collections.abc import Sequence
from typing import Any

import torch

from kcheck._errors import InputError, UnknownContents

DEVICE = torch.device("cuda", 0)
_MAP_NORESERVE = 0x4000
_INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
_LARGEST_MASK = 1 << 27


class Allocation:
    """What stands behind one storage."""

    def __init__(self, size: int) -> None:
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
        pages = mmap.mmap(-1, max(size, 1), flags)
        self.host = torch.frombuffer(pages, dtype=torch.uint8).untyped_storage()
        self.known: Any = False
        """True, False, or a storage of the same size whose bytes are 0xff where it is known."""

    def forget(self) -> None:
        self.known = False


class Memory:
    """Makes the tensors of one session."""

    def __init__(self) -> None:
        self._allocations: weakref.WeakSet[Allocation] = weakref.WeakSet()

    def storage(self, size: int) -> Any:
        allocation = Allocation(size)
        self._allocations.add(allocation)
        address = allocation.host.data_ptr() if size else 0
        storage = torch._C._construct_storage_from_data_pointer(address, DEVICE, size)
        # PyTorch keeps a storage's Python object for as long as any tensor uses the storage.
        storage._kcheck_allocation = allocation
        return storage

    def empty(self, shape: Sequence[int], strides: Sequence[int], dtype: Any) -> Any:
        layout = {"size": shape, "stride": strides, "dtype": dtype, "storage_offset": 0}
        storage = self.storage(extent(shape, strides) * dtype.itemsize)
        return torch._C._construct_CUDA_Tensor_From_Storage_And_Metadata(layout, storage)

    def like(self, tensor: Any) -> Any:
        return self.empty(tensor.shape, tensor.stride(), tensor.dtype)

    def clone(self, storage: Any, size: int) -> Any:
        """A storage of `size` bytes that starts as a copy of another."""
        copy = self.storage(size)
        source, target = (_bytes(each, min(size, storage.nbytes())) for each in (storage, copy))
        if source.numel() and is_known(source):
            on_host(target).copy_(on_host(source))
            mark(target, known=True)
        return copy

    def resize(self, tensor: Any, shape: Sequence[int], strides: Sequence[int]) -> None:
        storage, offset = tensor.untyped_storage(), tensor.storage_offset()
        needed = (offset + extent(shape, strides)) * tensor.element_size()
        if needed > storage.nbytes():
            storage = self.clone(storage, needed)
        tensor.set_(storage, offset, shape, strides)

    def forget_everything(self) -> None:
        for allocation in list(self._allocations):
            allocation.forget()


def extent(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many elements a storage needs."""
    if 0 in shape:
        return 0
    return 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))


def allocation_of(tensor: Any) -> Allocation:
    allocation = getattr(tensor.untyped_storage(), "_kcheck_allocation", None)
    if allocation is None:
        raise InputError(
            "a tensor on a real GPU is used in a block that runs without one; "
            "create it inside the block"
        )
    return allocation


def _bytes(storage: Any, count: int) -> Any:
    layout = {"size": [count], "stride": [1], "dtype": torch.uint8, "storage_offset": 0}
    return torch._C._construct_CUDA_Tensor_From_Storage_And_Metadata(layout, storage)


def _same_view(tensor: Any, storage: Any, dtype: Any) -> Any:
    view = torch.empty(0, dtype=dtype, device="cpu")
    return view.set_(storage, tensor.storage_offset(), tensor.shape, tensor.stride())


def on_host(tensor: Any) -> Any:
    """The same memory as a CPU tensor."""
    if not tensor.is_cuda:
        return tensor
    view = _same_view(tensor, allocation_of(tensor).host, tensor.dtype)
    torch._C._set_conj(view, tensor.is_conj())
    torch._C._set_neg(view, tensor.is_neg())
    return view


def mask_of(tensor: Any) -> Any:
    """A CPU tensor like it, to read or write, that holds -1 where an element is known."""
    allocation = allocation_of(tensor)
    if isinstance(allocation.known, bool):
        size, byte = allocation.host.nbytes(), -allocation.known
        mask = torch.full([size], byte, dtype=torch.int8, device="cpu")
        allocation.known = mask.untyped_storage()
    if tensor.element_size() in _INTEGERS:
        return _same_view(tensor, allocation.known, _INTEGERS[tensor.element_size()])
    return torch.view_as_real(_same_view(tensor, allocation.known, tensor.dtype)).view(torch.int64)


def is_known(tensor: Any) -> bool:
    if not tensor.is_cuda or not tensor.numel():
        return True
    known = allocation_of(tensor).known
    return known if isinstance(known, bool) else bool((mask_of(tensor) == -1).all())


def unknown_contents(action: str) -> UnknownContents:
    return UnknownContents(
        f"{action} needs contents that were never computed. With no GPU, what comes from a kernel "
        "or from torch.empty holds no values, and nor does a large tensor"
    )


def mark(tensor: Any, known: bool) -> None:
    """Records that all its elements were just written."""
    if not tensor.is_cuda or not tensor.numel():
        return
    allocation = allocation_of(tensor)
    size = allocation.host.nbytes()
    is_dense = torch._prims_common.is_non_overlapping_and_dense_or_false(tensor)
    if allocation.known is known or (is_dense and tensor.numel() * tensor.element_size() == size):
        allocation.known = known
    elif size > _LARGEST_MASK:
        allocation.forget()
    else:
        mask_of(tensor).fill_(-known)
