// An asynchronous copy brings the bounds of its source, once every thread has waited for it.
// DEFINE: %{check} = kcheck %s --arch sm_80 --shape ids=64 --shape y=100 --grid 1 --block 64 --checks -data-race

// RUN: %{check} --kernel 'staged<1>' --values ids=0..99
// RUN: %exits 1 %{check} --kernel 'staged<1>' --values ids=0..100
// RUN: %exits 3 %{check} --kernel 'staged<2>' --values ids=0..99 | FileCheck %s
// CHECK: 'y'{{.*}}[out-of-bounds]
template <int pending>
__global__ void staged(const int *ids, float *y) {
  __shared__ int near[64];
  const unsigned cell = __cvta_generic_to_shared(&near[threadIdx.x]);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(cell), "l"(ids + threadIdx.x),
               "r"(threadIdx.x < 50 ? 4 : 0));
  asm volatile("cp.async.commit_group;");
  asm volatile("cp.async.commit_group;");
  asm volatile("cp.async.wait_group %0;" ::"n"(pending));
  __syncthreads();
  y[near[63 - threadIdx.x]] = 0;
}
template __global__ void staged<1>(const int *, float *);
template __global__ void staged<2>(const int *, float *);
