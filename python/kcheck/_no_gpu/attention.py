"""Chooses a kernel for `scaled_dot_product_attention`, for which PyTorch would ask the GPU.

None of them is Triton's, but the choice decides what Inductor generates around it.
"""

import functools
from typing import Any

import torch
from torch.nn.attention import SDPBackend

_ATEN = torch.ops.aten
_MASK_ALIGNMENT = 8


def register(library: Any) -> None:
    original = torch.library.get_kernel("aten::scaled_dot_product_attention", "CPU")
    kernel = torch.compiler.disable(functools.partial(_attend, original))
    library.m.impl("scaled_dot_product_attention", "CompositeImplicitAutograd", kernel, False)


def choice(
    query: Any,
    key: Any,
    value: Any,
    mask: Any = None,
    dropout: float = 0.0,
    is_causal: bool = False,
    **options: Any,
) -> int:
    tensors, allowed = (query, key, value), torch.backends.cuda
    if any(each.dim() != 4 or each.stride(-1) != 1 or not each.numel() for each in tensors):
        return int(SDPBackend.MATH)
    width = query.size(-1)
    if (
        allowed.flash_sdp_enabled()
        and query.dtype in (torch.float16, torch.bfloat16)
        and mask is None
        and width == value.size(-1) <= 256
        and width % 8 == 0
        and (not is_causal or query.size(2) == key.size(2))
    ):
        return int(SDPBackend.FLASH_ATTENTION)
    if (
        allowed.mem_efficient_sdp_enabled()
        and query.dtype != torch.float64
        and query.shape[:2] == key.shape[:2]
        and all(each.size(-1) * each.element_size() % 16 == 0 for each in tensors)
    ):
        return int(SDPBackend.EFFICIENT_ATTENTION)
    return int(SDPBackend.MATH)


def _attend(
    original: Any,
    query: Any,
    key: Any,
    value: Any,
    mask: Any = None,
    dropout: float = 0.0,
    is_causal: bool = False,
    **options: Any,
) -> Any:
    tensors = (query, key, value)
    if not query.is_cuda:
        keys = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
        return original.call_boxed(keys, *tensors, mask, dropout, is_causal, **options)
    backend, scale = choice(*tensors, mask, dropout, is_causal), options.get("scale")
    if backend == int(SDPBackend.FLASH_ATTENTION):
        flash = _ATEN._scaled_dot_product_flash_attention
        return flash(*tensors, dropout, is_causal, scale=scale)[0]
    if mask is not None and mask.dtype == torch.bool:
        kept, dropped = (
            torch.scalar_tensor(bias, dtype=query.dtype, device=mask.device)
            for bias in (0.0, -torch.inf)
        )
        mask = torch.where(mask, kept, dropped)
    if backend == int(SDPBackend.MATH):
        math = _ATEN._scaled_dot_product_attention_math
        return math(*tensors, mask, dropout, is_causal, **options)[0]
    if mask is not None:
        length = mask.size(-1)
        if mask.stride(-1) != 1 or any(step % _MASK_ALIGNMENT for step in mask.stride()[:-1]):
            padding = _MASK_ALIGNMENT - length % _MASK_ALIGNMENT
            mask = torch.nn.functional.pad(mask, (0, padding))[..., :length]
        mask = mask.expand(*query.shape[:3], key.size(2))
    for_backward = torch.is_grad_enabled() and any(each.requires_grad for each in tensors)
    efficient = _ATEN._scaled_dot_product_efficient_attention
    return efficient(*tensors, mask, for_backward, dropout, is_causal, scale=scale)[0]
