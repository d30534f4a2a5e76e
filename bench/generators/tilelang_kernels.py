"""TileLang programs: pipelined GEMMs, attention, a convolution and reductions."""

# TileLang reads the calls in the annotations.
# mypy: disable-error-code="valid-type"

from collections.abc import Iterator
from typing import Any

import kcheck
import tilelang
import tilelang.language as T

HALF, SINGLE = "float16", "float32"


def gemm(
    m: Any,
    n: int,
    k: int,
    stages: int,
    tile: int = 64,
    swizzle: bool = False,
    by_element: bool = False,
) -> Any:
    @T.prim_func
    def gemm(
        A: T.Tensor((m, k), HALF), B: T.Tensor((k, n), HALF), C: T.Tensor((m, n), HALF)
    ) -> None:
        with T.Kernel(T.ceildiv(n, tile), T.ceildiv(m, tile), threads=128) as (column, row):
            left, right = T.alloc_shared((tile, 32), HALF), T.alloc_shared((32, tile), HALF)
            total = T.alloc_fragment((tile, tile), SINGLE)
            T.use_swizzle(panel_size=4, enable=swizzle)
            T.clear(total)
            for step in T.Pipelined(T.ceildiv(k, 32), num_stages=stages):
                T.copy(A[row * tile, step * 32], left)
                T.copy(B[step * 32, column * tile], right)
                T.gemm(left, right, total)
            if by_element:
                for i, j in T.Parallel(tile, tile):
                    C[row * tile + i, column * tile + j] = total[i, j]
            else:
                T.copy(total, C[row * tile, column * tile])

    return gemm


def attention(
    length: int, causal: bool, width: int = 64, tile: int = 64, by_element: bool = False
) -> Any:
    shape = (8, length, width)

    @T.prim_func
    def attention(
        Q: T.Tensor(shape, HALF),
        K: T.Tensor(shape, HALF),
        V: T.Tensor(shape, HALF),
        Out: T.Tensor(shape, HALF),
    ) -> None:
        with T.Kernel(T.ceildiv(length, tile), 8, threads=128) as (row, head):
            q = T.alloc_shared((tile, width), HALF)
            k = T.alloc_shared((tile, width), HALF)
            v = T.alloc_shared((tile, width), HALF)
            scores = T.alloc_fragment((tile, tile), SINGLE)
            weights = T.alloc_fragment((tile, tile), HALF)
            mixed = T.alloc_fragment((tile, width), SINGLE)
            peak = T.alloc_fragment((tile,), SINGLE)
            decay = T.alloc_fragment((tile,), SINGLE)
            part = T.alloc_fragment((tile,), SINGLE)
            mass = T.alloc_fragment((tile,), SINGLE)
            T.copy(Q[head, row * tile : (row + 1) * tile, :], q)
            T.clear(mixed)
            T.clear(mass)
            T.fill(peak, -1e30)
            for step in T.Pipelined(row + 1 if causal else T.ceildiv(length, tile), num_stages=2):
                T.copy(K[head, step * tile : (step + 1) * tile, :], k)
                for i, j in T.Parallel(tile, tile):
                    last = row * tile + i if causal else length - 1
                    scores[i, j] = T.if_then_else(step * tile + j <= last, 0.0, -1e30)
                T.gemm(q, k, scores, transpose_B=True, policy=T.GemmWarpPolicy.FullRow)
                T.copy(peak, decay)
                T.reduce_max(scores, peak, dim=1, clear=False)
                for i in T.Parallel(tile):
                    decay[i] = T.exp(decay[i] - peak[i])
                for i, j in T.Parallel(tile, tile):
                    scores[i, j] = T.exp(scores[i, j] - peak[i])
                T.reduce_sum(scores, part, dim=1)
                for i in T.Parallel(tile):
                    mass[i] = mass[i] * decay[i] + part[i]
                for i, j in T.Parallel(tile, width):
                    mixed[i, j] *= decay[i]
                T.copy(scores, weights)
                T.copy(V[head, step * tile : (step + 1) * tile, :], v)
                T.gemm(weights, v, mixed, policy=T.GemmWarpPolicy.FullRow)
            for i, j in T.Parallel(tile, width):
                mixed[i, j] /= mass[i]
            if by_element:
                for i, j in T.Parallel(tile, width):
                    Out[head, row * tile + i, j] = mixed[i, j]
            else:
                T.copy(mixed, Out[head, row * tile : (row + 1) * tile, :])

    return attention


