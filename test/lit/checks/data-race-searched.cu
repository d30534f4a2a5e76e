// Without --checks, a race refutes only if it needs no particular data and can change a result.
// DEFINE: %{check} = kcheck %s --grid 1 --block 64 --shape 64 --kernel

// RUN: %exits 1 %{check} reversed --format json | FileCheck %s
// CHECK: "check": "data-race"
// CHECK-NOT: unproved_sites
// RUN: %{check} reversed --checks -data-race,-uninitialized-read
__global__ void reversed(int *y) {
  __shared__ int tile[64];
  tile[threadIdx.x] = y[threadIdx.x];
  y[threadIdx.x] = tile[63 - threadIdx.x];
}

// RUN: %exits 1 %{check} last_wins | grep data-race
__global__ void last_wins(float *y) {
  if (threadIdx.x != 0) y[0] = y[threadIdx.x];
}

// RUN: %{check} scattered --shape to=64 --values to=0..63 | grep "^proved: .*; not decided: data-race$"
// RUN: %{check} scattered --shape to=64 --values to=0..63 --format json | grep -A1 not_decided | grep data-race
// RUN: %exits 1 %{check} scattered --shape to=64 --values to=0..63 --checks data-race
__global__ void scattered(int *y, const int *to) { y[to[threadIdx.x]] = threadIdx.x; }

// Spare threads read what others overwrite, and drop it.
// RUN: %{check} spare | grep "not decided: data-race"
// RUN: %exits 1 %{check} spare --checks data-race
__global__ void spare(float *y) {
  const float doubled = 2 * y[threadIdx.x % 32] + 1;
  if (threadIdx.x < 32) y[threadIdx.x] = doubled;
}

// RUN: %{check} look_first
__global__ void look_first(int *y) {
  if (y[0] < int(threadIdx.x)) atomicMax(y, threadIdx.x);
}

// RUN: %{check} split --checks data-race
__global__ void split(int *y) { y[threadIdx.x / 21 * 21 + threadIdx.x / 7 % 3 * 7 + threadIdx.x % 7] = threadIdx.x; }

// Following the stored values must not make their overflow count.
// RUN: %{check} data_overflows --checks data-race
__global__ void data_overflows(int *y) {
  __shared__ int sums[64];
  sums[threadIdx.x] = y[threadIdx.x] * 3;
  __syncthreads();
  y[threadIdx.x] = sums[63 - threadIdx.x];
}
