"""Runs every thread of a Program, and tells from what they touched which checks it fails."""

import functools
from collections import defaultdict
from dataclasses import dataclass
from types import CodeType

from silent.programs import WIDTH, Program, Statement


@functools.cache
def _compiled(expression: str) -> CodeType:
    return compile(expression.replace("/", "//"), "<kernel>", "eval")


def _value(expression: str, names: dict[str, int]) -> int:
    return int(eval(_compiled(expression), {}, names))


@dataclass(frozen=True)
class Touch:
    block: int
    thread: int
    writes: bool
    step: int
    barriers: int
    warp_barriers: int

    def precedes(self, other: "Touch") -> bool:
        if self.block != other.block:
            return False
        if self.thread == other.thread:
            return self.step < other.step
        same_warp = self.thread // 32 == other.thread // 32
        return self.barriers < other.barriers or (
            same_warp and self.warp_barriers < other.warp_barriers
        )


Memory = dict[tuple[str, int, int], list[Touch]]
"""By array, by the block that owns it, and by index."""


class Thread:
    """No address depends on a value, so each thread runs to its end alone."""

    def __init__(self, names: dict[str, int], memory: Memory, faults: set[str]) -> None:
        self._names, self._memory, self._faults = names, memory, faults
        self._step = self._barriers = self._warp_barriers = 0
        self._reads: list[tuple[list[Touch], Touch]] = []
        self.stored_reads: list[tuple[list[Touch], Touch]] = []

    def _touch(self, array: str, expression: str, writes: bool) -> None:
        block, self._step = self._names["b"], self._step + 1
        counts = (self._step, self._barriers, self._warp_barriers)
        touch = Touch(block, self._names["t"], writes, *counts)
        cell = self._memory[array, block if array == "s" else 0, _value(expression, self._names)]
        cell.append(touch)
        if not writes:
            self._reads.append((cell, touch))

    def _loop(self, loop: Statement) -> str:
        name, first, limit, step = loop.parts
        self._names[name] = _value(first, self._names)
        while self._names[name] < _value(limit, self._names):
            if left := self.run(loop.body):
                return "" if left == "break" else left
            self._names[name] += _value(step, self._names)
        return ""

    def _count_in_a_byte(self, first: str, test: str, limit: str, step: str) -> str:
        counter = _value(first, self._names)
        for _ in range(257):
            if not _value(f"c {test} {limit}", {**self._names, "c": counter}):
                return ""
            counter = (counter + _value(step, self._names)) % 256
        self._faults.add("endless-loop")
        return "hang"

    def run(self, body: list[Statement]) -> str:
        """Returns what ended it early, if anything did."""
        for statement in body:
            kind, parts, left = statement.kind, statement.parts, ""
            if kind in ("put", "get"):
                self._touch("s", parts[0], kind == "put")
            elif kind == "out":
                self._touch("out", parts[0], True)
                self.stored_reads = list(self._reads)
            elif kind == "tile" and _value(parts[0], self._names) >= WIDTH:
                self._faults.add("out-of-bounds")
            elif kind == "block":
                self._barriers += 1
            elif kind == "warp":
                self._warp_barriers += 1
            elif kind in ("break", "return", "if") and _value(parts[0], self._names):
                left = self.run(statement.body) if kind == "if" else kind
            elif kind == "for":
                left = self._loop(statement)
            elif kind == "bytes":
                left = self._count_in_a_byte(*parts)
            if left:
                return left
        return ""


def _races(cell: list[Touch]) -> bool:
    return any(
        write is not other and not write.precedes(other) and not other.precedes(write)
        for write in cell
        if write.writes
        for other in cell
    )


def faults_of(program: Program) -> set[str]:
    """For any of its sizes."""
    faults: set[str] = set()
    for n in program.sizes:
        memory: Memory = defaultdict(list)
        reads = []
        for b in range(_value(program.grid, {"n": n})):
            for t in range(program.block):
                thread = Thread(
                    {"n": n, "b": b, "t": t, "id": b * program.block + t}, memory, faults
                )
                thread.run(program.body)
                reads += thread.stored_reads
        pitch = _value(program.pitch, {"n": n})
        view = {row * pitch + column for row in range(program.rows) for column in range(n)}
        written = {index for array, _, index in memory if array == "out"}
        found = {
            "outside-view": bool(written - view),
            "unwritten-output": bool(view - written),
            "data-race": any(map(_races, memory.values())),
            "uninitialized-read": any(
                not any(other.writes and other.precedes(read) for other in cell)
                for cell, read in reads
            ),
        }
        faults |= {check for check, fails in found.items() if fails}
    return faults
