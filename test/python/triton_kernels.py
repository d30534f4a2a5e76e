import triton
import triton.language as tl


@triton.jit
def increment(source, target, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + i, tl.load(source + i, i < n) + 1, i < n)


@triton.jit
def lookup(table, ids, target, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + i, tl.load(table + tl.load(ids + i, i < n), i < n), i < n)


@triton.autotune([triton.Config({"BLOCK": size}) for size in (64, 256)], key=[])
@triton.jit
def unmasked_fill(target, BLOCK: tl.constexpr):
    tl.store(target + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), 1.0)
