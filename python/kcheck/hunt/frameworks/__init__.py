"""How each framework spells a chain. None of these modules imports its framework."""

from kcheck.hunt.frameworks import inductor, tinygrad, tvm

FRAMEWORKS = {each.name: each for each in (inductor.INDUCTOR, tinygrad.TINYGRAD, tvm.TVM)}
