import sys

import kcheck
import pytest

tvm = pytest.importorskip("tvm")
kernels = pytest.importorskip("tvm_kernels")
te, topi = tvm.te, tvm.topi
T = pytest.importorskip("tvm.script").tirx


def test_a_planted_fault_stops_the_build():
    with pytest.raises(kcheck.KernelFault, match="'A'"):
        kernels.planted()


def test_dynamic_kernels_and_their_workspace(tmp_path):
    def pool(x):
        return topi.nn.pool2d(x, [3, 3], [2, 2], [1, 1], [1] * 4, "avg")

    module = kernels.operator("pool", pool, (te.var("n", "int64"), 3, 9, 9), rule="Fallback")
    with kcheck.tvm.checking(dims={"n": (1, 1000)}, export=tmp_path) as session:
        tvm.compile(module, kernels.TARGET)
    assert [record.status for record in session.records] == ["proved", "proved"]
    assert session.launches[0].dims == {"n": (1, 1000)}
    assert [bool(kcheck.check_manifest(path)) for path in tmp_path.glob("*.json")] == [True] * 2


def test_a_size_that_overflows_int32_is_found():
    x = te.placeholder((te.var("n", "int32"), 4096))
    module = kernels.scheduled("double", te.create_prim_func([x, x * 2]), "Fallback")
    unbounded = kcheck.check_launches(kcheck.tvm.launches(module))
    assert unbounded and "1073741824" in str(unbounded.launches[0].assumptions)
    result = kcheck.check_launches(kcheck.tvm.launches(module, dims={"n": (1, 2**20)}))
    assert result.verdict == "refuted" and result.findings[0].witness["dims"]["n"] >= 2**19


def test_a_misspelt_dim_is_pointed_out():
    module = kernels.operator("double", lambda x: x * 2, (te.var("rows", "int64"), 8))
    with pytest.warns(UserWarning, match="called row;.*rows"):
        kcheck.tvm.launches(module, dims={"row": (1, 9)})


def test_indices_need_their_values():
    table, ids = te.placeholder((50, 8), name="table"), te.placeholder((20,), "int32", "ids")
    rows = te.compute((20, 8), lambda i, j: table[ids[i], j])
    module = kernels.scheduled("take", te.create_prim_func([table, ids, rows]), "Fallback")

    def record(**options):
        with kcheck.tvm.checking(raise_on_fault=False, **options) as session:
            tvm.compile(module, kernels.TARGET)
        return session.records[0]

    assert record().status == "unknown" and "values of ids" in record().note
    assert record(values={"ids": range(50)}).status == "proved"
    assert record(values={"ids": range(51)}).status == "refuted"


def test_a_moved_hook_is_an_error_and_leaves_nothing_patched(monkeypatch):
    before = tvm.tirx.transform.MakePackedAPI
    monkeypatch.delattr(sys.modules["tvm.tirx.build"], "codegen_build")
    with pytest.raises(kcheck.IncompatibleFramework, match="codegen_build"), kcheck.tvm.checking():
        pass
    assert tvm.tirx.transform.MakePackedAPI is before


def statuses(module, **options):
    with kcheck.tvm.checking(raise_on_fault=False, **options) as session:
        tvm.compile(module, kernels.TARGET)
    return [record.status for record in session.records], session


def relax_model(operation, *shape):
    builder = tvm.relax.BlockBuilder()
    x = tvm.relax.Var("x", tvm.relax.TensorType(shape, "float32"))
    with builder.function("main", [x]):
        with builder.dataflow():
            output = builder.emit_output(operation(x))
        builder.emit_func_output(output)
    return builder.get()


def test_results_of_relax_are_outputs_and_a_workspace_is_scratch():
    def roles(launch):
        return [argument.role for _, argument in sorted(launch.args.items()) if argument.role]

    found, session = statuses(relax_model(tvm.relax.op.exp, 20, 30))
    assert found == ["proved"] and roles(session.launches[0]) == ["output"]

    def pool(x):
        return topi.nn.pool2d(x, [3, 3], [2, 2], [1, 1], [1] * 4, "avg")

    module = kernels.operator("pool", pool, (2, 3, 9, 9), rule="Fallback")
    assert list(map(roles, kcheck.tvm.launches(module))) == [["scratch"], []]