def rms_norm(rows: Any, width: int) -> Any:
    @T.prim_func
    def rms_norm(X: T.Tensor((rows, width), SINGLE), Y: T.Tensor((rows, width), SINGLE)) -> None:
        with T.Kernel(T.ceildiv(rows, 2), threads=128) as block:
            squares = T.alloc_fragment((2, width), SINGLE)
            total = T.alloc_fragment((2,), SINGLE)
            for i, j in T.Parallel(2, width):
                squares[i, j] = X[block * 2 + i, j] * X[block * 2 + i, j]
            T.reduce_sum(squares, total, dim=1)
            for i, j in T.Parallel(2, width):
                Y[block * 2 + i, j] = X[block * 2 + i, j] * T.rsqrt(total[i] / width + 1e-6)

    return rms_norm


def transpose(rows: int, columns: int, overrun: int = 0) -> Any:
    @T.prim_func
    def transpose(
        X: T.Tensor((rows, columns), SINGLE), Y: T.Tensor((columns, rows), SINGLE)
    ) -> None:
        with T.Kernel(T.ceildiv(columns, 32), T.ceildiv(rows, 32), threads=128) as (x, y):
            tile = T.alloc_shared((32, 32), SINGLE)
            T.copy(X[y * 32, x * 32], tile)
            for i, j in T.Parallel(32, 32):
                Y[x * 32 + i, y * 32 + j] = tile[j + overrun, i]

    return transpose


def programs() -> Iterator[tuple[Any, str]]:
    rows = T.dynamic("rows")
    yield gemm(1024, 1024, 1024, stages=3, tile=128), "sm_80"
    yield gemm(1000, 520, 328, stages=2), "sm_80"
    yield gemm(2048, 768, 512, stages=2, swizzle=True), "sm_80"
    yield gemm(rows, 512, 256, stages=3), "sm_80"
    yield gemm(1024, 1024, 512, stages=3), "sm_90a"
    yield gemm(rows, 520, 328, stages=2, tile=128), "sm_90a"
    yield attention(1024, causal=False), "sm_80"
    yield attention(1000, causal=True), "sm_80"
    yield attention(512, causal=True), "sm_90a"
    yield attention(1000, causal=False, width=128, tile=128), "sm_90a"
    yield rms_norm(rows, 1024), "sm_80"
    yield transpose(1000, 333), "sm_80"


def lower(program: Any, arch: str) -> None:
    with tilelang.tvm.target.Target({"kind": "cuda", "arch": arch}) as target:
        # As `tilelang.compile(program, out_idx=-1)` says that the last tensor is the result.
        tilelang.lower(program.with_attr("tilelang_out_idx", [-1]), target=target)


def generate(**options: Any) -> kcheck.Session:
    with kcheck.tilelang.checking(dims={"rows": (1, 65536)}, **options) as session:
        for program, arch in programs():
            lower(program, arch)
    return session


def planted(**options: Any) -> kcheck.Session:
    """A read one row past a shared tile, and ragged edges without TileLang's guards on them."""
    unguarded = {"tl.disable_safe_memory_legalize": True}
    with kcheck.tilelang.checking(**options) as session:
        lower(transpose(256, 256, overrun=1), "sm_80")
        with tilelang.transform.PassContext(config=unguarded):
            lower(gemm(1000, 512, 256, stages=3, by_element=True), "sm_90a")
            lower(attention(500, causal=True, by_element=True), "sm_90a")
    return session
