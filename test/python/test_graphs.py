"""The parts of the PyTorch adapter that read Inductor's generated code."""

import pytest
from kcheck import Finding
from kcheck._errors import Inexpressible
from kcheck._inductor.provenance import Line, Origin
from kcheck._inductor.repeats import is_repeatable
from kcheck._inductor.wrapper import Wrapper
from kcheck._size import Size, evaluate

np = pytest.importorskip("numpy")

MODULE = """
def call(args):
    rows, x = args
    s3 = rows
    assert_size_stride(x, (s3, 10), (10, 1))
    buf0 = empty_strided_cuda((2*s3, 10), (10, 1), torch.float32)
    buf1 = reinterpret_tensor(buf0, (s3, 10), (10, 1), 10*s3); del buf0
    count = 10*s3
    kernel.run(x, buf1, count, stream=stream0)
"""


@pytest.mark.parametrize(
    "line, expected",
    [
        ("y = torch.ops.aten.sort.default(x)", True),
        ("y = torch.ops.mine.attend.default(x)", False),
        ("u0 = y.item()", False),
        ("x_stride = x.stride()", False),
        ("if flag: other.run(x)", False),
    ],
)
def test_which_graphs_repeat_their_launches(line, expected):
    assert is_repeatable(f"{MODULE}    {line}\n") == expected


def test_a_kernels_loops_are_not_the_graphs():
    assert is_repeatable(f"@triton.jit\ndef kernel(n):\n    for i in range(n): pass\n{MODULE}")


def test_views_keep_their_storage():
    real = np.zeros((4, 10), np.float32)
    x, view, count = Wrapper(MODULE, None).call_at(9, {"s3": 4}, [real, real, 40]).arguments
    sizes = [x.storage.elements, view.storage.elements, view.offset, count]
    assert [evaluate(size, {"s3": 7}) for size in sizes] == [70, 140, 70, 70]


def test_a_call_that_differs_from_the_code_is_refused():
    real = np.zeros((4, 10), np.float32)
    with pytest.raises(Inexpressible, match="count"):
        Wrapper(MODULE, None).call_at(9, {"s3": 4}, [real, real, 41])


def test_inductors_rounding_up_is_recognised():
    assert str(-((Size("n") + 1) // -128)) == "ceildiv(n + 1, 128)"


WRAPPER = """
# kernel path: /cache/k.py
# Source node to ATen node mapping:
#   rows => embedding
#   gather => gather
# Graph fragment:
#   %embedding : Tensor = call_function[target=torch.ops.aten.embedding.default](args = (%a, %i))
#   %gather : Tensor = call_function[target=torch.ops.aten.gather.default](args = (%b, 1, %j))

def triton_poi_0(x):
"""
NODES = """
def forward(self, a: "f32[50, 8][8, 1]cuda:0", b: "f32[3, 70][70, 1]cuda:0"):
    # File: /another/program.py:90 in step, code: rows = embed(ids)
    embedding: "f32[3, 8]" = torch.ops.aten.embedding.default(a, i)
    # File: /another/program.py:91 in step, code: picked = scores.gather(1, labels)
    gather: "f32[3, 1]" = torch.ops.aten.gather.default(b, 1, j)
"""


@pytest.mark.parametrize(
    "limit, expected",
    [
        (50, "2: embedding: index 77 into a table of 50 rows"),
        (70, "3: gather: index 77 into a dimension of size 70"),
    ],
)
def test_the_limit_picks_the_operator_and_its_code_finds_the_line(tmp_path, limit, expected):
    program = tmp_path / "train.py"
    program.write_text(
        "def step():\n    rows = embed(ids)\n    picked = scores.gather(1, labels)\n"
    )
    message = "index out of bounds: 0 <= tl.where(x0 < 0, x0 + ks0, x0) < ks0"
    witness = {"value": 77, "limit": limit}
    finding = Finding("assertion", "refuted", message, None, "k.py", 1, 1, witness, "gpu", {})
    headline = Origin(Line(str(program), 1), WRAPPER, NODES).headline("triton_poi_0", finding)
    assert headline.splitlines()[::2] == [f"{program}:{expected}"]
