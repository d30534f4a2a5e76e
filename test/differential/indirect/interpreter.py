"""Runs a Program on given inputs, with its threads in a given order.

Each thread is a generator. It yields None at a barrier, and a function with its arguments where its
warp meets.
"""

import random
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from indirect.programs import COUNTERS, LOCAL, SHARED, Program

WARP = 32
Thread = Generator[Any, Any, None]
Order = Callable[[range], list[int]]


class Cells(dict[int, int]):
    """An array of `int`. A missing key is an index out of range."""

    def __setitem__(self, at: int, value: int) -> None:
        if at not in self:
            raise KeyError(at)
        super().__setitem__(at, (value + 2**31) % 2**32 - 2**31)


def _atomic(update: Callable[[int, int], int]) -> Callable[[Cells, int, int], int]:
    def apply(cells: Cells, at: int, operand: int) -> int:
        old = cells[at]
        cells[at] = update(old, operand)
        return old

    return apply


def _to_all(combine: Callable[[list[int]], int]) -> Callable[[list[Any]], list[int]]:
    return lambda lanes: [combine([lane[1] for lane in lanes])] * WARP


FUNCTIONS: dict[str, Any] = {
    "pick": lambda condition, yes, no: yes if condition else no,
    "popc": int.bit_count,
    "ffs32": lambda bits: (bits & -bits).bit_length(),
    "below": lambda lane: (1 << lane) - 1,
    "wait": _to_all(len),
    "shuffle": lambda lanes: [lanes[source][1] for _, _, source in lanes],
    "ballot": _to_all(lambda votes: sum(vote << lane for lane, vote in enumerate(votes))),
    "warp_any": _to_all(any),
    "warp_sum": _to_all(sum),
    "warp_min": _to_all(min),
    "warp_max": _to_all(max),
    "add": _atomic(lambda old, step: old + step),
    "sub": _atomic(lambda old, step: old - step),
    "lift": _atomic(max),
    "exchange": _atomic(lambda _, new: new),
    "claim": _atomic(lambda old, new: new if old == 0 else old),
    "cycle": _atomic(lambda old, limit: old + 1 if 0 <= old < limit else 0),
}


@dataclass
class Run:
    n: int
    indices: list[int]
    """The values of `v` with which threads get to the last store."""
    crashed: bool
    """Whether an earlier access was out of range."""

    def is_faulty(self, program: Program) -> bool:
        size = program.size_of_out(self.n)
        return self.crashed or any(not 0 <= v + program.bias < size for v in self.indices)


def _run_to_barrier(threads: list[Thread], order: list[int]) -> bool:
    """Takes whole warps. Returns whether they have ended."""
    messages: list[Any] = [None] * len(threads)
    ended = False
    while order:
        for thread in order:
            try:
                messages[thread] = threads[thread].send(messages[thread])
            except StopIteration:
                messages[thread], ended = None, True
        order = [thread for thread in order if messages[thread] is not None]
        for first in {thread - thread % WARP for thread in order}:
            lanes = slice(first, first + WARP)
            messages[lanes] = messages[first][0](messages[lanes])
    return ended


class Interpreter:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._random = random.Random(program.name)
        # What an unwritten cell holds.
        self._junk = [-3000, 3000]
        names = dict(FUNCTIONS)
        exec(program.python(), names)
        self._kernel = names["kernel"]

    def run(
        self,
        n: int,
        inputs: dict[str, list[int]],
        blocks: list[int],
        order: Order,
        mixes_warps: bool = False,
    ) -> Run:
        """Unless they are mixed, a warp runs from one barrier to the next before another starts."""
        width = self._program.block if mixes_warps else WARP
        run = Run(n, [], False)
        buffers = [Cells(enumerate(inputs[name])) for name in ("x", "g", "c")]
        junk = self._random.choice(self._junk)

        def unset(length: int) -> Cells:
            return Cells(dict.fromkeys(range(length), junk))

        try:
            for b in blocks:
                memory = [*buffers, unset(SHARED), unset(SHARED), unset(COUNTERS)]
                threads = [
                    self._kernel(run.indices.append, *memory, unset(LOCAL), n, b, t)
                    for t in range(self._program.block)
                ]
                ended = False
                while not ended:
                    for group in order(range(len(threads) // width)):
                        members = threads[group * width :][:width]
                        ended |= _run_to_barrier(members, order(range(width)))
        except KeyError:
            run.crashed = True
        return run

    def shuffled(self, items: range) -> list[int]:
        return self._random.sample(items, len(items))

    def _filled(self, choose: Callable[[int, int], int]) -> dict[str, list[int]]:
        program = self._program
        return {
            name: [choose(*limits) for _ in range(program.lengths[name])]
            for name, limits in program.values.items()
        }

    def sample(self) -> list[Run]:
        """Extreme inputs and orders, and a random one."""
        sizes, blocks = self._program.sizes, list(range(self._program.grid))
        some = self._filled(lambda lo, hi: lo + int(self._random.random() * (hi - lo + 1)))
        return [
            self.run(sizes[-1], self._filled(max), blocks, list),
            self.run(sizes[0], self._filled(min), blocks[::-1], lambda items: list(items[::-1])),
            self.run(self._random.choice(sizes), some, blocks, self.shuffled),
        ]

    def confirms(self, witness: dict[str, Any]) -> bool:
        """Whether a report's inputs are allowed, and fail in some order of the threads."""
        program, fill = self._program, witness.get("fill")
        self._junk = [-(2**30), 2**30 - 1, 0x7F7F7F7F]
        aim = {"least": -(2**31), "greatest": 2**31, "one": 1}.get(fill or "", 0)
        inputs = self._filled(lambda lo, hi: min(max(aim, lo), hi))
        for cell in witness.get("contents", []):
            least, greatest = program.values[cell["buffer"]]
            if not least <= cell["value"] <= greatest:
                return False
            inputs[cell["buffer"]][cell["byte_offset"] // 4] = cell["value"]
        n, block, thread = witness["dims"]["n"], witness["block"][0], witness["thread"][0]
        blocks = sorted(range(program.grid), key=lambda b: b != block)

        def witness_first(items: range) -> list[int]:
            own = thread % WARP if len(items) == WARP else thread // WARP
            return sorted(items, key=lambda item: item != own)

        orders: list[Order] = [list, witness_first, lambda items: list(items[::-1])]

        def one_then_backwards(items: range) -> list[int]:
            first = self._random.choice(items)
            return sorted(items[::-1], key=lambda item: item != first)

        schedules = [(order, False) for order in orders + [self.shuffled] * 300]
        schedules += [(self.shuffled, True), (one_then_backwards, True)] * 100
        return n in program.sizes and any(
            self.run(n, inputs, blocks, *schedule).is_faulty(program) for schedule in schedules
        )
