"""A generated kernel's launch, as a manifest entry and as input to the oracle."""

from dataclasses import dataclass, field
from random import Random
from typing import Any

# The oracle's room for one array. While sizes are measured, the pointer stands in the middle.
WINDOW_BYTES = 1 << 15

# For each value of the dim N, the first byte that was touched and the byte after the last.
Extents = dict[int, tuple[int, int]]


@dataclass
class Array:
    """Holds `slope * N + base` elements, and is pointed to at element `offset`."""

    name: str
    element_bytes: int
    # One of "buffer", "dynamic", "shared" and "local".
    kind: str
    base: int = 0
    slope: int = 0
    offset: int = 0
    # Whether its size follows from what the kernel touches.
    fitted: bool = True

    @property
    def is_static(self) -> bool:
        return self.kind in ("shared", "local")

    def widen(self) -> None:
        self.base = WINDOW_BYTES // self.element_bytes
        self.offset = self.base // 2

    def fit(self, extents: Extents, dims: range) -> None:
        """Makes it just large enough, where its kind allows."""
        size = self.element_bytes
        before = max([0] + [-first // size for first, _ in extents.values()])
        self.offset = before if self.kind == "buffer" else 0
        ends = {n: max(-(-extents.get(n, (0, 0))[1] // size), 0) + self.offset for n in dims}
        growth = (ends[dims[-1]] - ends[dims[0]]) // max(len(dims) - 1, 1)
        self.slope = 0 if self.is_static else max(growth, 0)
        self.base = max(end - self.slope * n for n, end in ends.items())
        if self.slope * dims[-1] + self.base > WINDOW_BYTES // size:
            self.slope, self.base = 0, max(ends.values())
        if self.is_static:
            self.base = max(self.base, 1)

    def shrink(self, random: Random, dims: range) -> None:
        """Takes one element off either end."""
        if self.slope * dims[0] + self.base <= self.is_static:
            return
        self.base -= 1
        if self.offset > 0 and (random.random() < 0.5 or self.offset > self.base):
            self.offset -= 1

    def bytes(self) -> str:
        return f"{self.element_bytes} * ({self.slope} * N + {self.base})"

    def argument(self) -> dict[str, Any]:
        if self.offset:
            return {"bytes": self.bytes(), "offset": self.offset}
        return {"shape": [f"{self.slope} * N + {self.base}"]}


@dataclass
class Launch:
    """The kernel takes `(a, b, ids, n, m)`, with `n = n_scale * N` and `m = M`."""

    dim_n: range
    dim_m: range
    n_scale: int
    block: tuple[int, int]
    # 0 stands for as many blocks as cover n.
    grid: int
    id_values: range
    # In the order of the oracle's slots: a, b, ids, and then the kernel's own.
    arrays: list[Array] = field(default_factory=list)
    # Whether threads wait for each other, at a barrier or in a shuffle.
    takes_turns: bool = False

    @property
    def threads(self) -> int:
        return self.block[0] * self.block[1]

    def manifest_entry(self, kernel: str) -> dict[str, Any]:
        def bounds(values: range) -> dict[str, int]:
            return {"min": values[0], "max": values[-1]}

        buffers = {array.name: array.argument() for array in self.arrays if array.kind == "buffer"}
        buffers["ids"]["values"] = bounds(self.id_values)
        return {
            "kernel": kernel,
            "dims": {"N": bounds(self.dim_n), "M": bounds(self.dim_m)},
            "grid": [self.grid or f"ceildiv({self.n_scale} * N, {self.threads})"],
            "block": self.block,
            "shared_mem": next((a.bytes() for a in self.arrays if a.kind == "dynamic"), 0),
            "args": {**buffers, "n": f"{self.n_scale} * N", "m": "M"},
        }

    def oracle_line(self, position: int, all_races: bool) -> str:
        numbers = [position, self.n_scale, *self.block, self.grid, int(self.takes_turns)]
        for values in (self.dim_n, self.dim_m, self.id_values):
            numbers += [values[0], values[-1]]
        numbers.append(len(self.arrays))
        for array in self.arrays:
            numbers += [array.element_bytes, array.slope, array.base, array.offset]
            space = {"buffer": 0, "dynamic": 1, "shared": 1, "local": 2}[array.kind]
            # A race on an array of indices makes this one order of the threads say too little.
            numbers += [space, int(array.kind != "local" and (all_races or not array.fitted))]
        return " ".join(map(str, numbers))


def random_launch(random: Random) -> Launch:
    def span(starts: list[int], longest: int) -> range:
        start = random.choice(starts)
        return range(start, start + random.randint(1, longest))

    return Launch(
        dim_n=span([1] * 12 + [0, 2, 3, 5], 10),
        dim_m=span([-3, -1, 0, 0, 1, 1, 2, 4] * 5 + [2**31 - 3, -(2**31)], 3),
        n_scale=random.choice([1, 1, 1, 2, 3, 4]),
        block=random.choice([(1, 1), (2, 1), (3, 1), (4, 1), (4, 1), (8, 1), (3, 2), (32, 1)]),
        grid=random.choice([0, 0, 0, 1, 2, 3]),
        id_values=span([-1, 0, 0, 0, 2], 3),
    )
