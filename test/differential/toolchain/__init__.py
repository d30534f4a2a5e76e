"""Random kernels at the places where nvcc and the hardware differ from plain C++."""

from . import floats, macros, placement, promises, shifts, sinks, spaces
from .case import Case

# These return a C++ condition. The generator need not know its value: a sink turns one value,
# chosen at random, into a fault.
CONDITIONS = {
    "fusion": floats.fusion,
    "float-modes": floats.modes,
    "macros": macros.condition,
    "shifts": shifts.condition,
}
# These write statements that keep a rule, or break it.
RULES = {"placement": placement.write, "spaces": spaces.write, "promises": promises.write}
KINDS = [*CONDITIONS, *RULES]


def generate(seed: int) -> Case:
    case = Case(seed, KINDS[seed % len(KINDS)])
    floats.choose_flags(case, 0.6 if case.kind in ("fusion", "float-modes") else 0.1)
    macros.choose_flags(case, 0.8 if case.kind == "macros" else 0.15)
    if case.chance(0.25):
        with case.scope():
            case.pick(*RULES.values())(case, False)
    with case.scope():
        if case.kind in RULES:
            RULES[case.kind](case, case.chance(0.62))
        else:
            condition = CONDITIONS[case.kind](case)
            if case.chance(0.2):
                condition = f"({condition}) != ({case.pick(*CONDITIONS.values())(case)})"
            sinks.fault_if(case, case.pick(f"({condition})", f"!({condition})"))
    return case
