"""A chain of operators, described without any framework.

A step is only an operator's name and the numbers that were chosen for it. The operator says, for
the tensor at hand, in which range each number is valid, and the number is clamped to that. So a
chain stays valid, or raises `Invalid`, however the shrinker changes what comes before a step.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeVar

from kcheck.hunt import sizes

Option = TypeVar("Option")
Shape = tuple[int, ...]

ITEMSIZES = {
    "float32": 4,
    "float16": 2,
    "float64": 8,
    "int32": 4,
    "int64": 8,
    "int16": 2,
    "int8": 1,
    "uint8": 1,
}
"""The types of a chain's tensors, the plainest first."""
MOST_ELEMENTS = 2**33
MOST_AXES = 5


class Invalid(Exception):
    """The operator does not apply to the tensor, or the chain is too large."""


def require(condition: object) -> None:
    if not condition:
        raise Invalid


@dataclass(frozen=True)
class Tensor:
    shape: Shape
    dtype: str
    values: range | None = None
    """What a tensor of indices may hold."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def bytes(self) -> int:
        return self.elements * ITEMSIZES[self.dtype]

    @property
    def is_float(self) -> bool:
        return self.dtype.startswith("float")

    def shaped(self, shape: Sequence[int]) -> "Tensor":
        return Tensor(tuple(shape), self.dtype)

    def replacing(self, axis: int, *extents: int) -> "Tensor":
        """With any number of axes in place of one."""
        return self.shaped([*self.shape[:axis], *extents, *self.shape[axis + 1 :]])


@dataclass(frozen=True)
class Choice:
    name: str
    value: int
    plainest: int


@dataclass(frozen=True)
class Step:
    operator: str
    choices: tuple[Choice, ...] = ()


@dataclass(frozen=True)
class Chain:
    input: Tensor
    steps: tuple[Step, ...]
    modes: tuple[str, ...] = ()
    """How the framework is to run it, such as "backward"."""


@dataclass
class Call:
    """One use of an operator, which states its parameters and further inputs through this.

    Each choice is the step's, or else random, or without `rng` the plainest.
    """

    step: Step
    x: Tensor
    rng: Random | None = None
    most_elements: int = MOST_ELEMENTS
    choices: list[Choice] = field(default_factory=list)
    parameters: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, Tensor] = field(default_factory=dict)
    result: Tensor = field(init=False)

    def _choose(
        self, name: str, least: int, most: int, draw: Callable[[Random, int, int], int]
    ) -> int:
        require(least <= most)
        plainest = max(least, min(0, most))
        value = next((each.value for each in self.step.choices if each.name == name), None)
        if value is None:
            value = draw(self.rng, least, most) if self.rng else plainest
        value = max(least, min(value, most))
        self.choices.append(Choice(name, value, plainest))
        self.parameters[name] = value
        return value

    def integer(self, name: str, least: int, most: int) -> int:
        return self._choose(name, least, most, Random.randint)

    def size(self, name: str, most: int, least: int = 1) -> int:
        return self._choose(name, least, most, sizes.awkward)

    def offset(self, name: str, least: int, most: int) -> int:
        return self._choose(name, least, most, sizes.near_an_end)

    def pick(self, name: str, options: Sequence[Option]) -> Option:
        """The first option is the plainest."""
        self.parameters[name] = option = options[self.integer(name, 0, len(options) - 1)]
        return option

    def flag(self, name: str) -> bool:
        return self.pick(name, (False, True))

    def axis(self, name: str = "axis", among: int | None = None) -> int:
        """Its name starts with "axis", by which the shrinker knows to renumber it."""
        return self.integer(name, 0, (self.x.rank if among is None else among) - 1)

    def room(self, others: int | None = None) -> int:
        """How long an axis can be beside `others` elements, by default those of the input."""
        return max(1, self.most_elements // (others or self.x.elements))

    def room_along(self, axis: int) -> int:
        return self.room(self.x.elements // self.x.shape[axis])

    def let(self, **parameters: Any) -> None:
        self.parameters.update(parameters)

    def operand(self, name: str, shape: Sequence[int]) -> None:
        self.inputs[name] = self.x.shaped(shape)

    def indices(self, name: str, shape: Sequence[int], values: range) -> None:
        tops = {"int64": 2**63, "int32": 2**31, "int16": 2**15, "int8": 2**7}
        fitting = [dtype for dtype, top in tops.items() if values.stop <= top]
        # Every framework takes the two wide types, so they come more often.
        dtype = self.pick(f"{name}_dtype", [*fitting[:2] * 2, *fitting[2:]])
        self.inputs[name] = Tensor(tuple(shape), dtype, values)
