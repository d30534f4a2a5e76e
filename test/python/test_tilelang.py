"""TileLang brings its own TVM, so it needs an environment without apache-tvm."""

import kcheck
import pytest

pytest.importorskip("tilelang")
kernels = pytest.importorskip("tilelang_kernels")


def test_a_planted_fault_stops_the_lowering():
    with pytest.raises(kcheck.KernelFault, match="out-of-bounds"):
        kernels.planted()


def test_a_dynamic_pipelined_gemm():
    program = kernels.gemm(kernels.T.dynamic("m"), 128, 128, stages=2)
    (launch,) = kcheck.tilelang.launches(program, dims={"m": (1, 4096)})
    assert (launch.block, launch.shared_mem) == ([128, 1, 1], 16384)
    assert kcheck.check_launches([launch])
