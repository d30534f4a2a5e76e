"""Random chains."""

import contextlib
from collections.abc import Mapping, Sequence
from random import Random

from kcheck._errors import InputError
from kcheck.hunt.chain import ITEMSIZES, MOST_ELEMENTS, Call, Chain, Invalid, Step, Tensor, require
from kcheck.hunt.frameworks.spelling import Framework
from kcheck.hunt.operators import apply, normalized, step_of
from kcheck.hunt.sizes import input_shape

_DTYPES = ["float32"] * 7 + ["float16"] * 4 + list(ITEMSIZES)
_RANKS = (1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5)
_ATTEMPTS = 1000


class Generator:
    """Chain `number` of a seed does not depend on the chains before it."""

    def __init__(
        self,
        framework: Framework,
        seed: int,
        operators: Sequence[str] = (),
        length: int = 4,
        most_elements: int = MOST_ELEMENTS,
        modes: Mapping[str, float] | None = None,
    ) -> None:
        """`modes` overrides the framework's shares."""
        self._modes = {**framework.modes, **(modes or {})}
        self._framework, self._seed, self._length = framework, seed, length
        self._operators = list(operators or framework.spellings)
        self._weights = [0.2 if name in framework.costly else 1 for name in self._operators]
        self._most_elements = most_elements

    def chain(self, number: int) -> Chain:
        rng = Random(f"{self._seed}/{number}")
        for _ in range(_ATTEMPTS):
            # Operators that are choosy about their input would be rare if the input came first.
            names = rng.choices(self._operators, self._weights, k=rng.randint(1, self._length))
            for _ in range(20):
                with contextlib.suppress(Invalid):
                    return self._chain_of(names, rng)
        raise InputError("no valid chain of these operators was found at these sizes")

    def _chain_of(self, names: Sequence[str], rng: Random) -> Chain:
        dtype = rng.choice(_DTYPES)
        shape, most = input_shape(rng, rng.choice(_RANKS), ITEMSIZES[dtype], self._most_elements)
        first = x = Tensor(shape, dtype)
        require(x.elements <= most)
        steps = []
        for name in names:
            call = self._call(name, x, rng, most)
            steps.append(step_of(call))
            x = call.result
            # What follows reads a buffer, not a fused expression.
            if "contiguous" in self._framework.spellings and rng.random() < 0.2:
                steps.append(Step("contiguous"))
        # A chain of views alone would need no kernel.
        steps.append(Step("double"))
        modes = [mode for mode, share in self._modes.items() if rng.random() < share]
        return normalized(Chain(first, tuple(steps), tuple(modes)))

    def _call(self, name: str, x: Tensor, rng: Random, most: int) -> Call:
        """Tries again, so that large inputs are not rarer than small ones."""
        for _ in range(5):
            with contextlib.suppress(Invalid):
                call = apply(Step(name), x, rng, most)
                self._framework.expression(call, {each: each for each in ("x", *call.inputs)})
                return call
        raise Invalid