def test_a_large_tensor_with_an_open_offset_is_checked():
    @T.prim_func
    def function(x: T.handle, y: T.Buffer((8,), "float32")):
        start = T.int64()
        view = T.match_buffer(x, (T.int64(2**30 + 8),), "float32", elem_offset=start)
        for i in T.thread_binding(T.int64(8), thread="threadIdx.x"):
            y[i] = view[i + 2**30]

    assert statuses(function)[0] == ["proved"]


def test_offsets_and_strides_start_at_zero():
    def reading(shift):
        @T.prim_func
        def function(x: T.handle, y: T.Buffer((8,), "float32")):
            start, step = T.int64(), T.int64()
            view = T.match_buffer(x, (T.int64(8),), "float32", strides=[step], elem_offset=start)
            for i in T.thread_binding(T.int64(8), thread="threadIdx.x"):
                y[i] = view[i + shift]

        return function

    found, session = statuses(reading(0))
    assert found == ["proved"]
    assert [session.launches[0].dims[name][0] for name in ("start", "step")] == [0, 0]
    assert statuses(reading(-1))[0] == ["refuted"]


def test_a_scalar_in_a_condition_of_the_host_keeps_its_range():
    @T.prim_func
    def function(y: T.Buffer((8,), "float32"), mode: T.int32):
        if mode < 5:
            for i in T.thread_binding(8, thread="threadIdx.x"):
                y[i + T.min(mode, 0)] = 0

    found, session = statuses(function)
    assert found == ["unknown"] and "values of mode" in session.records[0].note
    assert statuses(function, dims={"mode": (0, 9)})[0] == ["proved"]
    assert statuses(function, dims={"mode": (-1, 9)})[0] == ["refuted"]


@pytest.mark.parametrize(
    ("rounds", "status"),
    [
        (topi.math.ceil_log2, "refuted"),
        (lambda n: T.sqrt(T.Cast("float32", n)), "unknown"),
    ],
)
def test_the_first_round_of_a_host_loop_is_checked(rounds, status):
    @T.prim_func
    def function(x: T.handle, y: T.Buffer((8,), "float32")):
        n = T.int64()
        source = T.match_buffer(x, (n,), "float32")
        for turn in range(T.Cast("int64", rounds(n))):
            for i in T.thread_binding(T.max(4 - turn, 1), thread="blockIdx.x"):
                y[i + T.min(turn, 1) - 1] = source[0]

    assert statuses(function, dims={"n": (2, 99)})[0] == [status]


