"""The shape rules and spellings, against the frameworks themselves."""

import runpy

import pytest
from kcheck.hunt.frameworks import FRAMEWORKS
from kcheck.hunt.frameworks.spelling import Settings
from kcheck.hunt.generator import Generator
from kcheck.hunt.operators import OPERATORS

SAMPLES = 4


def chains(name, operator):
    generator = Generator(FRAMEWORKS[name], 1, [operator], length=1, most_elements=2000)
    return [generator.chain(number) for number in range(SAMPLES)]


def test_each_operator_is_spelt_and_each_spelling_has_an_operator():
    assert {name for each in FRAMEWORKS.values() for name in each.spellings} == set(OPERATORS)


@pytest.mark.parametrize("operator", FRAMEWORKS["inductor"].spellings)
def test_pytorch_runs_it_eagerly(operator):
    """Eager operators check their indices, so this also shows that those are valid."""
    torch = pytest.importorskip("torch")
    for chain in chains("inductor", operator):
        program = FRAMEWORKS["inductor"].program(chain, Settings())
        inputs = [line.strip() for line in program.splitlines() if '"cuda"' in line]
        body = FRAMEWORKS["inductor"].body(chain)
        names = {"torch": torch, "F": torch.nn.functional}
        text = "\n".join([*inputs, *body.lines]).replace('"cuda"', '"cpu"')
        # The CPU lacks some operators for float16, and indexes with whatever a grid holds.
        text = text.replace("torch.empty", "torch.zeros")
        if "pool3d" in text or "grid_sample" in text:
            text = text.replace("float16", "float32")
        else:
            names["expected"] = getattr(torch, body.result.dtype)
        exec(text, names)
        assert names["y"].shape == body.result.shape, text
        assert names["y"].dtype == names.get("expected", names["y"].dtype), text


@pytest.mark.parametrize("operator", FRAMEWORKS["tinygrad"].spellings)
def test_tinygrad_infers_the_same_result(operator):
    tinygrad = pytest.importorskip("tinygrad")
    for chain in chains("tinygrad", operator):
        body = FRAMEWORKS["tinygrad"].body(chain)
        names = {"Tensor": tinygrad.Tensor, "dtypes": tinygrad.dtypes}
        for name, tensor in body.inputs.items():
            names[name] = tinygrad.Tensor.empty(tensor.shape, dtype=tensor.dtype, device="NULL")
        exec("\n".join(body.lines), names)
        assert names["y"].shape == body.result.shape, body
        assert names["y"].dtype == getattr(tinygrad.dtypes, body.result.dtype), body


@pytest.mark.parametrize("operator", FRAMEWORKS["tvm"].spellings)
def test_relax_infers_the_same_result(operator, tmp_path):
    pytest.importorskip("tvm.relax")
    for number, chain in enumerate(chains("tvm", operator)):
        chain = type(chain)(chain.input, chain.steps)
        text = FRAMEWORKS["tvm"].program(chain, Settings()).partition("\nlimits")[0]
        (path := tmp_path / f"chain{number}.py").write_text(text)
        inferred = runpy.run_path(str(path))["main"].ret_ty
        result = FRAMEWORKS["tvm"].body(chain).result
        assert tuple(map(int, inferred.shape.values)) == result.shape, text
        assert str(inferred.dtype) == result.dtype, text
