"""Operators for TVM, each under the GPU schedules that TVM brings."""

from collections.abc import Callable, Iterator
from typing import Any

import kcheck
import tvm
from tvm import relax, te, topi
from tvm.s_tir import dlight

TARGET = tvm.target.Target(
    {
        "kind": "cuda",
        "arch": "sm_80",
        "max_threads_per_block": 1024,
        "max_shared_memory_per_block": 49152,
    }
)
DIMS = {"n": (1, 4096), "h": (4, 512), "w": (4, 512)}
RULES = ["Matmul", "GEMV", "Reduction", "Transpose", "GeneralReduction", "Fallback"]


def scheduled(name: str, function: Any, rule: str = "") -> Any:
    """With the first of TVM's rules that takes the function."""
    module = tvm.IRModule({name: function.with_attr("global_symbol", name)})
    for candidate in [rule] if rule else RULES:
        try:
            with TARGET:
                result = dlight.ApplyDefaultSchedule(getattr(dlight.gpu, candidate)())(module)
        except (tvm.s_tir.ScheduleError, tvm.error.InternalError, AssertionError):
            continue
        if result[name].attrs.get("tirx.is_scheduled"):
            return result
    raise ValueError(f"no rule schedules {name}")


def operator(name: str, compute: Any, *shapes: Any, dtype: str = "float32", rule: str = "") -> Any:
    # As in Relax, sizes are 64 bits wide, and TVM narrows the indices where it thinks it can.
    wide = [[tvm.tirx.const(n, "int64") if isinstance(n, int) else n for n in s] for s in shapes]
    inputs = [te.placeholder(shape, dtype, "ABCD"[i]) for i, shape in enumerate(wide)]
    return scheduled(name, te.create_prim_func([*inputs, compute(*inputs)]), rule)


def matmul(a: Any, b: Any) -> Any:
    """A batch of `a` times the transpose of `b`, as the tensor-core rule wants it."""
    k = te.reduce_axis((0, a.shape[2]), "k")
    shape = (a.shape[0], a.shape[1], b.shape[0])
    return te.compute(shape, lambda z, i, j: te.sum(a[z, i, k] * b[j, k], axis=k), "matmul")


def padded_depth_to_space(block: int, mode: str) -> Callable[[Any], Any]:
    def compute(x: Any) -> Any:
        spread = topi.nn.depth_to_space(x, block, "NCHW", mode)
        return topi.nn.pad(spread, [0, 0, 1, 2], [0, 0, 2, 1])

    return compute


