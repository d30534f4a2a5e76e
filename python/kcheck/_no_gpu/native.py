"""The few questions that PyTorch's C++ asks the CUDA driver outside any operator.

Autograd asks them even of fake tensors, and Python has no say in the answers. So for the length of
a block, the object through which libtorch reaches CUDA gets another table of virtual functions.
"""

import contextlib
import ctypes
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from kcheck._frameworks import TORCH

_CUDA = 1
"""Its `c10::DeviceType`."""
_Method = ctypes.CFUNCTYPE(ctypes.c_size_t)
_WORD = ctypes.sizeof(ctypes.c_void_p)
_BEFORE_METHODS = 2
"""A table starts with an offset and the class's type information."""


def _symbol(library: str, name: str) -> Any:
    try:
        return ctypes.CDLL(str(Path(torch.__file__).parent / "lib" / library))[name]
    except (OSError, AttributeError) as error:
        raise TORCH.incompatible(str(error)) from error


def _returned_pointer(library: str, name: str) -> int:
    function = _symbol(library, name)
    function.restype = ctypes.c_void_p
    return function()


def _virtual_methods() -> list[str]:
    """Those of `at::CUDAHooksInterface` in the order of its table, from the installed headers."""
    methods = ["complete destructor", "deleting destructor"]
    for name in ("AcceleratorHooksInterface", "CUDAHooksInterface"):
        header = Path(torch.__file__).parent / f"include/ATen/detail/{name}.h"
        if not header.is_file():
            raise TORCH.incompatible(f"it has no {header}")
        text = re.sub(r"//.*", "", header.read_text())
        declared = re.findall(r"\bvirtual\s[^(~;]*?(\w+)\s*\(", text)
        methods += [method for method in declared if method not in methods]
    return methods


@contextlib.contextmanager
def answering_for_the_driver() -> Iterator[None]:
    answers = {
        "init": 0,
        "hasPrimaryContext": False,
        "isPinnedPtr": False,
        "getPinnedMemoryAllocator": _returned_pointer("libc10.so", "_ZN3c1015GetCPUAllocatorEv"),
        "supportsDepthwiseConvolutionWithCuDNN": True,
        "supportsBFloat16ConvolutionWithCuDNNv8": True,
    }
    methods = _virtual_methods()
    if missing := answers.keys() - set(methods):
        raise TORCH.incompatible(f"at::CUDAHooksInterface has no {min(missing)}")
    hooks = _returned_pointer("libtorch_cpu.so", "_ZN2at6detail12getCUDAHooksEv")
    pointer = ctypes.c_size_t.from_address(hooks)
    original = pointer.value
    table_type = ctypes.c_void_p * (_BEFORE_METHODS + len(methods))
    table = table_type(*table_type.from_address(original - _BEFORE_METHODS * _WORD))
    callbacks = {name: _Method(lambda answer=answer: answer) for name, answer in answers.items()}
    for name, callback in callbacks.items():
        table[_BEFORE_METHODS + methods.index(name)] = ctypes.cast(callback, ctypes.c_void_p)
    pointer.value = ctypes.addressof(table) + _BEFORE_METHODS * _WORD
    try:
        yield
    finally:
        pointer.value = original


@contextlib.contextmanager
def guarding_no_device() -> Iterator[None]:
    """Installs the device guard that PyTorch keeps for fake tensors, which it never takes back."""
    registry = _symbol("libc10.so", "_ZN3c104impl26device_guard_impl_registryE")
    require_init = _symbol(
        "libtorch_python.so", "_ZN5torch5utils24set_requires_device_initEN3c1010DeviceTypeEb"
    )
    guards = ctypes.cast(registry, ctypes.POINTER(ctypes.c_size_t))
    original = guards[_CUDA]
    TORCH.find("torch._C", "_ensureCUDADeviceGuardSet")()
    try:
        yield
    finally:
        guards[_CUDA] = original
        require_init(_CUDA, True)
