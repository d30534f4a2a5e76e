// Tensors behave as PyTorch's do, and a name leads to the function that PyTorch calls.
#include <torch/extension.h>

__global__ void mark(float *y, const int *places) { y[places[threadIdx.x]] = 1; }
__global__ void at_index(float *y, int index) { y[index] = 1; }
#define MARK(PLACES) mark<<<1, 8>>>(y.data_ptr<float>(), PLACES)
#define INTS y.options().dtype(torch::kInt)
// DEFINE: %{check} = kcheck %s --shape y=10 --call

// RUN: %{check} assigned --arg place=9
// RUN: %exits 1 %{check} assigned --arg place=10 | grep "error: write to 'y' at index 10"
void assigned(torch::Tensor y, int place) {
  auto places = torch::full({2, 4}, -1, INTS);
  places[0] = torch::ones({4}, INTS);
  places[1] = place;
  MARK(places.data_ptr<int>());
}

// RUN: %{check} dangling --arg keeps=1 --arg allocates=1
// RUN: %{check} dangling --arg keeps=0 --arg allocates=0
// RUN: %exits 3 %{check} dangling --arg keeps=0 --arg allocates=1 | grep "not known what the program puts in 'places'"
void dangling(torch::Tensor y, bool keeps, bool allocates) {
  auto places = torch::zeros({8}, INTS);
  const int *address = places.data_ptr<int>();
  places = keeps ? places.view({2, 4}) : y;
  if (allocates)
    y = torch::ones_like(y);
  MARK(address);
}

// RUN: %exits 1 %{check} undefined | grep "error: write to 'y' at index 10"
void undefined(torch::Tensor y) {
  at_index<<<1, 1>>>(y.data_ptr<float>(), 10 + torch::Tensor().contiguous().sizes()[0]);
}

void inside(torch::Tensor y) { at_index<<<1, 1>>>(y.data_ptr<float>(), 0); }
void outside(torch::Tensor y) { at_index<<<1, 1>>>(y.data_ptr<float>(), 10); }

// RUN: %exits 1 %{check} by_device | grep "error: write to 'y' at index 10"
// RUN: %exits 1 %{check} by_key | grep "error: write to 'y' at index 10"
// RUN: %exits 1 %{check} with_schema | grep "error: write to 'y' at index 10"
TORCH_LIBRARY(marks, m) {
  m.impl("by_device", torch::kCPU, &inside);
  m.impl("by_device", torch::kCUDA, &outside);
  m.def("with_schema(Tensor y) -> ()", &outside);
}
TORCH_LIBRARY_IMPL(marks, XPU, m) { m.impl("by_key", &inside); }
TORCH_LIBRARY_IMPL(marks, CompositeExplicitAutograd, m) { m.impl("by_key", &inside); }
TORCH_LIBRARY_IMPL(marks, CUDA, m) { m.impl("by_key", &outside); }

// RUN: %exits 3 %{check} twice | grep "bound to several functions"
// RUN: %exits 3 %{check} inside | grep "a lambda must capture nothing"
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("twice", &inside);
  m.def("twice", &undefined);
  m.def("inside", [function = &outside](torch::Tensor y) { function(y); });
}
