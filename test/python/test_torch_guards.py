"""Launches that are not proved, on a real GPU."""

import subprocess
import sys

import kcheck
import pytest

torch = pytest.importorskip("torch")
kernels = pytest.importorskip("triton_kernels")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def floats(*shape):
    return torch.randn(*shape, device="cuda")


def ids(limit, *shape):
    return torch.randint(limit, shape, device="cuda")


def spoiled(tensor, value):
    tensor = tensor.clone()
    tensor.view(-1)[tensor.numel() // 2] = value
    return tensor


def embed(table, index):
    return torch.nn.functional.embedding(index, table) * 2


def fault_of(function, *args):
    with pytest.raises(kcheck.KernelFault) as raised, kcheck.torch.checking():
        function(*args)
    assert floats(5).abs().sum().item() > 0
    return str(raised.value)


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


def test_a_hand_written_kernel_runs_with_checks():
    table, index, target = floats(500), ids(500, 3000), floats(3000)
    with kcheck.torch.checking() as session:
        kernels.lookup[(24,)](table, index, target, 3000, BLOCK=128)
        assert torch.equal(target, table[index])
        kernels.lookup[(24,)](table, spoiled(index, 500), target, 3000, BLOCK=128)
        torch.cuda.synchronize()
        with pytest.raises(kcheck.KernelFault, match="(?s)'table'.*500.*test_torch_guards"):
            kernels.increment[(4,)](table, target, 500, BLOCK=128)
        # The bad index is never read.
        kernels.lookup[(24,)](table, spoiled(index, 500), target, 1000, BLOCK=128)
    assert [record.status for record in session.records] == ["guarded", "refuted", "guarded"]


def test_a_guarded_launch_does_not_wait():
    table, index, target = floats(500), ids(500, 3000), floats(3000)
    with kcheck.torch.checking():
        kernels.lookup[(24,)](table, index, target, 3000, BLOCK=128)
        torch.cuda._sleep(2_000_000_000)
        kernels.lookup[(24,)](table, index, target, 3000, BLOCK=128)
        assert not torch.cuda.current_stream().query()


@pytest.mark.parametrize("value", [100, -101, 2**40])
@pytest.mark.parametrize("dynamic", [False, True])
def test_the_error_has_the_line_the_index_and_its_limit(dynamic, value):
    function, table, index = torch.compile(embed, dynamic=dynamic), floats(100, 48), ids(100, 8, 33)
    function(table, index)
    line = embed.__code__.co_firstlineno + 1
    assert fault_of(function, table, spoiled(index, value)).startswith(
        f"{__file__}:{line}: embedding: index {value} into a table of 100 rows\n"
    )


@pytest.mark.parametrize("static", [True, False])
def test_a_warm_graph_keeps_its_checks(static):
    table, index = floats(100, 40 + static), ids(100, 50)
    with torch._inductor.config.patch(use_static_triton_launcher=static):
        function = torch.compile(embed)
        with kcheck.torch.checking() as session:
            for _ in range(4):
                assert torch.equal(function(table, index), embed(table, index))
            function(table, spoiled(index, 100))
            torch.cuda.synchronize()
            with pytest.raises(kcheck.KernelFault, match="index 100"):
                function(table, index)
            assert torch.equal(function(table, index), embed(table, index))
    assert (session.counts()["refuted"], session.counts()["unchecked"]) == (1, 0)


def test_a_fault_before_matrix_instructions():
    """Triton changes this kernel's layouts with ldmatrix, which needs all of a warp."""
    function, scores = torch.compile(torch.nn.functional.cross_entropy), floats(4096, 1000)
    assert "index 1000" in fault_of(function, scores, spoiled(ids(1000, 4096), 1000))


def test_a_programs_own_assertion():
    def root(x):
        # pytest would rewrite an `assert` into code that does not compile.
        torch._assert_async((x > 0).all(), "needs positive")
        return x.sqrt()

    function, x = torch.compile(root), floats(64, 64).abs() + 1
    with kcheck.torch.checking():
        torch.testing.assert_close(function(x), x.sqrt())
    assert "needs positive" in fault_of(function, spoiled(x, -1)).splitlines()[0]


def test_a_fault_is_recorded_if_it_may_not_raise():
    function = torch.compile(embed)
    with kcheck.torch.checking(raise_on_fault=False) as session:
        function(floats(100, 8), spoiled(ids(100, 70), 123))
    assert ["index 123" in fault.note for fault in session.faults] == [True]


def test_a_backward_pass_has_checks_too():
    function = torch.compile(lambda x, i: x[i].sin())
    x, index = floats(90, 7).requires_grad_(), ids(90, 400)
    with kcheck.torch.checking() as session:
        (gradient,) = torch.autograd.grad(function(x, index).sum(), x)
    torch.testing.assert_close(gradient, torch.autograd.grad(x[index].sin().sum(), x)[0])
    assert len({r.kernel for r in session.records if r.status == "guarded"}) == 2


def test_a_cuda_graph_keeps_its_checks_for_later_sessions():
    function = torch.compile(embed, mode="reduce-overhead")
    table, index = floats(100, 24), ids(100, 60)
    with kcheck.torch.checking() as session:
        for _ in range(4):
            assert torch.equal(function(table, index), embed(table, index))
    assert session.counts()["unchecked"] == 0
    assert "index 100" in fault_of(function, table, spoiled(index, 100))


def test_a_cuda_graph_from_before_the_session_is_unchecked():
    function = torch.compile(lambda x: x.sin() + 5, mode="reduce-overhead")
    for _ in range(3):
        function(floats(300))
    with pytest.warns(kcheck.UncheckedWarning, match="captured outside"), kcheck.torch.checking():
        function(floats(300))


def test_a_fault_outside_any_session_is_not_silent():
    program = """if True:
        import kcheck, torch, triton_kernels
        table, index = torch.zeros(9, device="cuda"), torch.zeros(9, device="cuda").long()
        step = lambda: triton_kernels.lookup[(1,)](table, index, table, 9, BLOCK=16)
        graph = torch.cuda.CUDAGraph()
        with kcheck.torch.checking():
            step()
            with torch.cuda.graph(graph):
                step()
        graph.replay()
        print("fine", table.sum().item(), flush=True)
        index[3] = 18
        graph.replay()
        torch.cuda.synchronize()
    """
    folder = __file__.rpartition("/")[0]
    command = [sys.executable, "-c", f"import sys; sys.path.append({folder!r})\n{program}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "fine 0.0\n" and "CUDA error" in done.stderr


def test_cpp_wrapper_is_reported():
    function = torch.compile(lambda x: x.cos() * 3, options={"cpp_wrapper": True})
    with pytest.warns(kcheck.UncheckedWarning, match="cpp_wrapper"), kcheck.torch.checking():
        function(floats(300))
