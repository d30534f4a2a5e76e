"""Kernels that compute an index from a sorted buffer. The oracle tries every sorted filling."""

import itertools
import operator
import random
from collections.abc import Iterator
from typing import Any

from facts.cases import Case, Expression, Variables, place_below

THREADS, BLOCKS = 3, 2
TYPES = {"int": 4, "long long": 8, "short": 2, "unsigned char": 1}
TESTS = {"<": operator.lt, "<=": operator.le, "!=": operator.ne, "==": operator.eq}
LOADED = "xyz"


class _Kernel:
    def __init__(self, rng: random.Random) -> None:
        self.type = rng.choice(["int", *TYPES])
        self.rows = rng.choice([1, 1, 2])
        longest = rng.randint(2, 5 - self.rows)
        self.lengths = range(rng.choice([1, longest]), longest + 1)
        self.gap, self.offset = rng.choice([0, 0, 1]), rng.choice([0, 0, 3])
        self.least = 0 if self.type == "unsigned char" else rng.choice([0, 0, -1, 2])
        self.greatest = self.least + rng.randint(1, 4 - self.rows)
        row = place_below(rng, "rows")
        self.places: list[tuple[Expression, Expression]] = []
        for _ in LOADED:
            self.places.append(
                (row if rng.random() < 0.8 else place_below(rng, "rows"), self._column(rng))
            )
        self.test = rng.choice([None, (*rng.sample([*LOADED, "t"], 2), rng.choice([*TESTS]))])
        self.weights = rng.choice([(-1, 1, 0), (1, -1, 0), (-1, 0, 1), (-1, 2, -1), (-2, 1, 1)])

    def _column(self, rng: random.Random) -> Expression:
        if not self.places or rng.random() < 0.3:
            return place_below(rng, "n")
        before = f"column{len(self.places) - 1}"
        return rng.choice(
            [
                Expression(f"min({before} + 1, n - 1)", lambda v: min(v[before] + 1, v["n"] - 1)),
                Expression(f"{before} / 2", lambda v: v[before] // 2),
                Expression("n - 1", lambda v: v["n"] - 1),
                Expression("(x + 1) % n", lambda v: (v["x"] + 1) % v["n"]),
            ]
        )

    def indices(self) -> Iterator[int]:
        values = range(self.least, self.greatest + 1)
        for n in self.lengths:
            rows = list(itertools.combinations_with_replacement(values, n))
            for held, t, b in itertools.product(
                itertools.product(rows, repeat=self.rows), range(THREADS), range(BLOCKS)
            ):
                v: Variables = {"t": t, "b": b, "n": n, "rows": self.rows}
                for number, (row, column) in enumerate(self.places):
                    at = v[f"column{number}"] = column.value(v)
                    v[LOADED[number]] = held[row.value(v)][at]
                if not self.test or TESTS[self.test[2]](v[self.test[0]], v[self.test[1]]):
                    yield sum(w * v[name] for w, name in zip(self.weights, LOADED, strict=True))

    def text(self, name: str, shift: int) -> str:
        lines = [f"const int t = threadIdx.x, b = blockIdx.x, rows = {self.rows};"]
        for number, (row, column) in enumerate(self.places):
            element = f"s[{row.text} * (n + {self.gap}) + column{number}]"
            lines.append(f"const int column{number} = {column.text}, {LOADED[number]} = {element};")
        if self.test:
            lines.append(f"if ({self.test[0]} {self.test[2]} {self.test[1]})")
        index = " + ".join(f"{w} * {name}" for w, name in zip(self.weights, LOADED, strict=True))
        lines.append(f"out[{index} + {shift}] = 1;")
        head = f"__global__ void {name}(int *out, const {self.type} *s, int n)"
        return head + " {\n  " + "\n  ".join(lines) + "\n}\n"

    def buffer(self) -> dict[str, Any]:
        buffer: dict[str, Any] = {"shape": ["N"], "offset": self.offset, "sorted": True}
        if self.rows > 1:
            buffer["shape"] = [self.rows, "N"]
            buffer["strides"] = [f"N + {self.gap}" if self.gap else "N", 1]
        buffer["values"] = {"min": self.least, "max": self.greatest}
        return buffer

    def is_obeyed_by(self, witness: dict[str, Any]) -> bool:
        cells = sorted(
            (cell["byte_offset"] // TYPES[self.type] - self.offset, cell["value"])
            for cell in witness.get("contents", [])
        )
        pitch = witness["dims"]["N"] + self.gap
        return all(self.least <= value <= self.greatest for _, value in cells) and all(
            at // pitch != later // pitch or value <= other
            for (at, value), (later, other) in itertools.pairwise(cells)
        )


def sorted_case(seed: int) -> Case:
    rng = random.Random(seed)
    while True:
        kernel = _Kernel(rng)
        if indices := set(kernel.indices()):
            break
    low_miss, high_miss = rng.choice([(0, 0), (0, 0), (1, 0), (0, 1)])
    shift = -min(indices) - low_miss
    size = max(max(indices) + shift + 1 - high_miss, 0)
    name = f"sorted{seed}"
    launch = {
        "kernel": name,
        "dims": {"N": {"min": kernel.lengths[0], "max": kernel.lengths[-1]}},
        "grid": [BLOCKS],
        "block": [THREADS],
        "args": {"out": {"shape": [size]}, "s": kernel.buffer(), "n": "N"},
    }
    faulty = any(not 0 <= index + shift < size for index in indices)
    return Case(name, kernel.text(name, shift), launch, faulty, kernel.is_obeyed_by)
