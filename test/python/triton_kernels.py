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


@triton.jit
def copy_pair(pair, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(pair[1] + i, tl.load(pair[0] + i, i < n), i < n)


@triton.jit
def sum_tile(descriptor, target):
    tl.store(target + tl.arange(0, 32), tl.sum(descriptor.load([0, 0]), 0))
