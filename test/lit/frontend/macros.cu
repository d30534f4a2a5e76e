// The macros that nvcc defines choose the same branches here.
// DEFINE: %{check} = kcheck %s --shape 1 --grid 1 --block 1
// RUN: %{check} --arch sm_90 -- -DFAMILY=0 -DSPECIFIC=0 -DLIST=900
// RUN: %{check} --arch sm_90a -- -DFAMILY=900 -DSPECIFIC=900 -DLIST=900
// RUN: %{check} --arch sm_100f -- -DFAMILY=1000 -DSPECIFIC=0 -DLIST=1000
// RUN: %exits 1 %{check} --arch sm_100f -- -DFAMILY=0 -DSPECIFIC=0 -DLIST=1000
#include <climits>

__global__ void k(float *y) {
#if __CUDA_ARCH_FAMILY_SPECIFIC__ != FAMILY || __CUDA_ARCH_SPECIFIC__ != SPECIFIC ||               \
    __CUDA_ARCH_LIST__ != LIST || CHAR_MIN != -128 || !defined(__linux__)
  y[1] = 0;
#endif
}
