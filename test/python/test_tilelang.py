"""TileLang brings its own TVM, so it needs an environment without apache-tvm."""

import dataclasses
import shutil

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


def test_each_planted_fault_is_refuted():
    session = kernels.planted(raise_on_fault=False)
    assert [record.status for record in session.records] == ["refuted"] * 3


def test_tensor_maps_are_described():
    program = kernels.gemm(kernels.T.dynamic("m"), 128, 128, stages=2)
    (launch,) = kcheck.tilelang.launches(program, "sm_90a", dims={"m": (1, 4096)})
    left = launch.args[0]
    assert (left.shape, left.strides) == (["m", 128], [128, 1])
    assert left.tensor_map == {"box": [64, 32], "swizzle": 64}
    assert kcheck.check_launches([launch])
    cramped = dataclasses.replace(launch, shared_mem=launch.shared_mem - 128)
    assert "past the end" in str(kcheck.check_launches([cramped]))


def test_a_result_must_be_written():
    T = kernels.T

    @T.prim_func
    def half(x: T.Tensor((64,), "float32"), y: T.Tensor((64,), "float32")):
        with T.Kernel(1, threads=32):
            y[T.get_thread_binding()] = x[T.get_thread_binding()]

    assert kcheck.check_launches(kcheck.tilelang.launches(half))
    launches = kcheck.tilelang.launches(half.with_attr("tilelang_out_idx", [-1]))
    assert "elements 32 to 63 of 'y' are never written" in str(kcheck.check_launches(launches))


def shifted_copy(shift):
    T = kernels.T

    @T.prim_func
    def copy(x: T.Tensor((32,), "float32"), y: T.Tensor((32,), "float32")):
        with T.Kernel(1, threads=32):
            tile = T.alloc_shared((32,), "float32")
            T.copy(x, tile)
            y[T.get_thread_binding()] = tile[T.get_thread_binding() + shift]

    return copy


@pytest.mark.skipif(not shutil.which("nvcc"), reason="the autotuner compiles with nvcc")
def test_a_group_of_the_autotuner_is_seen_with_its_flags():
    from tilelang.autotuner.grouped_compile import compile_grouped_unit_tvm_ffi
    from tilelang.autotuner.param import CompileArgs

    arguments = CompileArgs(
        target=kernels.tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_86"}),
        execution_backend="tvm_ffi",
        pass_configs={"tl.enable_fast_math": True},
        compile_flags=["-DMARK=1"],
    )
    with kcheck.tilelang.checking(raise_on_fault=False) as session:
        compile_grouped_unit_tvm_ffi([(i, {"shift": i}) for i in (0, 1)], arguments, shifted_copy)
    assert [record.status for record in session.records] == ["proved", "refuted"]
    launch = session.launches[0]
    assert launch.arch == "sm_86" and {"-DMARK=1", "--use_fast_math"} <= set(launch.flags)


@pytest.mark.parametrize(("least", "status"), [(0, "unknown"), (1, "proved")])
def test_a_grid_that_may_be_empty_is_not_proved(least, status):
    T = kernels.T
    n = T.dynamic("n")

    @T.prim_func
    def clear(y: T.Tensor((n, 32), "float32")):
        with T.Kernel(n, threads=32) as row:
            y[row, T.get_thread_binding()] = 0

    tilelang = pytest.importorskip("tilelang")
    target = tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_80"})
    with target, kcheck.tilelang.checking(dims={"n": (least, 9)}) as session:
        tilelang.lower(clear, target=target)
    (record,) = session.records
    assert (record.status, "empty for n = 0" in record.note) == (status, least == 0)
