"""PyTorch, under `torch.compile`."""

from collections.abc import Sequence
from typing import Any

from kcheck.hunt.chain import Tensor
from kcheck.hunt.frameworks.spelling import Body, Framework, Settings, Spelling, listed


def _ids(text: str, *dtypes: str) -> Spelling:
    """PyTorch takes no narrower indices."""

    def spell(call: Any) -> str | None:
        used = [value for name, value in vars(call).items() if name.endswith("_dtype")]
        return text if set(used) <= set(dtypes or ("int32", "int64")) else None

    return spell


def _linear(call: Any) -> str:
    mode = ("linear", "bilinear", "trilinear")[call.n - 1]
    return f'F.interpolate({{x}}, {{size}}, mode="{mode}", align_corners={{align_corners}})'


_SPELLINGS: dict[str, Spelling] = {
    "narrow": "{x}[{index}]",
    "strided_slice": "{x}[{index}]",
    "select": "{x}[{index}]",
    "slice_scatter": "{x}.slice_scatter({src}, {axis}, {start}, {stop}, {step})",
    "split": "{x}.split({parts}, {axis})[{part}]",
    "flip": "{x}.flip({axis})",
    "roll": "{x}.roll({shift}, {axis})",
    "permute": "{x}.permute{order}",
    "expand": "{x}.unsqueeze({axis}).expand{shape}",
    "merge_axes": "{x}.reshape{shape}",
    "split_axis": "{x}.reshape{shape}",
    "reshape": "{x}.reshape{shape}",
    "unfold": "{x}.unfold({axis}, {size}, {step})",
    # It addresses the storage, so the storage must be exactly the tensor.
    "as_strided": "{x}.clone(memory_format=torch.contiguous_format)"
    ".as_strided({shape}, {strides}, {start})",
    "diagonal": "{x}.diagonal({offset}, -2, -1)",
    "diagonal_scatter": "{x}.diagonal_scatter({src}, {offset}, -2, -1)",
    "diag_embed": "{x}.diag_embed({offset})",
    "triangle": "{x}.{side}({offset})",
    "tile": "{x}.repeat{counts}",
    "repeat_interleave": "{x}.repeat_interleave({count}, {axis})",
    "cat": lambda call: f"torch.cat([{listed(call.parts)}], {{axis}})",
    "stack": "torch.stack([{x}, {other}], {axis})",
    "pad_constant": "F.pad({x}, {from_last})",
    "pad_negative": "F.pad({x}, {from_last})",
    "pad_reflect": 'F.pad({x}, {from_last}, "reflect")',
    "pad_replicate": 'F.pad({x}, {from_last}, "replicate")',
    "pad_circular": 'F.pad({x}, {from_last}, "circular")',
    "pixel_shuffle": "F.pixel_shuffle({x}, {factor})",
    "contiguous": "{x}.contiguous()",
    "take": _ids("{x}.index_select({axis}, {ids})"),
    "take_negative": _ids("{x}[{at}{ids}]"),
    "embedding": _ids("F.embedding({ids}, {x})"),
    "take_pairs": _ids("{x}[{rows}, {columns}]"),
    "gather": _ids("{x}.gather({axis}, {ids})"),
    "scatter": _ids("{x}.scatter({axis}, {ids}, {src})"),
    "scatter_add": _ids("{x}.scatter_add({axis}, {ids}, {src})"),
    "index_put": _ids("{x}.index_put(({ids},), {src}, {accumulate})"),
    "index_add": _ids("{x}.index_add({axis}, {ids}, {src})"),
    "one_hot": _ids("{x} * F.one_hot({ids}, {classes}).to({x}.dtype)", "int64"),
    "cross_entropy": _ids('F.cross_entropy({x}, {ids}, reduction="none")', "int64"),
    "resize_nearest": lambda call: (
        'F.interpolate({x}, {size}, mode="nearest-exact")'
        if call.exact
        else "F.interpolate({x}, {size})"
    ),
    "resize_linear": _linear,
    "resize_cubic": 'F.interpolate({x}, {size}, mode="bicubic", align_corners={align_corners})',
    "upsample": "F.interpolate({x}, scale_factor={factor})",
    "adaptive_avg_pool": "F.adaptive_avg_pool{n}d({x}, {size})",
    "adaptive_max_pool": "F.adaptive_max_pool{n}d({x}, {size})",
    "max_pool": "F.max_pool{n}d({x}, {kernel}, {stride}, {padding}, {dilation}, {ceil_mode})",
    "avg_pool": "F.avg_pool{n}d({x}, {kernel}, {stride}, {padding}, {ceil_mode}, "
    "{count_include_pad})",
    "conv": "F.conv{n}d({x}, {weight}, None, {stride}, {padding}, {dilation}, {groups})",
    "conv_transpose": "F.conv_transpose{n}d({x}, {weight}, None, {stride}, {padding}, "
    "{output_padding}, {groups}, {dilation})",
    "grid_sample": 'F.grid_sample({x}, {grid}, "{mode}", "{padding_mode}", {align_corners})',
    "double": "{x} * 2",
    "add": "{x} + {other}",
    "cast": "{x}.to(torch.{dtype})",
    "bitcast": "{x}.flatten().clone(memory_format=torch.contiguous_format)"
    ".view(torch.{dtype}).view{shape}",
    "sum": "{x}.sum({axes}, {keep})",
    "max": "{x}.amax({axes}, {keep})",
    "var": "{x}.var({axes}, correction=0, keepdim={keep})",
    "argmax": "{x}.argmax({axis}, {keep})",
    "cumsum": "{x}.cumsum({axis})",
    "cumprod": "{x}.cumprod({axis})",
    "softmax": "{x}.softmax({axis})",
    "layer_norm": "F.layer_norm({x}, {weight}.shape, {weight})",
    "rms_norm": "F.rms_norm({x}, {weight}.shape, {weight})",
    "group_norm": "F.group_norm({x}, {groups}, {weight})",
    "sort": "{x}.sort({axis}).values",
    "argsort": "{x}.argsort({axis})",
    "topk": "{x}.topk({k}, {axis}).values",
    "matmul": "{x} @ {weight}",
    "bucketize": "torch.bucketize({x}, {boundaries})",
}

