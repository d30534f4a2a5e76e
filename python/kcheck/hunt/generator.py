"""Random chains."""

import contextlib
from collections.abc import Mapping, Sequence
from random import Random

from kcheck._errors import InputError
from kcheck.hunt.chain import (
    ITEMSIZES,
    MOST_ELEMENTS,
    Call,
    Chain,
    Choice,
    Invalid,
    Step,
    Tensor,
    require,
)
from kcheck.hunt.frameworks.spelling import Framework
from kcheck.hunt.operators import (
    OPERATORS,
    apply,
    arithmetic,
    indexing,
    movement,
    normalized,
    step_of,
    windows,
)
from kcheck.hunt.sizes import SCALES, input_shape

_DTYPES = ["float32"] * 7 + ["float16"] * 4 + list(ITEMSIZES)
_RANKS = (1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5)
_THEMES = [
    *[movement.OPERATORS] * 3,
    *[windows.OPERATORS] * 2,
    indexing.OPERATORS,
    arithmetic.OPERATORS,
    *[OPERATORS] * 2,
]
"""A chain draws from one of these. Among all operators, a given pair would seldom meet."""
_ATTEMPTS = 1000


class Generator:
    """Chain `number` of a seed does not depend on the chains before it."""

    def __init__(
        self,
        framework: Framework,
        seed: int,
        operators: Sequence[str] = (),
        length: int = 6,
        most_elements: int = MOST_ELEMENTS,
        modes: Mapping[str, float] | None = None,
    ) -> None:
        """`modes` overrides the framework's shares."""
        self._modes = {**framework.modes, **(modes or {})}
        self._framework, self._seed, self._length = framework, seed, length
        operators = operators or list(framework.spellings)
        themes = [[name for name in operators if name in theme] for theme in _THEMES]
        self._themes = [theme or operators for theme in themes]
        self._most_elements = most_elements

    def chain(self, number: int) -> Chain:
        rng = Random(f"{self._seed}/{number}")
        for _ in range(_ATTEMPTS):
            # These are kept for a while, or choosy operators and large inputs would be rare.
            names, scale = self._names(rng), rng.choice(SCALES)
            for _ in range(30):
                with contextlib.suppress(Invalid):
                    return self._chain_of(names, scale, rng)
        raise InputError("no valid chain of these operators was found at these sizes")

    def _names(self, rng: Random) -> list[str]:
        theme = rng.choice(self._themes)
        costly = self._framework.costly
        weights = [0.2 if name in costly else movement.WEIGHTS.get(name, 1) for name in theme]
        # Operators that only move elements fuse into one kernel, so more of them cost little.
        # Still most such chains are short, since a later slice or pad may hide a fault.
        half = (self._length + 1) // 2
        is_cheap = set(theme) <= movement.OPERATORS.keys()
        length = rng.randint(1, half)
        if is_cheap:
            length = min(self._length, rng.choice((2, 2, length, half + length)))
        return rng.choices(theme, weights, k=length)

    def _chain_of(self, names: Sequence[str], scale: str, rng: Random) -> Chain:
        dtype = rng.choice(_DTYPES)
        shape, most = input_shape(rng, scale, rng.choice(_RANKS), ITEMSIZES[dtype])
        most = min(most or self._most_elements, self._most_elements)
        first = x = Tensor(shape, dtype)
        require(x.elements <= most)
        steps = []
        axis = shape.index(max(shape))
        for name in names:
            # Index arithmetic piles up where several operators work on one axis.
            given = (Choice("axis", axis, 0),) * (rng.random() < 0.6)
            call = self._call(Step(name, given), x, rng, most)
            axis = call.parameters.get("axis", axis)
            steps.append(step_of(call))
            x = call.result
            # What follows reads a buffer, not a fused expression.
            share = 0.35 if name in movement.OPERATORS else 0.2
            if "contiguous" in self._framework.spellings and rng.random() < share:
                steps.append(Step("contiguous"))
        # A chain of views alone would need no kernel.
        steps.append(Step("double"))
        modes = [mode for mode, share in self._modes.items() if rng.random() < share]
        return normalized(Chain(first, tuple(steps), tuple(modes)))

    def _call(self, step: Step, x: Tensor, rng: Random, most: int) -> Call:
        """Tries again, so that large inputs are not rarer than small ones."""
        for _ in range(5):
            with contextlib.suppress(Invalid):
                call = apply(step, x, rng, most)
                self._framework.expression(call, {each: each for each in ("x", *call.inputs)})
                return call
        raise Invalid
