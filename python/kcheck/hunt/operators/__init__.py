"""The operators. Each chooses valid parameters for its input, and returns its result's shape."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from kcheck.hunt.chain import MOST_AXES, MOST_ELEMENTS, Call, Chain, Step, Tensor, require
from kcheck.hunt.operators import arithmetic, indexing, movement, windows

Operator = Callable[[Call, Tensor], Tensor]

OPERATORS: dict[str, Operator] = {
    **movement.OPERATORS,
    **indexing.OPERATORS,
    **windows.OPERATORS,
    **arithmetic.OPERATORS,
}
MOST_BYTES = 72 * 10**9
"""For all tensors of a chain at once. It leaves a GPU of 80 GB some room for workspaces."""


def apply(step: Step, x: Tensor, rng: Random | None = None, most: int = MOST_ELEMENTS) -> Call:
    call = Call(step, x, rng, most)
    call.result = OPERATORS[step.operator](call, x)
    for tensor in (call.result, *call.inputs.values()):
        require(1 <= tensor.rank <= MOST_AXES and min(tensor.shape) >= 1)
        require(tensor.elements <= most)
    return call


def calls_of(chain: Chain) -> list[Call]:
    """Raises `Invalid` unless the chain is a valid program that fits on a GPU."""
    require(chain.steps and chain.input.shape)
    calls: list[Call] = []
    for step in chain.steps:
        calls.append(apply(step, calls[-1].result if calls else chain.input))
    needed = sum(tensor.bytes for tensor in tensors_of(calls))
    if "backward" in chain.modes:
        require(chain.input.is_float and all(call.result.is_float for call in calls))
        needed *= 2
    require(needed <= MOST_BYTES)
    return calls


def tensors_of(calls: list[Call]) -> list[Tensor]:
    return [calls[0].x, *(t for call in calls for t in (*call.inputs.values(), call.result))]


def step_of(call: Call) -> Step:
    return Step(call.step.operator, tuple(call.choices))


def normalized(chain: Chain) -> Chain:
    """With the choices that take effect."""
    return replace(chain, steps=tuple(map(step_of, calls_of(chain))))
