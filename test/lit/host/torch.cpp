// REQUIRES: torch-headers
// RUN: %marked %s -- -I %torch
#include <ATen/ATen.h>

at::Tensor make();

at::Tensor backward(const at::Tensor &grad, at::OptionalIntArrayRef dims, void *data) {
  c10::IntArrayRef list = {grad.size(1)};                           // BAD
  at::IntArrayRef single = grad.size(1);                            // BAD
  at::IntArrayRef vector = grad.sizes().vec();                      // BAD
  at::IntArrayRef small = at::DimVector(grad.sizes());              // BAD
  c10::SymIntArrayRef symbolic = {grad.sym_size(0), 1};             // BAD
  c10::HeaderOnlyArrayRef<int64_t> base = {1, 2};                   // BAD
  at::OptionalIntArrayRef optional = {0, 1};                        // BAD
  at::OptionalIntArrayRef optionalVector = grad.sizes().vec();      // BAD
  at::TensorList tensors = {grad, grad};                            // BAD
  auto transposed = grad.t().sizes();                               // BAD
  auto strides = at::empty_like(grad).strides().slice(1);           // BAD
  auto wrapped = c10::fromIntArrayRefSlow({1, 2});                  // BAD
  auto fallback = dims.value_or(std::vector<int64_t>{0});           // BAD
  auto maker = at::for_blob(data, {2, 2});                          // BAD
  dims = grad.sizes().vec();                                        // BAD
  auto dense = grad.contiguous().sizes();                           // MAYBE
  auto unknown = make().sizes();                                    // MAYBE

  at::Tensor live = at::empty({grad.size(0), 1}, grad.options());
  at::DimVector owner(live.sizes());
  at::IntArrayRef a = live.sizes(), b = grad.strides().slice(1), c = owner, d = {};
  at::IntArrayRef e = at::Tensor(grad).sizes(), f = grad.grad().sizes();
  at::OptionalIntArrayRef none = std::nullopt, some = a;
  auto g = some->slice(1), h = some.value_or(b);
  auto symbolicSizes = c10::fromIntArrayRefSlow(owner);
  return live.view({-1}).sum(at::IntArrayRef{0});
}

at::IntArrayRef ofHandle(at::Tensor handle) { return handle.sizes(); }

at::IntArrayRef ofLocal(const at::Tensor &x) {
  c10::SmallVector<int64_t, 4> sizes(x.sizes());
  at::OptionalIntArrayRef optional = sizes;
  return optional->slice(1); // BAD
}

void dispatched(const at::Tensor &x) {
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "dispatched", [&] {
    at::IntArrayRef sizes = {x.numel(), sizeof(scalar_t)}; // BAD
  });
}
