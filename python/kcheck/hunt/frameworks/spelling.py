"""From a chain to the text of a program."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from kcheck.hunt.chain import Call, Chain, Invalid, Tensor
from kcheck.hunt.operators import calls_of

Spelling = str | Callable[[Any], str | None]
"""A format string, or a function that returns one, or None for what the framework lacks.

Both see the call's parameters, the names of `x` and of the other inputs, the input `before`, and
the result's `shape` and `dtype`.
"""


@dataclass(frozen=True)
class Settings:
    arch: str = "sm_90"
    timeout: float = 10
    checks: Sequence[str] = ()

    def keywords(self) -> str:
        """For an adapter's `checking`."""
        return f"timeout={self.timeout:g}" + f", checks={list(self.checks)}" * bool(self.checks)


@dataclass(frozen=True)
class Body:
    inputs: dict[str, Tensor]
    """By name, starting with `x`."""
    lines: list[str]
    """They leave the result in `y`."""
    result: Tensor
    modes: Sequence[str]

    def indented(self, levels: int) -> str:
        return "\n".join("    " * levels + line for line in self.lines)


@dataclass(frozen=True)
class Framework:
    name: str
    distribution: str
    modules: Sequence[str]
    """Those that take long to import. The first is the framework itself."""
    spellings: Mapping[str, Spelling]
    modes: Mapping[str, float]
    """The share of chains that get each."""
    frame: Callable[[Body, Settings], str]
    """The whole program, which leaves its adapter's session in `session`."""
    costly: Sequence[str] = ()
    """Operators that take long to compile or to check, and so are drawn less often."""

    def expression(self, call: Call, names: Mapping[str, str]) -> str:
        result = {"before": call.x, "shape": call.result.shape, "dtype": call.result.dtype}
        fields = {**call.parameters, **result, **names}
        spelling = self.spellings.get(call.step.operator)
        text = spelling(SimpleNamespace(**fields)) if callable(spelling) else spelling
        if text is None:
            raise Invalid
        return text.format(**fields)

    def body(self, chain: Chain) -> Body:
        inputs, calls = {"x": chain.input}, calls_of(chain)
        lines: list[str] = []
        for number, call in enumerate(calls, 1):
            names = {name: f"{name}{number}" if name in inputs else name for name in call.inputs}
            inputs.update({names[name]: tensor for name, tensor in call.inputs.items()})
            lines.append("y = " + self.expression(call, {"x": "y" if lines else "x", **names}))
        return Body(inputs, lines, calls[-1].result, chain.modes)

    def program(self, chain: Chain, settings: Settings) -> str:
        return self.frame(self.body(chain), settings)


def listed(names: Sequence[str]) -> str:
    """A format string for some of the inputs."""
    return ", ".join(f"{{{name}}}" for name in names)
