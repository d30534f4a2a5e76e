// What a block stored is not what it reads if some path overwrites it between further barriers.
// RUN: %exits 1 kcheck %s --shape 32 --grid 1 --block 32 --dim n=0..3 | FileCheck %s
// CHECK: :14:{{.*}}write to 'x'

__global__ void k(int *x, int n) {
  __shared__ int slots[32];
  slots[threadIdx.x] = threadIdx.x;
  if (n == 3) {
    __syncthreads();
    slots[threadIdx.x] = 99;
    __syncthreads();
  }
  __syncthreads();
  x[slots[31 - threadIdx.x]] = 0;
}
