"""Random sizes at which index arithmetic tends to go wrong."""

import math
from random import Random

SCALES = ("small", "long", "huge")
_PRIMES = (11, 13, 17, 19, 23, 29, 31, 37, 61, 67, 97, 127, 131, 251, 257, 509, 1009, 4099, 65521)
_EDGES = (16, 24, 31, 32)
"""Exponents at which a grid's axis, a float's mantissa and the 32-bit integers end."""


def _candidate(rng: Random, most: int) -> int:
    bits = math.log2(most + 1)
    kind = rng.random()
    if kind < 0.3:
        return rng.randint(1, 9)
    if kind < 0.4:
        return rng.choice(_PRIMES)
    if kind < 0.7:
        return 2 ** rng.randint(1, max(1, int(bits))) + rng.choice((-1, 0, 0, 1))
    if kind < 0.8:
        return 2 ** rng.choice(_EDGES) + rng.randint(-2, 3)
    return round(2 ** rng.uniform(0, bits))


def awkward(rng: Random, least: int, most: int) -> int:
    """1, primes, 2^k ± 1 and the like, with every magnitude about as likely."""
    for _ in range(20):
        if least <= (size := _candidate(rng, most)) <= most:
            return size
    return rng.randint(least, most)


def near_an_end(rng: Random, least: int, most: int) -> int:
    """For an offset, of which the extremes matter."""
    distance = 0 if rng.random() < 0.3 else awkward(rng, 0, most - least)
    return least + distance if rng.random() < 0.7 else most - distance


def _small(rng: Random, rank: int) -> list[int]:
    most = rng.choice((9, 40, 300))
    return [awkward(rng, 1, most) for _ in range(rank)]


def _long(rng: Random, rank: int) -> list[int]:
    """One axis is too long for a grid's y, or for a float to count."""
    shape = [rng.randint(1, 3) for _ in range(rank)]
    axis = rng.choice((rank - 1, rng.randrange(rank)))
    shape[axis] = awkward(rng, 2**12, 2**26)
    return shape


def _huge(rng: Random, rank: int, itemsize: int) -> list[int]:
    """Just about 2^31 or 2^32 elements or bytes, or so many that an operator may get there."""
    total = 2 ** rng.choice((29, 30, 31, 31, 31, 32)) // rng.choice((1, 1, 1, itemsize))
    total = round(total * rng.choice((1, 1, rng.uniform(0.7, 1), rng.uniform(1, 1.5))))
    shape: list[int] = []
    for _ in range(rank - 1):
        shape.append(awkward(rng, 1, max(1, total // math.prod(shape))))
    shape.append(max(1, total // math.prod(shape) + rng.choice((-1, 0, 1, 1, 2))))
    rng.shuffle(shape)
    return shape


def input_shape(
    rng: Random, scale: str, rank: int, itemsize: int
) -> tuple[tuple[int, ...], int | None]:
    """A shape and, for a small one, how many elements the tensors that come of it may have."""
    if scale == "small":
        shape = _small(rng, rank)
        return tuple(shape), max(2**20, 16 * math.prod(shape))
    return tuple(_long(rng, rank) if scale == "long" else _huge(rng, rank, itemsize)), None
