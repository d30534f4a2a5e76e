"""Runs every thread of a Program, and tells from what they touched which checks it fails."""

import functools
from collections import defaultdict
from dataclasses import dataclass
from types import CodeType
from typing import NamedTuple

from silent.programs import WIDTH, Program, Statement


@functools.cache
def _compiled(expression: str) -> CodeType:
    return compile(expression.replace("/", "//"), "<kernel>", "eval")


def _value(expression: str, names: dict[str, int]) -> int:
    return int(eval(_compiled(expression), {}, names))


class Moment(NamedTuple):
    block: int
    thread: int
    group: int
    """The lanes that its `__syncwarp` names."""
    step: int
    barriers: int
    warp_barriers: int

    def precedes(self, other: "Moment") -> bool:
        if self.block != other.block:
            return False
        if self.thread == other.thread:
            return self.step < other.step
        return self.barriers < other.barriers or (
            self.group == other.group and self.warp_barriers < other.warp_barriers
        )


@dataclass
class Touch:
    writes: bool
    begin: Moment
    end: Moment | None
    """None for a copy that has not been waited for."""

    def precedes(self, other: "Touch") -> bool:
        return self.end is not None and self.end.precedes(other.begin)


Memory = dict[tuple[str, int, int], list[Touch]]
"""By array, by the block or thread that owns it, and by index."""


class Thread:
    """No address depends on a value, so each thread runs to its end alone."""

    def __init__(self, names: dict[str, int], lanes: int, memory: Memory, faults: set[str]) -> None:
        self._names, self._memory, self._faults = names, memory, faults
        self._who = (names["b"], names["t"], names["t"] // lanes)
        self._owners = {"s": names["b"], "own": names["id"], "out": 0}
        self._step = self._barriers = self._warp_barriers = 0
        self._groups: list[list[Touch]] = [[]]
        """Of copies. The last is not committed."""
        self._reads: list[tuple[list[Touch], Touch]] = []
        self.stored_reads: list[tuple[list[Touch], Touch]] = []

    def _now(self) -> Moment:
        self._step += 1
        return Moment(*self._who, self._step, self._barriers, self._warp_barriers)

    def _touch(self, array: str, expression: str, writes: bool) -> Touch:
        now = self._now()
        touch = Touch(writes, now, now)
        cell = self._memory[array, self._owners[array], _value(expression, self._names)]
        cell.append(touch)
        if not writes:
            self._reads.append((cell, touch))
        return touch

    def _wait(self, pending: int) -> None:
        while len(self._groups) > pending + 1:
            for copy in self._groups.pop(0):
                copy.end = self._now()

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
            elif kind in ("keep", "recall"):
                self._touch("own", parts[0], kind == "keep")
            elif kind == "copy":
                self._groups[-1].append(self._touch("s", parts[0], True))
                self._groups[-1][-1].end = None
            elif kind == "commit":
                self._groups.append([])
            elif kind == "wait":
                self._wait(int(parts[0]))
            elif kind == "out":
                self._touch("out", parts[0], True)
                self.stored_reads = list(self._reads)
            elif kind in ("tile", "row", "cell"):
                column, *wanted = (_value(part, self._names) for part in parts)
                if column >= WIDTH and all(wanted):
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
                names = {"n": n, "b": b, "t": t, "id": b * program.block + t}
                thread = Thread(names, program.lanes, memory, faults)
                thread.run(program.body)
                reads += thread.stored_reads
        pitch = _value(program.pitch, {"n": n})
        view = {row * pitch + column for row in range(program.rows) for column in range(n)}
        written = {index for array, _, index in memory if array == "out"}
        found = {
            "outside-view": bool(written - view),
            "unwritten-output": bool(view - written),
            "data-race": any(map(_races, memory.values())),
            # To read what a copy has only begun to write is a race.
            "uninitialized-read": any(
                not any(other.writes and other.begin.precedes(read.begin) for other in cell)
                for cell, read in reads
            ),
        }
        faults |= {check for check, fails in found.items() if fails}
    return faults