def convolutions(n: Any) -> Iterator[Any]:
    nn = topi.nn
    layers = [(3, 224, 64, 7, 2), (64, 56, 64, 3, 1), (128, 28, 256, 1, 2), (17, 13, 31, 5, 3)]
    for i, (channels, side, filters, window, stride) in enumerate(layers):
        for batch, tag in ((2, ""), (n, "_dynamic")):

            def conv(x: Any, w: Any, stride: int = stride, pad: int = window // 2) -> Any:
                return nn.conv2d_nchw(x, w, stride, pad, 1)

            shapes = (batch, channels, side, side), (filters, channels, window, window)
            if not (tag and i == 0):
                yield operator(f"conv{i}{tag}", conv, *shapes, rule="Fallback")
    others: dict[str, tuple[Any, ...]] = {
        "conv_nhwc": (lambda x, w: nn.conv2d_nhwc(x, w, 1, 1, 1), (4, 14, 14, 32), (3, 3, 32, 48)),
        "dilated": (lambda x, w: nn.conv2d_nchw(x, w, 1, 2, 2), (1, 8, 33, 33), (8, 8, 3, 3)),
        "conv1d": (lambda x, w: nn.conv1d_ncw(x, w, 2, 1, 1), (3, 16, 1001), (24, 16, 3)),
        "depthwise": (
            lambda x, w: nn.depthwise_conv2d_nchw(x, w, 2, 1, 1),
            (2, 96, 57, 57),
            (96, 1, 3, 3),
        ),
        "grouped": (
            lambda x, w: nn.group_conv2d_nchw(x, w, 1, 1, 1, 4),
            (2, 32, 15, 15),
            (64, 8, 3, 3),
        ),
        "transposed": (
            lambda x, w: nn.conv2d_transpose_nchw(x, w, (2, 2), 1, "float32", (1, 1)),
            (1, 16, 9, 9),
            (16, 8, 3, 3),
        ),
    }
    for name, (compute, *operands) in others.items():
        yield operator(name, compute, *operands, rule="Fallback")


def layouts(n: Any, h: Any, w: Any) -> Iterator[Any]:
    shapes = [(1, 36, 17, 23), (8, 144, 64, 64), (n, 36, 7, 5), (1, 36, h, w)]
    for i, shape in enumerate(shapes):
        for block, mode in ((2, "DCR"), (3, "CRD")):
            yield operator(f"depth_to_space{i}_{mode}", padded_depth_to_space(block, mode), shape)
    for i, shape in enumerate([(2, 8, 13, 11), (n, 8, h, 9)]):

        def pad_first(x: Any) -> Any:
            return topi.nn.depth_to_space(topi.nn.pad(x, [0, 0, 1, 1]), 2)

        yield operator(f"pad_then_depth_to_space{i}", pad_first, shape)
    yield operator("space_to_depth", lambda x: topi.nn.space_to_depth(x, 2), (2, 3, 30, 34))
    for tag, rows in (("", 77), ("_dynamic", n)):
        moves: dict[str, Any] = {
            "transpose": lambda x: topi.transpose(x, (2, 0, 1)),
            "concat": lambda x: topi.concatenate([x, x], 1),
            "tile": lambda x: topi.tile(x, (1, 2, 3)),
            "reshape": lambda x: topi.reshape(topi.transpose(x), (39, 20, x.shape[0])),
            "flip": lambda x: topi.flip(x, 2),
            "repeat": lambda x: topi.repeat(x, 3, 1),
            "mirror": lambda x: topi.nn.mirror_pad(x, [0, 2, 3], [0, 1, 2], "REFLECT"),
        }
        for name, move in moves.items():
            yield operator(name + tag, move, (rows, 12, 65), rule="Fallback")
    for method in ("nearest_neighbor", "linear"):

        def resize(x: Any, method: str = method) -> Any:
            return topi.image.resize2d(x, [0.0] * 4, (45, 61), method=method)

        yield operator(f"resize_{method}", resize, (2, 3, 20, 27))


def pools(n: Any) -> Iterator[Any]:
    for kind in ("max", "avg"):
        for i, (shape, window, stride, ceil) in enumerate(
            [
                ((8, 64, 112, 112), 3, 2, False),
                ((1, 5, 19, 23), 2, 2, True),
                ((n, 8, 14, 14), 3, 1, False),
            ]
        ):
            settings = [window] * 2, [stride] * 2, [1, 1], [window // 2] * 4, kind, ceil
            yield operator(
                f"{kind}_pool{i}",
                lambda x, s=settings: topi.nn.pool2d(x, *s),
                shape,
                rule="Fallback",
            )
        yield operator(
            f"adaptive_{kind}",
            lambda x, kind=kind: topi.nn.adaptive_pool(x, (7, 7), kind),
            (2, 16, 28, 28),
            rule="Fallback",
        )
        volume = [3] * 3, [2] * 3, [1] * 3, [1] * 6, kind
        yield operator(
            f"{kind}_pool3d",
            lambda x, s=volume: topi.nn.pool3d(x, *s),
            (2, 4, 9, 20, 21),
            rule="Fallback",
        )


def reductions(n: Any) -> Iterator[Any]:
    computes: dict[str, Any] = {
        "sum_rows": lambda x: topi.sum(x, 1),
        "sum_columns": lambda x: topi.sum(x, 0),
        "max_all": topi.max,
        "softmax": topi.nn.softmax,
        "log_softmax": topi.nn.log_softmax,
    }
    for i, shape in enumerate([(128, 1000), (37, 4099), (n, 768), (5, n)]):
        for name, compute in computes.items():
            yield operator(f"{name}{i}", compute, shape)
        yield operator(
            f"layer_norm{i}",
            lambda x, g, b: topi.nn.layer_norm(x, g, b, [1]),
            shape,
            shape[1:],
            shape[1:],
        )
    yield operator("argmax", lambda x: topi.argmax(x, 1), (33, 517), rule="Fallback")


def matmuls(n: Any) -> Iterator[Any]:
    sizes = [(1, 512, 512, 512), (4, 200, 768, 384), (1, n, 4096, 1024), (2, 1000, 256, 320)]
    for i, (batch, rows, columns, depth) in enumerate(sizes):
        shapes = (batch, rows, depth), (columns, depth)
        yield operator(f"tensor_core{i}", matmul, *shapes, dtype="float16", rule="Matmul")
        yield operator(f"sgemm{i}", matmul, *shapes, rule="Matmul")
    for i, (rows, columns, depth) in enumerate([(256, 256, 256), (n, 384, 1000), (130, 4100, 72)]):
        shapes = (1, rows, depth), (columns, depth)
        yield operator(f"half_gemm{i}", matmul, *shapes, dtype="float16", rule="Matmul")
    yield operator("gemv", matmul, (1, 1, 4096), (11008, 4096), dtype="float16", rule="GEMV")


def perceptron(n: Any) -> Any:
    """A Relax model, which goes through TVM's whole GPU pipeline."""
    builder = relax.BlockBuilder()
    shapes = {"x": (n, 784), "w1": (784, 256), "b1": (256,), "w2": (256, 10)}
    x, w1, b1, w2 = inputs = [
        relax.Var(name, relax.TensorType(shape, "float32")) for name, shape in shapes.items()
    ]
    with builder.function("main", inputs):
        with builder.dataflow():
            hidden = relax.op.nn.gelu(relax.op.matmul(x, w1) + b1)
            output = builder.emit_output(relax.op.nn.softmax(relax.op.matmul(hidden, w2)))
        builder.emit_func_output(output)
    return builder.get()


def modules() -> Iterator[Any]:
    n, h, w = (te.var(name, "int64") for name in "nhw")
    yield from layouts(n, h, w)
    yield from reductions(n)
    yield from convolutions(n)
    yield from pools(n)
    yield from matmuls(n)
    yield perceptron(n)


def generate(**options: Any) -> kcheck.Session:
    with kcheck.tvm.checking(dims=DIMS, **options) as session:
        for module in modules():
            tvm.compile(module, TARGET)
    return session


def planted(**options: Any) -> kcheck.Session:
    """A padding whose condition lets one column too many through."""

    def pad(x: Any) -> Any:
        def element(i: Any, j: Any) -> Any:
            return te.if_then_else(te.all(j >= 1, j <= 31), x[i, j - 1], 0.0)

        return te.compute((20, 32), element, "padded")

    with kcheck.tvm.checking(**options) as session:
        tvm.compile(operator("pad", pad, (20, 30)), TARGET)
    return session
