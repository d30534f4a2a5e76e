"""The stand-in for PyTorch's headers gives the real library's shapes, strides and errors."""

import os
import random

import kcheck
import pytest

torch = pytest.importorskip("torch")
F = torch.nn.functional

DTYPES = {
    torch.float32: "f32",
    torch.float16: "f16",
    torch.float64: "f64",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.uint8: "u8",
}

# Each in C++ and, where that differs, in Python. `t` is the tensor so far and `u` the first one.
# `a` and `b` are small and may be negative; `m` and `n` are small sizes.
OPERATIONS = [
    ("t.transpose(a, b)", None),
    ("t.t()", None),
    ("t.permute({2, 0, 1})", "t.permute(2, 0, 1)"),
    ("t.permute({a, b})", "t.permute(a, b)"),
    ("t.unsqueeze(a)", None),
    ("t.squeeze(a)", None),
    ("t.squeeze()", None),
    ("t.select(a, b)", None),
    ("t[b]", None),
    ("t.narrow(a, b, m)", None),
    ("t.slice(a, b, m + 1, n)", "torch.ops.aten.slice(t, a, b, m + 1, n)"),
    ("t.view({-1, m})", "t.view(-1, m)"),
    ("t.view({m, -1, n})", "t.view(m, -1, n)"),
    ("t.view(-1)", None),
    ("t.reshape({n, -1})", "t.reshape(n, -1)"),
    ("t.reshape_as(u)", None),
    ("t.flatten(a, b)", None),
    ("t.flatten()", None),
    ("t.view(torch::kInt)", "t.view(torch.int32)"),
    ("t.expand({m, -1, n})", "t.expand(m, -1, n)"),
    ("t.expand_as(u)", None),
    ("t.as_strided({m, n}, {n + 1, 2})", "t.as_strided((m, n), (n + 1, 2))"),
    ("t.split(n, a).back()", "t.split(n, a)[-1]"),
    ("t.chunk(n, a).back()", "t.chunk(n, a)[-1]"),
    ("t.contiguous()", None),
    (
        "t.contiguous(at::MemoryFormat::ChannelsLast)",
        "t.contiguous(memory_format=torch.channels_last)",
    ),
    ("t.clone()", None),
    ("t.to(torch::kDouble)", "t.double()"),
    ("t.to(torch::kInt)", "t.int()"),
    ("torch::empty_like(t)", "torch.empty_like(t)"),
    ("torch::zeros({m, a}, t.options())", "t.new_zeros(m, a)"),
    ("torch::arange(a, m, n, t.device())", "torch.arange(a, m, n)"),
    ("t + u", None),
    ("u * t", None),
    ("t / 2", None),
    ("t * 0.5", None),
    ("t * u.sum()", None),
    ("(t > u).to(torch::kByte)", "(t > u).byte()"),
    ("t.clone().add_(u)", None),
    ("torch::exp(t)", "t.exp()"),
    ("t.clamp(0, 1.5)", None),
    ("torch::where(t > 0, t, u)", "torch.where(t > 0, t, u)"),
    ("t.sum(a, b > 0)", None),
    ("torch::mean(t, {a, b})", "t.mean((a, b))"),
    ("t.amax(a)", None),
    ("t.argmax(a, b > 0)", None),
    ("std::get<1>(t.max(a))", "t.max(a)[1]"),
    ("t.cumsum(a)", None),
    ("t.to(torch::kFloat).softmax(a)", "t.float().softmax(a)"),
    ("t.matmul(t.transpose(-1, 0))", None),
    ("torch::cat({t, u}, a)", "torch.cat((t, u), a)"),
    ("torch::stack({t, t}, a)", "torch.stack((t, t), a)"),
    (
        "t.index({torch::indexing::Ellipsis, torch::indexing::Slice(a, torch::indexing::None, n)})",
        "t[..., a::n]",
    ),
    ("t.index({a, torch::indexing::None, b})", "t[a, None, b]"),
    ("t.tril(a)", None),
    ("t.masked_fill(u > 0, 1)", None),
    ("std::get<1>(t.unsqueeze(0).topk(m, a))", "t.unsqueeze(0).topk(m, a)[1]"),
    ("torch::constant_pad_nd(t, {m, n})", "F.pad(t, (m, n))"),
    ("torch::max_pool2d(t, n, m + 1, a, 1, b > 0)", "F.max_pool2d(t, n, m + 1, a, 1, b > 0)"),
    ("torch::avg_pool1d(t, n, {}, m, b > 0)", "F.avg_pool1d(t, n, None, m, b > 0)"),
    ("torch::adaptive_avg_pool2d(t, {n, 2})", "F.adaptive_avg_pool2d(t, (n, 2))"),
    ("t.repeat({m, 1, n})", "t.repeat(m, 1, n)"),
    (
        "torch::conv1d(t, t.new_ones({2, t.size(-2), n}), {}, n, m)",
        "F.conv1d(t, t.new_ones(2, t.size(-2), n), None, n, m)",
    ),
    (
        "torch::conv_transpose1d(t, t.new_ones({t.size(-2), 2, 3}), {}, n, m)",
        "F.conv_transpose1d(t, t.new_ones(t.size(-2), 2, 3), None, n, m)",
    ),
]

