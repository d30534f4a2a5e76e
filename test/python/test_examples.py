import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples/python"


@pytest.mark.parametrize("framework", ["numpy", "tvm", "tilelang", "tinygrad", "torch"])
def test_example(framework, capsys):
    module = pytest.importorskip(framework)
    if framework == "torch" and not module.cuda.is_available():
        pytest.skip("there is no GPU")
    runpy.run_path(str(EXAMPLES / f"with_{framework}.py"))
    assert "proved" in capsys.readouterr().out


def test_torch_without_a_gpu(capsys):
    pytest.importorskip("torch")
    runpy.run_path(str(EXAMPLES / "with_torch_without_gpu.py"))
    assert "1 proved, 1 refuted" in capsys.readouterr().out


def test_vetting_a_solution():
    pytest.importorskip("torch")
    vet = runpy.run_path(str(EXAMPLES / "vet_solution.py"))["vet"]
    session = vet(EXAMPLES / "kernelbench/solution.py", EXAMPLES / "kernelbench/problem.py")
    statuses = [(record.kernel, record.status) for record in session.records]
    assert statuses == [("relu_cuda", "proved"), ("sum_cuda", "refuted")]