_OPTIONS = {
    "nd-tiling": "triton.prefer_nd_tiling",
    "cooperative": "triton.cooperative_reductions",
    "max-autotune": "max_autotune",
}


def _tensor(tensor: Tensor, modes: Sequence[str]) -> str:
    dtype = f"torch.{tensor.dtype}"
    if tensor.values is None:
        shape = tensor.shape[::-1] if "transposed" in modes else tensor.shape
        text = f'torch.empty({shape}, dtype={dtype}, device="cuda")'
        if "offset" in modes:
            text = (
                f'torch.empty({tensor.elements + 1}, dtype={dtype}, device="cuda")[1:].view{shape}'
            )
        text += f".permute{tuple(reversed(range(tensor.rank)))}" * ("transposed" in modes)
        return text + ".requires_grad_()" * ("backward" in modes and tensor.is_float)
    # They have both extremes, and differ if there are no more of them than of values.
    spread = f"{tensor.values[-1]}, {tensor.values[0]}, {tensor.elements}, dtype=torch.float64"
    return f'torch.linspace({spread}).round().view({tensor.shape}).to("cuda", {dtype})'


def _frame(body: Body, settings: Settings) -> str:
    backward, names = "backward" in body.modes, ", ".join(body.inputs)
    options = {_OPTIONS[mode]: True for mode in body.modes if mode in _OPTIONS}
    how = ", dynamic=True" * ("dynamic" in body.modes) + f", options={options}" * bool(options)
    lines = [f"{name} = {_tensor(tensor, body.modes)}" for name, tensor in body.inputs.items()]
    lines.append(f"y = torch.compile(f{how})({names})")
    lines += ["y.backward(torch.empty_like(y))"] * backward
    run = "\n    ".join(lines)
    return f"""\
import kcheck
import torch
import torch.nn.functional as F


def f({names}):
{body.indented(1)}
    return y


with kcheck.torch.checking("{settings.arch}", {settings.keywords()}) as session:
    {run}
"""


INDUCTOR = Framework(
    "inductor",
    "torch",
    ["torch", "torch._dynamo", "torch._inductor.compile_fx", "triton"],
    _SPELLINGS,
    {
        "backward": 0.25,
        "dynamic": 0.15,
        "transposed": 0.1,
        "offset": 0.05,
        "nd-tiling": 0.05,
        "cooperative": 0.05,
        "max-autotune": 0,
    },
    _frame,
)
