"""Apache TVM's Relax, with its default pipeline for CUDA."""

from typing import Any

from kcheck.hunt.frameworks.spelling import Body, Framework, Settings, Spelling, listed

_SLICE = "R.strided_slice({x}, [{axis}], [{start}], [{stop}], [{step}])"
_WINDOW = "strides={stride}, padding={padding}, dilation={dilation}"


def _pad(mode: str) -> Spelling:
    return lambda call: f'R.nn.pad({{x}}, {list(sum(call.widths, ()))}, "{mode}")'


def _resize(call: Any, method: str, coordinates: str, rounding: str = "round") -> str | None:
    if call.n == 1:
        return None
    how = f'coordinate_transformation_mode="{coordinates}", rounding_method="{rounding}"'
    return f'R.image.resize{{n}}d({{x}}, {{size}}, method="{method}", {how})'


def _interpolate(method: str) -> Spelling:
    return lambda call: _resize(
        call, method, "align_corners" if call.align_corners else "half_pixel"
    )


def _nearest(call: Any) -> str | None:
    if getattr(call, "exact", False):
        return _resize(call, "nearest_neighbor", "half_pixel")
    return _resize(call, "nearest_neighbor", "asymmetric", "floor")


def _index_put(call: Any) -> str:
    if call.before.rank == 1:
        return "R.index_put({x}, ({ids},), {src}, {accumulate})"
    reduction = "add" if call.accumulate else "update"
    return f'R.scatter_nd({{x}}, R.expand_dims({{ids}}, 1), {{src}}, "{reduction}")'


def _group_norm(call: Any) -> str:
    axes = list(range(2, call.before.rank))
    return f"R.nn.group_norm({{x}}, {{weight}}, {{weight}}, {{groups}}, 1, {axes})"


_SPELLINGS: dict[str, Spelling] = {
    "narrow": _SLICE,
    "strided_slice": _SLICE,
    "reversed_slice": "R.strided_slice({x}, [{axis}], [{start}], [{stop}], [-{step}])",
    "select": 'R.take({x}, R.const({position}, "int64"), {axis})',
    "slice_scatter": "R.slice_scatter({x}, {src}, {start}, {stop}, {step}, {axis})",
    "split": "R.split({x}, [{first}], {axis})[{part}]",
    "flip": "R.flip({x}, {axis})",
    "permute": "R.permute_dims({x}, {order})",
    "expand": "R.broadcast_to(R.expand_dims({x}, {axis}), {shape})",
    "merge_axes": "R.reshape({x}, {shape})",
    "split_axis": "R.reshape({x}, {shape})",
    "reshape": "R.reshape({x}, {shape})",
    "triangle": "R.{side}({x}, {offset})",
    "tile": "R.tile({x}, {counts})",
    "repeat_interleave": "R.repeat({x}, {count}, {axis})",
    "cat": lambda call: f"R.concat([{listed(call.parts)}], {{axis}})",
    "stack": "R.stack([{x}, {other}], {axis})",
    "pad_constant": _pad("constant"),
    "pad_reflect": _pad("reflect"),
    "pad_replicate": _pad("replicate"),
    "pad_circular": _pad("circular"),
    "pixel_shuffle": "R.nn.pixel_shuffle({x}, {factor})",
    "take": "R.take({x}, {ids}, {axis})",
    "take_negative": 'R.take({x}, {ids}, {axis}, mode="wrap")',
    "embedding": "R.take({x}, {ids}, 0)",
    "take_pairs": "R.index_tensor({x}, [{rows}, {columns}])",
    "gather": "R.gather_elements({x}, {ids}, {axis})",
    "scatter": "R.scatter_elements({x}, {ids}, {src}, {axis})",
    "scatter_add": 'R.scatter_elements({x}, {ids}, {src}, {axis}, "add")',
    "index_put": _index_put,
    "one_hot": "R.multiply({x}, "
    'R.astype(R.one_hot({ids}, R.prim_value(1), R.prim_value(0), {classes}), "{dtype}"))',
    "cross_entropy": 'R.nn.nll_loss(R.nn.log_softmax({x}), {ids}, reduction="none")',
    "resize_nearest": _nearest,
    "resize_linear": _interpolate("linear"),
    "resize_cubic": _interpolate("cubic"),
    "upsample": _nearest,
    "adaptive_avg_pool": "R.nn.adaptive_avg_pool{n}d({x}, {size})",
    "max_pool": f"R.nn.max_pool{{n}}d({{x}}, {{kernel}}, {_WINDOW}, ceil_mode={{ceil_mode}})",
    "avg_pool": f"R.nn.avg_pool{{n}}d({{x}}, {{kernel}}, {_WINDOW}, ceil_mode={{ceil_mode}}, "
    "count_include_pad={count_include_pad})",
    "conv": f"R.nn.conv{{n}}d({{x}}, {{weight}}, {_WINDOW}, groups={{groups}})",
    "conv_transpose": f"R.nn.conv{{n}}d_transpose({{x}}, {{weight}}, {_WINDOW}, "
    "output_padding={output_padding}, groups={groups})",
    "grid_sample": 'R.image.grid_sample({x}, R.permute_dims({grid}, (0, 3, 1, 2)), "{mode}", '
    '"NCHW", "{padding_mode}", {align_corners})',
    "double": "R.add({x}, {x})",
    "add": "R.add({x}, {other})",
    "cast": 'R.astype({x}, "{dtype}")',
    "sum": "R.sum({x}, {axes}, {keep})",
    "max": "R.max({x}, {axes}, {keep})",
    "var": "R.variance({x}, {axes}, {keep})",
    "argmax": "R.argmax({x}, {axis}, {keep})",
    "cumsum": "R.cumsum({x}, {axis})",
    "cumprod": "R.cumprod({x}, {axis})",
    "softmax": "R.nn.softmax({x}, {axis})",
    "layer_norm": "R.nn.layer_norm({x}, {weight}, {weight}, [-1])",
    "rms_norm": "R.nn.rms_norm({x}, {weight})",
    "group_norm": _group_norm,
    "sort": "R.sort({x}, {axis})",
    "argsort": 'R.argsort({x}, {axis}, dtype="int64")',
    "topk": 'R.topk({x}, {k}, {axis}, "values")',
    "matmul": "R.matmul({x}, {weight})",
    "bucketize": "R.bucketize({x}, {boundaries})",
}


