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
