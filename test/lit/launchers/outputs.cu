// Memory that starts uninitialised.
#include <torch/extension.h>

__global__ void copy(const float *x, float *y, int first, int end) {
  const int i = first + blockIdx.x * blockDim.x + threadIdx.x;
  if (i < end)
    y[i] = x[i];
}
#define COPY(X, Y, BLOCKS, FIRST) copy<<<BLOCKS, 64>>>(X.data_ptr<float>(), Y.data_ptr<float>(), FIRST, X.numel())

// RUN: kcheck %s --call rounds_down --shape x=640 | grep -E "^proved: .* obligations$"
// RUN: %exits 1 kcheck %s --call rounds_down --shape x=650 | grep "of 'y' are never written \[unwritten-output\]"
torch::Tensor rounds_down(torch::Tensor x) {
  auto y = torch::empty_like(x);
  COPY(x, y, x.numel() / 64, 0);
  return y;
}

// RUN: kcheck %s --call zeroed --shape x=650 | grep -E "^proved: .* obligations$"
torch::Tensor zeroed(torch::Tensor x) {
  auto y = torch::zeros_like(x);
  COPY(x, y, x.numel() / 64, 0);
  return y;
}

// RUN: kcheck %s --call with_tail --dim N=64..9999 --shape x=N | grep "^proved: .*not decided: .*unwritten-output"
torch::Tensor with_tail(torch::Tensor x) {
  auto y = torch::empty_like(x);
  COPY(x, y, x.numel() / 64, 0);
  if (x.numel() % 64 != 0)
    COPY(x, y, 1, x.numel() / 64 * 64);
  return y;
}

// RUN: kcheck %s --call in_two_steps --shape x=640 | grep -E "^proved: .* obligations$"
// RUN: kcheck %s --call in_two_steps --shape x=650 | grep "^proved: .*not decided: uninitialized-read"
torch::Tensor in_two_steps(torch::Tensor x) {
  auto between = torch::empty_like(x), y = torch::empty_like(x);
  COPY(x, between, x.numel() / 64, 0);
  COPY(between, y, (x.numel() + 63) / 64, 0);
  return y;
}

// RUN: %exits 1 kcheck %s --call swapped --shape x=640 | grep "\[uninitialized-read\]"
void swapped(torch::Tensor x) {
  auto y = torch::empty_like(x);
  COPY(y, x, 10, 0);
}

// RUN: %exits 1 kcheck %s --call stated --shape x=650 --shape y=650 --role y=output | grep "\[unwritten-output\]"
void stated(torch::Tensor x, torch::Tensor y) { COPY(x, y, 10, 0); }
