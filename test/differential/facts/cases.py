"""What the generators of kernels with stated facts have in common."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Variables = dict[str, int]


@dataclass(frozen=True)
class Expression:
    """As C++, and as a function of the variables."""

    text: str
    value: Callable[[Variables], int]


@dataclass(frozen=True)
class Case:
    name: str
    text: str
    launch: dict[str, Any]
    faulty: bool
    obeyed_by: Callable[[dict[str, Any]], bool] = lambda witness: True
    """Whether a report's witness keeps the launch's facts."""


def place_below(rng: random.Random, limit: str) -> Expression:
    """A number in 0..limit - 1 that depends on the thread `t` and the block `b`."""
    by_thread, by_block, start = rng.choice([0, 0, 1, 2]), rng.choice([0, 1, 1]), rng.randrange(4)
    return Expression(
        f"(t * {by_thread} + b * {by_block} + {start}) % {limit}",
        lambda v: (v["t"] * by_thread + v["b"] * by_block + start) % v[limit],
    )
