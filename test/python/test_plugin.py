import importlib.metadata

import pytest

pytest.importorskip("tinygrad")

TESTS = """
import contextlib, pytest, kcheck
from tinygrad import Tensor, UOp
from tinygrad.uop.ops import KernelInfo

@pytest.fixture(autouse=True, scope="module")
def device():
    with kcheck.tinygrad.checking("sm_80", raise_on_fault=False):
        yield

def shift(by):
    def kernel(out, x):
        i = UOp.range(100, 0)
        return out[i].store(x[i + by]).end(i).sink(arg=KernelInfo(name="shifted"))
    Tensor.empty(100).custom_kernel(Tensor.empty(100), fxn=kernel)[0].realize()

def test_safe(): shift(0)
def test_faulty(): shift(1)
def test_swallowed():
    with contextlib.suppress(Exception): shift(1)
@pytest.mark.no_kcheck
def test_excused(): shift(1)
def test_later(): shift(0)
"""


def run(pytester, *flags):
    pytester.makepyfile(TESTS)
    installed = importlib.metadata.entry_points(group="pytest11", name="kcheck")
    plugin = [] if installed else ["-p", "kcheck.pytest_plugin"]
    return pytester.runpytest_subprocess(*plugin, *flags)


def test_only_tests_with_a_refuted_kernel_fail(pytester):
    result = run(pytester, "--kcheck")
    result.assert_outcomes(passed=3, failed=2)
    result.stdout.fnmatch_lines(["*1 proved, 1 refuted*", "FAILED*faulty*", "FAILED*swallowed*"])


def test_it_is_off_by_default(pytester):
    run(pytester).assert_outcomes(passed=5)