CASES = "\n".join(f"    case {i}: t = {cpp}; break;" for i, (cpp, _) in enumerate(OPERATIONS))
SOURCE = f"""#include <torch/extension.h>
std::vector<torch::Tensor> run(torch::Tensor u, std::vector<int64_t> steps) {{
  std::vector<torch::Tensor> results;
  torch::Tensor t = u;
  for (size_t i = 0; i < steps.size(); i += 5) {{
    const int64_t a = steps[i + 1], b = steps[i + 2], m = steps[i + 3], n = steps[i + 4];
    switch (steps[i]) {{
{CASES}
    }}
    results.push_back(t);
    if (results.size() % 4 == 0) t = u;
  }}
  return results;
}}
"""


def real_step(t, u, step):
    """None if PyTorch refuses it."""
    number, a, b, m, n = step
    cpp, python = OPERATIONS[number]
    names = {"torch": torch, "F": F, "t": t, "u": u, "a": a, "b": b, "m": m, "n": n}
    try:
        return eval(python or cpp, names)
    except (RuntimeError, IndexError, ValueError):
        return None


def followed(u, steps):
    flat = ",".join(str(number) for step in steps for number in step)
    return kcheck.check(SOURCE, call="run", args=[u, flat])


def layout(shape, strides, offset, dtype):
    """The stride of an axis that has no second element means nothing."""
    if 0 in shape:
        return list(shape), dtype
    steps = [stride for size, stride in zip(shape, strides, strict=True) if size > 1]
    return list(shape), steps, offset, dtype


def is_comparable(t, step):
    """The stand-in says that it does not model the others, or the CPU differs from a GPU there."""
    cpp = OPERATIONS[step[0]][0]
    if "expand" in cpp and t.dim() == 0:
        return False  # PyTorch lets a size of -1 through there.
    if any(name in cpp for name in ("conv", "pool", "pad")):
        return t.is_contiguous() and t.dtype == torch.float32 and t.numel() > 0
    return t.numel() > 0 or not any(name in cpp for name in ("cat", "stack", "kInt", "as_strided"))


@pytest.mark.parametrize("seed", range(int(os.environ.get("KCHECK_TEST_SEEDS", "8"))))
def test_random_operations(seed):
    draw = random.Random(seed)
    shape = [draw.choice([1, 2, 3, 4, 6]) for _ in range(draw.randint(1, 4))]
    u = torch.zeros(shape, dtype=draw.choice([torch.float32, *DTYPES]))
    u = u.permute(draw.sample(range(u.dim()), u.dim())) if seed % 2 else u
    t, steps, results, refused = u, [], [], []
    while len(steps) < 60:
        step = [draw.randrange(len(OPERATIONS)), draw.randint(-3, 3), draw.randint(-3, 3)]
        step += [draw.randint(0, 3), draw.randint(1, 3)]
        joins = any(name in OPERATIONS[step[0]][0] for name in ("cat", "stack"))
        if not is_comparable(t, step) or (joins and not (t.is_contiguous() and u.is_contiguous())):
            continue
        if (result := real_step(t, u, step)) is None:
            refused.append([*steps[len(steps) // 4 * 4 :], step])
            continue
        steps.append(step)
        results.append(result)
        t = u if len(steps) % 4 == 0 else result

    (report,) = followed(u, steps).launches
    assert "returned" in report.json, report.json["warnings"]
    views = [item["tensor"] for item in report.json["returned"]["value"]["list"]]
    for step, real, view in zip(steps, results, views, strict=True):
        expected = layout(real.shape, real.stride(), real.storage_offset(), DTYPES[real.dtype])
        got = layout(view["shape"], view["strides"], view["offset"], view["dtype"])
        assert got == expected, (OPERATIONS[step[0]][0], step)
        if real.numel():
            assert ("alias" in view) == (real.untyped_storage() is u.untyped_storage()), step
    for program in draw.sample(refused, 4):
        with pytest.raises(kcheck.InputError, match="refuses these arguments"):
            followed(u, program)
            pytest.fail(
                f"PyTorch refuses {OPERATIONS[program[-1][0]][0]} in {program} on {u.shape}"
            )