def test_a_loop_without_rounds_hides_no_size_from_later_kernels():
    @T.prim_func
    def function(x: T.handle):
        n = T.int64()
        data = T.match_buffer(x, (n,), "float32")
        for turn in range(n // 8):
            for i in T.thread_binding(turn + 1, thread="blockIdx.x"):
                data[i] = 0
        for i in T.thread_binding(T.int64(8), thread="threadIdx.x"):
            data[i] = 1

    assert statuses(function, dims={"n": (1, 99)})[0] == ["proved", "refuted"]


def test_shapes_come_from_the_call_sites_of_relax():
    def running_sum(x):
        return tvm.relax.op.cumsum(x, -1)

    # Its scan reads and writes a tile in one step, and so relies on a warp running in lock step.
    lenient = {"checks": ["-data-race"]}
    assert set(statuses(relax_model(running_sum, 3, 700), **lenient)[0]) == {"proved"}
    found, session = statuses(relax_model(running_sum, 66000, 20))
    assert set(found) == {"refuted"} and "gridDim.y is 66000" in session.records[0].note
    rows = te.var("rows", "int64")
    found, _ = statuses(relax_model(running_sum, rows, 20), dims={"rows": (1, 99)}, **lenient)
    assert set(found) == {"proved"}


def test_an_extent_that_is_a_sum_equals_the_callers():
    def padded_and_overwritten(x):
        padded = tvm.relax.op.nn.pad(x, [0, 0, 0, 8], "replicate")
        row = tvm.relax.op.zeros((1, 10), "float32")
        return tvm.relax.op.slice_scatter(padded, row, 0, 1, 1, 0)

    module = relax_model(padded_and_overwritten, 4, te.var("n", "int64"))
    assert set(statuses(module, dims={"n": (2, 2)})[0]) == {"proved"}
    assert "refuted" in statuses(module, dims={"n": (1, 2)})[0]
    assert set(statuses(module, dims={"n": (2**29, 2**29)})[0]) == {"proved"}


def test_the_constants_of_relax_are_known():
    def taking(*ids):
        constant = tvm.relax.const(ids[0] if len(ids) == 1 else [list(ids)] * 2, "int64")
        return relax_model(lambda x: tvm.relax.op.take(x, constant, 0), 9, 4)

    assert statuses(taking(8))[0] == statuses(taking(0, 8, 3))[0] == ["proved"]
    assert statuses(taking(0, 9, 3))[0] == ["refuted"]


def test_values_follow_the_parameters_of_relax():
    builder, relax = tvm.relax.BlockBuilder(), tvm.relax
    x = relax.Var("x", relax.TensorType((5, 7), "float32"))
    pair = [relax.Var(name, relax.TensorType((3,), "int32")) for name in ("rows", "columns")]
    with builder.function("main", [x, *pair]):
        builder.emit_func_output(relax.op.index_tensor(x, pair))

    def with_ranges(rows, columns):
        return statuses(builder.get(), values={"rows": range(rows), "columns": range(columns)})[0]

    assert with_ranges(5, 7) == ["proved"]
    assert with_ranges(7, 5) == ["refuted"]


def test_a_function_that_gets_no_kernel_is_reported():
    module = relax_model(lambda x: tvm.relax.op.nn.adaptive_avg_pool2d(x, (2, 3)), 1, 2, 5, 7)
    with pytest.warns(kcheck.UncheckedWarning, match="outside any kernel"):
        assert statuses(module)[0] == ["unchecked"]


def test_the_flags_are_those_of_the_compilation(monkeypatch):
    module = kernels.operator("double", lambda x: x * 2, (4, 8))
    (launch,) = kcheck.tvm.launches(module, "sm_90a")
    assert launch.arch == "sm_90a" and {"-D__CUDACC_RTC__", "--use_fast_math"} <= {*launch.flags}
    monkeypatch.setenv("TVM_CUDA_COMPILE_MODE", "nvcc")
    monkeypatch.setenv("TVM_CUDA_NVCC_NO_FAST_MATH", "1")
    (launch,) = kcheck.tvm.launches(module)
    assert "-U__CUDACC_RTC__" in launch.flags and "--use_fast_math" not in launch.flags
    assert kcheck.check_launches([launch])


def test_a_fault_under_a_condition_on_a_scalar_is_still_a_fault():
    @T.prim_func
    def function(y: T.Buffer((8,), "float32"), mode: T.int64):
        if mode == 0:
            for i in T.thread_binding(8, thread="threadIdx.x"):
                y[i + 1] = 0

    assert statuses(function)[0] == ["refuted"]


def test_a_grid_of_no_blocks_runs_one():
    def differences(is_guarded):
        @T.prim_func
        def function(x: T.handle):
            n = T.int64()
            data = T.match_buffer(x, (n,), "float32")
            for i in T.thread_binding(n - 1, thread="blockIdx.x"):
                data[T.min(i + 1, n - 1 if is_guarded else n)] = 0

        return function

    assert statuses(differences(False), dims={"n": (2, 99)})[0] == ["proved"]
    assert statuses(differences(False), dims={"n": (1, 99)})[0] == ["refuted"]
    assert statuses(differences(True), dims={"n": (1, 99)})[0] == ["proved"]
