"""Guesses the launches that a call of a graph will make, so that they can be checked side by side.

A wrong guess costs only time: a verdict is used for the launch that it is about and for no other.
"""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from kcheck import _triton
from kcheck._errors import Inexpressible, InputError
from kcheck._frameworks import TORCH
from kcheck._inductor.launcher import kernel_behind, traced
from kcheck._inductor.wrapper import Storage, Tensor, Wrapper
from kcheck._launch import Launch

_KINDS = {"fp": "float", "bf": "bfloat", "i": "int", "u": "uint"}


def forecast(
    graph: Any, inputs: Sequence[Any], kernel_of: Callable[[Any], _triton.Kernel]
) -> Iterator[tuple[_triton.Kernel, Launch]]:
    module = sys.modules.get(f"torch._inductor.runtime.compile_tasks.{graph.cache_key}")
    for name, arguments in Wrapper(graph.source_code, None).calls(inputs):
        with contextlib.suppress(Inexpressible, InputError, AttributeError, LookupError, TypeError):
            tuner = getattr(module, name)
            args = _as_tensors(arguments, list(tuner.triton_meta["signature"].values()))
            for launcher in tuner.launchers:
                kernel = kernel_of(kernel_behind(launcher))
                yield kernel, kernel.launch(*traced(launcher, kernel, args))


def _as_tensors(arguments: Sequence[Any], types: Sequence[str]) -> list[Any]:
    """With tensors that take no memory."""
    torch, args = TORCH.find("torch"), list(arguments)
    storages: dict[Storage, Any] = {}
    for position, value in enumerate(arguments):
        if isinstance(value, Tensor):
            kind, bits = re.findall(r"(\w+?)(\d+)$", types[position])[0]
            dtype = torch.bool if bits == "1" else getattr(torch, _KINDS[kind] + bits)
            if value.storage not in storages:
                elements = value.storage.elements
                storages[value.storage] = torch.empty(elements, dtype=dtype, device="meta")
            try:
                whole = storages[value.storage]
                args[position] = whole.as_strided(value.shape, value.strides, value.offset)
            except RuntimeError as error:
                raise Inexpressible(str(error)) from None
    return args
