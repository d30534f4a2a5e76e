import torch
from torch.utils.cpp_extension import load_inline

CUDA = """
__global__ void relu_kernel(const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaxf(x[i], 0.0f);
}

__global__ void sum_kernel(const float *x, float *sums, int width) {
  for (int start = 0; start < width; start += blockDim.x)
    atomicAdd(&sums[blockIdx.x], x[blockIdx.x * width + start + threadIdx.x]);
}

torch::Tensor relu_cuda(torch::Tensor x) {
  auto y = torch::empty_like(x);
  int n = x.numel();
  relu_kernel<<<(n + 255) / 256, 256>>>(x.data_ptr<float>(), y.data_ptr<float>(), n);
  return y;
}

torch::Tensor sum_cuda(torch::Tensor x) {
  auto sums = torch::zeros({x.size(0)}, x.options());
  sum_kernel<<<x.size(0), 256>>>(x.data_ptr<float>(), sums.data_ptr<float>(), x.size(1));
  return sums;
}
"""

extension = load_inline(
    "relu_and_sum",
    cpp_sources="torch::Tensor relu_cuda(torch::Tensor); torch::Tensor sum_cuda(torch::Tensor);",
    cuda_sources=CUDA,
    functions=["relu_cuda", "sum_cuda"],
)


class ModelNew(torch.nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(features, features)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return extension.sum_cuda(extension.relu_cuda(self.linear(x)))
