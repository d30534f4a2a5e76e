import sys

import kcheck
import pytest

tvm = pytest.importorskip("tvm")
kernels = pytest.importorskip("tvm_kernels")
te, topi = tvm.te, tvm.topi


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
