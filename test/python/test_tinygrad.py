import kcheck
import pytest

tinygrad = pytest.importorskip("tinygrad")
kernels = pytest.importorskip("tinygrad_kernels")
Tensor = tinygrad.Tensor


def test_a_planted_fault_raises():
    with pytest.raises(kcheck.KernelFault, match="differences"):
        kernels.planted()


def test_a_variable_is_checked_over_its_range():
    with kcheck.tinygrad.checking("sm_80") as session:
        for rows in (3, 40):
            x = Tensor.empty(64, 30)[: tinygrad.Variable("rows", 1, 64).bind(rows)]
            (x + 1).sum(1).realize()
    (record,) = session.records
    assert record.status == "proved" and record.launch.dims == {"rows": (1, 64)}


def test_only_what_a_kernel_is_to_fill_is_an_output():
    def role_in(tensor):
        with kcheck.tinygrad.checking("sm_80") as session:
            tensor().realize()
        assert not session.faults
        return session.launches[-1].args[0].role

    def masked():
        x = Tensor.empty(9)
        return (x > 0).where(x, tinygrad.dtype.Invalid).contiguous()

    def updated():
        x = Tensor.empty(9)
        return x.assign(x + 1)

    assert role_in(lambda: Tensor.empty(8, 30).pad((1, 1)).exp()) == "output"
    assert role_in(lambda: Tensor.empty(9)[::2].assign(Tensor.ones(5))) is None
    assert role_in(masked) is None
    assert role_in(updated) is None


def test_kernels_of_a_jit_captured_earlier_are_checked():
    step = tinygrad.TinyJit(lambda x: ((x + 1).contiguous().sum(1) * 2).realize())
    with kcheck.tinygrad.checking("sm_80") as outer:
        for _ in range(3):
            step(Tensor.empty(10, 20))
        with kcheck.tinygrad.checking() as inner:
            step(Tensor.empty(10, 20))
            Tensor.empty(7).exp().realize()
    assert (len(outer.records), inner.counts()["proved"]) == (2, 3)


def test_other_devices_are_reported():
    with pytest.warns(kcheck.UncheckedWarning), kcheck.tinygrad.checking() as session:
        (Tensor.empty(4, device="PYTHON") + 1).realize()
    assert "unchecked" in session.summary() and "no CUDA" in session.summary()


def test_a_moved_hook_is_an_error(monkeypatch):
    monkeypatch.delattr("tinygrad.engine.realize.pm_exec")
    with pytest.raises(kcheck.IncompatibleFramework, match=r"tinygrad \d.*pm_exec"):
        kcheck.tinygrad.checking().__enter__()


def test_stated_values_reach_the_launch():
    def statuses(values):
        with kcheck.tinygrad.checking("sm_80", raise_on_fault=False) as session:
            table = Tensor.empty(3000, 5000)
            rows, columns = (Tensor.empty(7, dtype="int32") for _ in range(2))
            if values:
                session.assume(rows, values)
                session.assume(columns, values)
            table[rows, columns].realize()
            with pytest.raises(kcheck.InputError, match="no buffer of its own"):
                session.assume(rows + 1, range(5))
        stated = [each.values for launch in session.launches for each in launch.args]
        return {record.status for record in session.records}, range(3000) in stated

    assert statuses(range(3000)) == ({"proved"}, True)
    assert not statuses(None)[1]


def views_of_one_buffer(target, source):
    """Copies from one view of 4,096 bytes to another. Each is (elements, dtype, first byte)."""
    ops, realize = tinygrad.uop.ops, tinygrad.engine.realize

    def copy(out, x):
        i = ops.UOp.range(target[0], 0)
        return out[i].store(x[i]).end(i).sink(arg=ops.KernelInfo(name="copy"))

    with kcheck.tinygrad.checking("sm_80", raise_on_fault=False) as session:
        out, x = (Tensor.empty(size, dtype=dtype) for size, dtype, _ in (target, source))
        linear = realize.lower_and_compile(out.custom_kernel(x, fxn=copy)[0].schedule_linear())
        arena = ops.UOp.new_buffer(out.device, 4096, tinygrad.dtypes.int8)
        views = [
            arena[first : first + tensor.nbytes()].bitcast(tensor.dtype)
            for tensor, (_, _, first) in ((out, target), (x, source))
        ]
        (call,) = linear.src
        realize.run_linear(linear.replace(src=(call.replace(src=(call.src[0], *views)),)))
    (record,) = session.records
    return record.status, {finding.check for finding in record.result.findings}


@pytest.mark.parametrize(
    ("target", "source", "faults"),
    [
        (16, 0, {"data-race"}),
        (256, 1264, {"data-race"}),
        (256, 256, set()),
        (1024, 0, set()),
        (16, 1040, set()),
        (2048, 1, {"misaligned"}),
        (2050, 0, {"misaligned"}),
    ],
)
def test_views_keep_their_bytes(target, source, faults):
    found = views_of_one_buffer((256, "int32", target), (256, "int32", source))
    assert found == ("refuted" if faults else "proved", faults)


def test_an_empty_grid_is_a_fault_once_it_is_launched():
    def run(least, bound, **options):
        with kcheck.tinygrad.checking("sm_80", **options) as session:
            (Tensor.empty(10)[: tinygrad.Variable("n", least, 10).bind(bound)] + 1).realize()
        return session

    assert [record.status for record in run(1, 3).records] == ["proved"]
    (record,) = run(0, 3).records
    assert record.status == "unknown" and "empty for n = 0" in record.note
    with pytest.raises(kcheck.KernelFault, match=r"gridDim.x is 0.*n = 0") as fault:
        run(0, 0)
    assert [finding.check for finding in fault.value.result.findings] == ["launch-config"]
