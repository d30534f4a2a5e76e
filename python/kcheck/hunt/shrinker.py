"""Makes a chain simpler for as long as it still fails."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from kcheck.hunt.chain import Chain, Choice, Invalid, Step, Tensor
from kcheck.hunt.operators import calls_of, normalized


class Shrinker:
    """`fails` is asked at most `budget` times, only of valid chains, and never twice of one."""

    def __init__(self, chain: Chain, fails: Callable[[Chain], bool], budget: int) -> None:
        self.chain, self._fails, self._budget = chain, fails, budget
        self._tried = {chain}

    def drop_steps(self) -> Chain:
        """The cheap part, which mostly tells whether a fault is a known one."""
        while any(map(self._accepts, _shorter(self.chain))):
            pass
        return self.chain

    def finish(self) -> Chain:
        before = None
        while before != self.chain:
            before = self.chain
            self.drop_steps()
            while any(map(self._accepts, _plainer(self.chain))):
                pass
            for lower in (self._make_plainest, self._bisect):
                for place in list(_numbers(self.chain)):
                    lower(place)
        return self.chain

    def _accepts(self, candidate: Chain) -> bool:
        try:
            candidate = normalized(candidate)
            if candidate in self._tried or self._budget <= 0:
                return False
            self._tried.add(candidate)
            fails = self._fails(candidate)
        except Invalid:
            return False
        self._budget -= 1
        if fails:
            self.chain = candidate
        return fails

    def _make_plainest(self, place: tuple[int, str]) -> None:
        if number := _numbers(self.chain).get(place):
            self._accepts(_with_number(self.chain, place, number.plainest))

    def _bisect(self, place: tuple[int, str]) -> None:
        """On a logarithmic scale, and only to within a factor of 2 where the number is large."""
        if not (number := _numbers(self.chain).get(place)):
            return
        sign = -1 if number.value < 0 else 1
        passing, failing = abs(number.plainest), abs(number.value)
        while failing - passing > 1 and (failing <= 8 or failing > 2 * passing):
            middle = 2 ** round(math.log2(max(passing, 1) * failing) / 2)
            middle = middle if passing < middle < failing else (passing + failing) // 2
            if self._accepts(_with_number(self.chain, place, sign * middle)):
                failing = middle
            else:
                passing = middle


def _shorter(chain: Chain) -> Iterator[Chain]:
    """Runs of steps, the shortest first, each on the tensor that it had; then other omissions."""
    calls, count = calls_of(chain), len(chain.steps)
    for length in range(1, count):
        for start in range(count - length + 1):
            steps = chain.steps[start : start + length]
            if length == count - 1 or (length == 1 and steps[0].choices):
                yield replace(chain, input=calls[start].x, steps=steps)
    for position in range(count):
        yield replace(chain, steps=chain.steps[:position] + chain.steps[position + 1 :])
    for mode in chain.modes:
        yield replace(chain, modes=tuple(each for each in chain.modes if each != mode))


def _plainer(chain: Chain) -> Iterator[Chain]:
    x = chain.input
    for most in (8, 256):
        yield replace(chain, input=x.shaped([min(extent, most) for extent in x.shape]))
    yield replace(chain, input=Tensor(x.shape, "float32"))
    for axis in range(x.rank):
        steps = tuple(_without_axis(step, axis) for step in chain.steps)
        yield replace(chain, input=x.replacing(axis), steps=steps)


def _without_axis(step: Step, axis: int) -> Step:
    def renumbered(choice: Choice) -> Choice:
        moves = choice.name.startswith("axis") and choice.value > axis
        return replace(choice, value=choice.value - moves)

    return replace(step, choices=tuple(map(renumbered, step.choices)))


def _numbers(chain: Chain) -> dict[tuple[int, str], Choice]:
    """By a step's position and a name. The input's extents are at -1."""
    extents = [Choice(str(axis), extent, 1) for axis, extent in enumerate(chain.input.shape)]
    groups = [extents, *(step.choices for step in chain.steps)]
    return {
        (position, choice.name): choice
        for position, group in enumerate(groups, -1)
        for choice in group
        if choice.value != choice.plainest
    }


def _with_number(chain: Chain, place: tuple[int, str], value: int) -> Chain:
    position, name = place
    if position < 0:
        return replace(chain, input=chain.input.replacing(int(name), value))
    steps = list(chain.steps)
    choices = [replace(c, value=value) if c.name == name else c for c in steps[position].choices]
    steps[position] = replace(steps[position], choices=tuple(choices))
    return replace(chain, steps=tuple(steps))