def _frame(body: Body, settings: Settings) -> str:
    shapes: dict[str, tuple[int | str, ...]] = {n: t.shape for n, t in body.inputs.items()}
    keywords = settings.keywords()
    # The kernels are made for any size, and checked at the one for which the chain is valid.
    for mode, axis in (("dynamic-first", 0), ("dynamic-last", len(shapes["x"]) - 1)):
        if mode in body.modes:
            extent = shapes["x"][axis]
            shapes["x"] = (*shapes["x"][:axis], "n", *shapes["x"][axis + 1 :])
            keywords += f', dims={{"n": ({extent}, {extent})}}'
            break
    if values := {name: each.values for name, each in body.inputs.items() if each.values}:
        keywords += f", values={values}"
    parameters = [f'{n}: R.Tensor({shapes[n]}, "{t.dtype}")' for n, t in body.inputs.items()]
    limits = '"max_threads_per_block": 1024, "max_shared_memory_per_block": 49152'
    return f"""\
import kcheck
import tvm
from tvm.script import relax as R


@R.function
def main({", ".join(parameters)}):
    with R.dataflow():
{body.indented(2)}
        R.output(y)
    return y


limits = {{{limits}}}
target = tvm.target.Target({{"kind": "cuda", "arch": "{settings.arch}", **limits}})
with kcheck.tvm.checking({keywords}) as session:
    tvm.compile(tvm.IRModule({{"main": main}}), target)
"""


TVM = Framework(
    "tvm",
    "apache-tvm",
    ["tvm", "tvm.relax", "tvm.script", "tvm.s_tir.dlight"],
    _SPELLINGS,
    {"dynamic-first": 0.1, "dynamic-last": 0.1},
    _frame,
    costly=(
        "resize_cubic",
        "grid_sample",
        "sort",
        "argsort",
        "topk",
        "cumsum",
        "cumprod",
        "scatter",
        "scatter_add",
        "index_put",
    ),
)
