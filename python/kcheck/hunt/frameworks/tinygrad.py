"""tinygrad."""

from kcheck.hunt.chain import Tensor
from kcheck.hunt.frameworks.spelling import Body, Framework, Settings, Spelling, listed

_WINDOW = "stride={stride}, dilation={dilation}, padding={padding}"

_SPELLINGS: dict[str, Spelling] = {
    "narrow": "{x}[{index}]",
    "strided_slice": "{x}[{index}]",
    "reversed_slice": "{x}[{index}]",
    "select": "{x}[{index}]",
    "split": "{x}.split({parts}, {axis})[{part}]",
    "flip": "{x}.flip({axis})",
    "roll": "{x}.roll({shift}, {axis})",
    "permute": "{x}.permute{order}",
    "expand": "{x}.unsqueeze({axis}).expand{shape}",
    "merge_axes": "{x}.reshape{shape}",
    "split_axis": "{x}.reshape{shape}",
    "reshape": "{x}.reshape{shape}",
    "unfold": "{x}.unfold({axis}, {size}, {step})",
    "diagonal": "{x}.diagonal({offset}, -2, -1)",
    "triangle": "{x}.{side}({offset})",
    "tile": "{x}.repeat{counts}",
    "repeat_interleave": "{x}.repeat_interleave({count}, {axis})",
    "cat": lambda call: f"Tensor.cat({listed(call.parts)}, dim={{axis}})",
    "stack": "{x}.stack({other}, dim={axis})",
    "pad_constant": "{x}.pad({widths})",
    "pad_negative": "{x}.pad({widths})",
    "pad_reflect": '{x}.pad({widths}, "reflect")',
    "pad_replicate": '{x}.pad({widths}, "replicate")',
    "pad_circular": '{x}.pad({widths}, "circular")',
    "contiguous": "{x}.contiguous()",
    "take": "{x}[{at}{ids}]",
    "take_negative": "{x}[{at}{ids}]",
    "embedding": "{x}[{ids}]",
    "take_pairs": "{x}[{rows}, {columns}]",
    "gather": "{x}.gather({axis}, {ids})",
    # It makes one operation for each index along the axis.
    "scatter": lambda call: "{x}.scatter({axis}, {ids}, {src})" if call.count <= 16 else None,
    "scatter_add": '{x}.scatter_reduce({axis}, {ids}, {src}, "sum")',
    "one_hot": "{x} * {ids}.one_hot({classes}).cast({x}.dtype)",
    "cross_entropy": '{x}.cross_entropy({ids}, reduction="none")',
    "resize_nearest": lambda call: f'{{x}}.interpolate({{size}}, "nearest{"-exact" * call.exact}")',
    "resize_linear": '{x}.interpolate({size}, "linear", {align_corners})',
    "upsample": '{x}.interpolate({size}, "nearest")',
    "max_pool": f"{{x}}.max_pool2d({{kernel}}, {_WINDOW}, ceil_mode={{ceil_mode}})",
    "avg_pool": f"{{x}}.avg_pool2d({{kernel}}, {_WINDOW}, ceil_mode={{ceil_mode}}, "
    "count_include_pad={count_include_pad})",
    "conv": f"{{x}}.conv2d({{weight}}, groups={{groups}}, {_WINDOW})",
    "conv_transpose": f"{{x}}.conv_transpose2d({{weight}}, groups={{groups}}, {_WINDOW}, "
    "output_padding={output_padding})",
    "double": "{x} * 2",
    "add": "{x} + {other}",
    "cast": "{x}.cast(dtypes.{dtype})",
    "bitcast": "{x}.bitcast(dtypes.{dtype})",
    "sum": "{x}.sum({axes}, {keep})",
    "max": "{x}.max({axes}, {keep})",
    "var": "{x}.var({axes}, {keep}, correction=0)",
    "argmax": "{x}.argmax({axis}, {keep}).cast(dtypes.int64)",
    "cumsum": "{x}.cumsum({axis})",
    "cumprod": "{x}.cumprod({axis})",
    "softmax": "{x}.softmax({axis})",
    "layer_norm": "{x}.layernorm() * {weight}",
    # A sort of n elements is log(n)^2 kernels.
    "sort": lambda call: "{x}.sort({axis})[0]" if call.before.shape[call.axis] <= 16 else None,
    "topk": lambda call: "{x}.topk({k}, {axis})[0]" if call.before.shape[call.axis] <= 16 else None,
    "matmul": "{x} @ {weight}",
}


def _tensor(tensor: Tensor) -> str:
    return f"Tensor.empty({tensor.shape}, dtype=dtypes.{tensor.dtype})"


def _frame(body: Body, settings: Settings) -> str:
    lines = [f"{name} = {_tensor(tensor)}" for name, tensor in body.inputs.items()]
    lines += [f"session.assume({n}, {t.values})" for n, t in body.inputs.items() if t.values]
    inputs = "\n    ".join(lines)
    result = "y"
    if "backward" in body.modes:
        result = f"y.gradient(x, gradient={_tensor(body.result)})[0]"
    return f"""\
import kcheck
from tinygrad import Tensor, dtypes

with kcheck.tinygrad.checking("{settings.arch}", {settings.keywords()}) as session:
    {inputs}
{body.indented(1)}
    {result}.contiguous().realize()
"""


TINYGRAD = Framework(
    "tinygrad",
    "tinygrad",
    ["tinygrad"],
    _SPELLINGS,
    {"backward": 0.25},
    _frame,
    costly=("sort", "topk"),
)
