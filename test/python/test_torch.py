import kcheck
import pytest

torch = pytest.importorskip("torch")
kernels = pytest.importorskip("triton_kernels")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def zeros(*shape):
    return torch.zeros(*shape, device="cuda")


def statuses(session):
    return {record.status for record in session.records}


def test_tensors_as_arguments():
    fill = "__global__ void fill(float *x) { x[threadIdx.x] = 1; }"
    view = torch.zeros(40)[8:]
    assert [bool(kcheck.check(fill, grid=1, block=n, args=[view])) for n in (32, 33)] == [1, 0]


def test_a_moved_hook_is_an_error(monkeypatch):
    monkeypatch.setattr("triton.backends.nvidia.driver.CudaLauncher.__call__", lambda self, x: 0)
    with pytest.raises(kcheck.IncompatibleFramework, match="CudaLauncher"):
        kcheck.torch.checking().__enter__()


@needs_gpu
def test_cupy_arrays_as_arguments():
    fill = "__global__ void fill(float *x) { x[threadIdx.x] = 1; }"
    view = pytest.importorskip("cupy").zeros(40, "float32")[8:]
    assert [bool(kcheck.check(fill, grid=1, block=n, args=[view])) for n in (32, 33)] == [1, 0]


@needs_gpu
def test_an_overrun_by_one_raises_and_the_next_launch_works():
    source, short, target = zeros(1001), zeros(1000), zeros(1001)
    kernels.increment[(8,)](source, zeros(1001), 1001, BLOCK=128)
    with kcheck.torch.checking() as session:
        for _ in range(2):
            with pytest.raises(kcheck.KernelFault, match="(?s)'target'.*increment"):
                kernels.increment[(8,)](source, short, 1001, BLOCK=128)
        kernels.increment[(8,)](source, target, 1001, BLOCK=128)
    assert (short.sum().item(), target.sum().item()) == (0, 1001)
    assert [record.status for record in session.records] == ["refuted", "proved"]


@needs_gpu
def test_autotuning_is_covered():
    with kcheck.torch.checking() as session, pytest.raises(kcheck.KernelFault):
        kernels.unmasked_fill[lambda meta: (-(-320 // meta["BLOCK"]),)](zeros(320))
    assert [record.status for record in session.records] == ["proved", "refuted"]


@needs_gpu
@pytest.mark.parametrize("static", [True, False])
def test_a_graph_compiled_earlier_is_checked(static):
    torch.compiler.reset()
    with torch._inductor.config.patch(use_static_triton_launcher=static):
        function = torch.compile(lambda x: (x * (2 + static)).softmax(1))
        function(zeros(7, 100))
        with kcheck.torch.checking() as session:
            function(zeros(7, 100))
    assert statuses(session) == {"proved"}


@needs_gpu
@pytest.mark.parametrize("cache", ["cold", "warm"])
def test_dynamic_shapes_are_exported_with_their_guards(tmp_path, cache):
    torch.compiler.reset()
    function = torch.compile(lambda x, bias: (x + bias).relu()[:, 1:] * 2, dynamic=True)
    with kcheck.torch.checking(export=tmp_path) as session:
        function(zeros(7, 100), zeros(100))
    (launch,) = session.dynamic_launches
    assert len(launch.dims) == 2 and any("2147483647" in fact for fact in launch.assume)
    (path,) = (tmp_path / "dynamic").glob("*.json")
    assert session.check_dynamic() and kcheck.check_manifest(path)


@needs_gpu
def test_tuples_and_descriptors_as_arguments():
    from triton.tools.tensor_descriptor import TensorDescriptor

    descriptor = TensorDescriptor.from_tensor(zeros(64, 64), [32, 32])
    with kcheck.torch.checking() as session:
        kernels.copy_pair[(1,)]((zeros(50), zeros(50)), 50, BLOCK=64)
        with pytest.raises(kcheck.KernelFault, match=r"pair\[1\]"):
            kernels.copy_pair[(1,)]((zeros(50), zeros(49)), 50, BLOCK=64)
        kernels.sum_tile[(1,)](descriptor, zeros(32))
    assert session.counts()["unchecked"] == 0
    assert all(finding.buffer is None for finding in session.records[-1].result.findings)


@needs_gpu
def test_inductors_candidate_matmuls_are_checked():
    settings = {"max_autotune_gemm_backends": "TRITON", "force_disable_caches": True}
    with torch._inductor.config.patch(settings), kcheck.torch.checking() as session:
        function = torch.compile(torch.mm, mode="max-autotune-no-cudagraphs")
        function(zeros(100, 72).half(), zeros(72, 200).half())
    assert len(session.records) > 2 and statuses(session) == {"proved"}


@needs_gpu
def test_a_warm_graph_notices_a_shrunken_storage():
    function, x = torch.compile(lambda x: x.cos() - 7), zeros(4096)
    with kcheck.torch.checking():
        for _ in range(3):
            function(x)
        x.untyped_storage().resize_(4 * 4095)
        with pytest.raises(kcheck.KernelFault):
            function(x)


@needs_gpu
def test_storages_that_overlap_do_not_get_the_verdict_of_disjoint_ones():
    memory = zeros(4096)
    first, apart, across = (torch.from_dlpack(memory[at : at + 1024]) for at in (0, 2048, 512))
    with kcheck.torch.checking(checks=["data-race"]):
        kernels.increment[(8,)](first, apart, 1024, BLOCK=128)
        with pytest.raises(kcheck.KernelFault, match="data-race"):
            kernels.increment[(8,)](first, across, 1024, BLOCK=128)
