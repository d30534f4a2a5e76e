"""Triton's PTX, and its cubin, get the verdict of its IR."""

import json
import os
import subprocess

import pytest

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")
kernels = pytest.importorskip("triton_kernels")


@triton.jit
def softmax(source, target, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * n + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < n
    row = tl.load(source + at, inside, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(target + at, powers / tl.sum(powers, 0), inside)


@triton.jit
def matmul(a, b, target, n, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns, depth = tl.arange(0, BLOCK)[None, :], tl.arange(0, BLOCK)
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for k in range(0, n, BLOCK):
        left = tl.load(a + rows * n + k + depth[None, :])
        total += tl.dot(left, tl.load(b + (k + depth[:, None]) * BLOCK + columns))
    tl.store(target + rows * BLOCK + columns, total)


def buffer(dtype, size, **more):
    return {"dtype": dtype, "shape": [size], **more}


def arguments(name, short):
    ids = buffer("i64", "N", values={"min": 0, "max": 999})
    return {
        "softmax": [buffer("f32", f"4 * N - {short}"), buffer("f32", "4 * N"), "N"],
        "lookup": [buffer("f32", 1000 - short), ids, buffer("f32", "N"), "N"],
        "matmul": [
            buffer("f16", "256 * 64 * N"),
            buffer("f16", f"64 * 64 * N - {short}"),
            buffer("f32", 256 * 64),
            "64 * N",
        ],
    }[name]


@pytest.mark.parametrize(
    ("kernel", "arch"), [(softmax, 80), (kernels.lookup, 80), (matmul, 80), (matmul, 90)]
)
def test_same_verdicts(kernel, arch, tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    name = kernel.__name__
    dtypes = ["*" + each["dtype"].replace("f", "fp") for each in arguments(name, 0)[:-1]]
    types = dict(zip(kernel.arg_names, [*dtypes, "i32", "constexpr"], strict=True))
    aligned = {(i,): [["tt.divisibility", 16]] for i in range(4 if name == "matmul" else 0)}
    compiled = triton.compile(
        triton.compiler.ASTSource(kernel, types, {"BLOCK": 64}, aligned),
        target=triton.backends.compiler.GPUTarget("cuda", arch, 32),
    )
    launches = []
    for form in ("llir", "ptx", "cubin"):
        code = compiled.asm[form]
        (tmp_path / f"k.{form}").write_bytes(code if form == "cubin" else code.encode())
        launches += [
            {
                "source": f"k.{form}",
                "dims": {"N": {"min": 1, "max": 64}},
                "grid": [4],
                "block": [32 * compiled.metadata.num_warps],
                "shared_mem": compiled.metadata.shared,
                "args": {str(i): each for i, each in enumerate(arguments(name, short))},
            }
            for short in (0, 1)
        ]
    manifest = tmp_path / "k.kcheck.json"
    manifest.write_text(json.dumps({"version": 1, "arch": f"sm_{arch}", "launches": launches}))
    command = [os.environ["KCHECK_EXECUTABLE"], manifest, "--format", "json"]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    assert [each["verdict"] for each in report["launches"]] == ["proved", "refuted"] * 3
