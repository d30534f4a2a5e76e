// NVRTC has no C++ library, so code for it may fill `std` beside the Toolkit's libraries.
// REQUIRES: cuda-toolkit
// DEFINE: %{check} = kcheck %s --grid 1 --block 4 --arch sm_80
// RUN: %{check} --shape 12 -- -D__CUDACC_RTC__
// RUN: %exits 1 %{check} --shape 11 -- -D__CUDACC_RTC__ | grep out-of-bounds
#include <cuda/std/limits>
#include <cuda/std/type_traits>

namespace std {
using cuda::std::is_same;
using cuda::std::numeric_limits;
template <class T> struct remove_pointer;
template <class T> struct remove_pointer<T *> { using type = T; };
}

__global__ void k(float *y) {
  static_assert(std::is_same<std::remove_pointer<decltype(y)>::type, float>::value, "");
  y[std::move(threadIdx.x) + std::numeric_limits<unsigned char>::digits] = 0;
}
