// Tensor memory is not modelled, but all else in such a kernel is decided.
// DEFINE: %{launch} = kcheck %s --arch sm_100a --grid 1 --block 32

// RUN: %exits 3 %{launch} --shape 32 --arg columns=32 | FileCheck %s --implicit-check-not="'y'"
// CHECK: tcgen05's accesses to tensor memory
// RUN: %exits 1 %{launch} --shape 31 --arg columns=32 | grep "write to 'y' at index 31"
// RUN: %exits 1 %{launch} --shape 32 --arg columns=48 | grep "or 512 columns, but gets 48"
__global__ void k(unsigned *y, int columns) {
  __shared__ unsigned start;
  asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;"
               ::"r"(unsigned(__cvta_generic_to_shared(&start))), "r"(columns) : "memory");
  __syncthreads();
  unsigned value;
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1];" : "=r"(value) : "r"(start));
  asm volatile("tcgen05.wait::ld.sync.aligned;");
  y[threadIdx.x] = value;
  asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;" ::"r"(start), "r"(columns));
}
