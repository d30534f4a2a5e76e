// An overflow that an atomic carries into shared memory decides the accesses that use the sum.
// DEFINE: %{check} = kcheck %s --shape 32 --grid 1 --block 32 --kernel

template <int scale, bool decides>
__global__ void total(int *x) {
  __shared__ int sum;
  if (threadIdx.x == 0)
    sum = 0;
  __syncthreads();
  atomicAdd(&sum, (int)threadIdx.x * scale);
  __syncthreads();
  x[decides ? sum & 3 : 0] = sum;
}

// RUN: %exits 1 %{check} 'total<100000000, true>' | FileCheck %s
// CHECK: [index-overflow]
// RUN: %{check} 'total<100000000, false>'
// RUN: %{check} 'total<1000, true>'
