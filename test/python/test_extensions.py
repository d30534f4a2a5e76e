import types

import kcheck
import pytest

SOURCE = """
__global__ void gather(const float *x, const int64_t *places, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[places[i]];
}
std::tuple<at::Tensor, at::Tensor, int> pick(torch::Tensor x, torch::Tensor places, int more) {
  auto y = torch::empty({2, places.numel() / 2}, x.options());
  gather<<<4, 64>>>(x.data_ptr<float>(), places.data_ptr<int64_t>(), y.data_ptr<float>(),
                    places.numel() + more);
  return {y.t(), x, more};
}
"""
BINDING = 'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &pick); }'


def test_check_follows_a_call():
    source = "#include <torch/extension.h>\n" + SOURCE
    places = kcheck.Buffer((10,), "i64", values=(0, "N - 1"))
    options = {"call": "pick", "dims": {"N": (1, 99)}}
    assert kcheck.check(source, args=[("N",), places, 0], **options).verdict == "proved"
    assert kcheck.check(source, args=[("N",), places, 1], **options).verdict == "refuted"


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    pytest.importorskip("torch.utils.cpp_extension")
    return module


def inline(torch):
    return torch.utils.cpp_extension.load_inline("picking", "", SOURCE, functions=["pick"])


def test_results_have_their_shapes(torch):
    with kcheck.torch.checking("sm_90") as session:
        x, places = torch.empty(100, device="cuda"), torch.arange(10, device="cuda")
        y, same, number = inline(torch).pick(x, places, more=0)
        assert (y.shape, y.stride(), y.is_cuda, number) == ((5, 2), (1, 5), True, 0)
        assert same is x
        assert places.tolist() == list(range(10))
        with pytest.raises(kcheck.UnknownContents):
            y.tolist()
    assert [record.status for record in session.records] == ["proved"]


def test_faults_raise_and_unknown_contents_do_not(torch):
    with kcheck.torch.checking("sm_90") as session:
        module, x = inline(torch), torch.empty(100, device="cuda")
        with pytest.raises(kcheck.KernelFault, match="read of 'x' at index 100"):
            module.pick(x, torch.arange(91, 101, device="cuda"), 0)
        module.pick(x, torch.empty(10, dtype=torch.int64, device="cuda"), 0)
        assert not hasattr(module, "other")
    assert [record.status for record in session.records] == ["refuted", "unknown"]
    with pytest.raises(kcheck.KcheckError, match="only inside the block"):
        module.pick(x, x, 0)


def test_load_reads_files(torch, tmp_path):
    (tmp_path / "kernel.cu").write_text("#include <torch/types.h>\n" + SOURCE)
    (tmp_path / "binding.cpp").write_text("#include <torch/extension.h>\n" + BINDING)
    with kcheck.torch.checking("sm_90"):
        module = torch.utils.cpp_extension.load("picking", sorted(tmp_path.iterdir()))
        x, places = torch.empty(100, device="cuda"), torch.arange(10, device="cuda")
        with pytest.raises(kcheck.KernelFault, match=r"kernel\.cu:5:"):
            module.forward(x, places, 1)


def test_with_a_gpu_the_real_function_follows_the_check(torch, monkeypatch):
    """The GPU and the compiled module are mocks."""
    from kcheck._extensions import Extensions
    from kcheck._session import Session

    class Checking(Session):
        def _hooks(self):
            return Extensions(self, None).hooks()

    def load_inline(name, cpp_sources, cuda_sources, functions):
        return types.SimpleNamespace(pick=max)

    monkeypatch.setattr(torch.utils.cpp_extension, "load_inline", load_inline)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (9, 0))
    x, places = torch.zeros(1), torch.zeros(1, dtype=torch.int64)
    with Checking():
        module = inline(torch)
        with pytest.raises(kcheck.KernelFault):
            module.pick(x, places, 1)
    assert module.pick(x, places, 1) == 1
