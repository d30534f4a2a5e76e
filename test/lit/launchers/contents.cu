// A fault that needs certain contents is one only if the program can have them.
#include <torch/extension.h>

__global__ void scatter(float *y, const int64_t *places) { y[places[threadIdx.x]] = 1; }
__global__ void shift(int64_t *places) { places[threadIdx.x] += 1; }
#define SCATTER(PLACES) scatter<<<1, 32>>>(y.data_ptr<float>(), (PLACES).data_ptr<int64_t>())

// DEFINE: %{check} = kcheck %s --shape y=100 --shape places=32 --dtype places=i64 --call

// RUN: %{check} twice --values places=0..99 | grep "2 launches"
// RUN: %exits 1 %{check} twice --values places=0..100 | grep "error: write to 'y' at index 100"
// RUN: %exits 1 %{check} twice | grep "error: write to 'y'"
void twice(torch::Tensor y, torch::Tensor places) {
  SCATTER(places);
  SCATTER(places.to(torch::kInt).to(torch::kLong));
}

// RUN: %exits 3 %{check} after_kernel --values places=0..99 | grep "not known what the program puts in 'places'"
void after_kernel(torch::Tensor y, torch::Tensor places) {
  shift<<<1, 32>>>(places.data_ptr<int64_t>());
  SCATTER(places);
}

// RUN: %exits 3 %{check} after_operator --values places=0..99 | grep "not known what the program puts in 'places'"
void after_operator(torch::Tensor y, torch::Tensor places) {
  places.slice(0, 4, 8).add_(1);
  SCATTER(places);
}

// RUN: %exits 3 %{check} tested | grep "not known what the program puts in 'places'"
void tested(torch::Tensor y, torch::Tensor places) {
  TORCH_CHECK(places.min().item<int64_t>() >= 0 && places.max().item<int64_t>() < y.numel());
  SCATTER(places);
}

// RUN: %{check} made --arg last=99
// RUN: %exits 1 %{check} made --arg last=100 | grep "error: write to 'y' at index 100"
void made(torch::Tensor y, torch::Tensor places, int last) {
  SCATTER(torch::zeros_like(places));
  SCATTER(torch::arange(32, places.options()));
  std::vector<int64_t> list(32, 7);
  list.back() = last;
  SCATTER(torch::tensor(list).cuda());
}

// RUN: %exits 3 %{check} grid_from_data | FileCheck %s --check-prefix=GRID
// GRID: contents.cu:[[#@LINE+4]]:{{[0-9]+}}: warning: the grid of 'shift' depends on a value that is not known
// GRID: contents.cu:[[#@LINE+2]]:{{[0-9]+}}: note: cause: the value comes from here
void grid_from_data(torch::Tensor y, torch::Tensor places) {
  const int blocks = places[0].item<int>();
  shift<<<blocks, 32>>>(places.data_ptr<int64_t>());
}

// RUN: %{check} either_way --arg threads=32 | grep "2 launches"
// RUN: %exits 3 %{check} either_way --arg threads=33 | grep "not known whether the host code makes this launch"
void either_way(torch::Tensor y, torch::Tensor places, int threads) {
  if (y.sum().item<float>() > 0)
    shift<<<1, 16>>>(places.data_ptr<int64_t>());
  else
    shift<<<1, threads>>>(places.data_ptr<int64_t>());
}
