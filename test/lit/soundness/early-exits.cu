// Threads that leave before a barrier fill none of their cells, however the exit is spelt.
// DEFINE: %{check} = kcheck %s --grid 1 --block 32 --shape y=32 --kernel

// RUN: %{check} nested --arg trim=0
// RUN: %exits 1 %{check} nested --arg trim=1 | FileCheck %s
__global__ void nested(float *y, int trim) {
  __shared__ int slot[32];
  if (threadIdx.x >= 20)
    if (trim)
      return;
  slot[threadIdx.x] = threadIdx.x;
  __syncthreads();
  y[slot[31 - threadIdx.x]] = 0;
}

// RUN: %{check} switched --arg mode=0
// RUN: %exits 1 %{check} switched --arg mode=2 | FileCheck %s
__global__ void switched(float *y, int mode) {
  __shared__ int slot[32];
  if (threadIdx.x & 1)
    switch (mode) {
    case 1: y[0] = 1; break;
    case 2: return;
    }
  slot[threadIdx.x] = threadIdx.x;
  __syncthreads();
  y[slot[threadIdx.x ^ 1]] = 0;
}

// A store whose offset wraps round 2^64 is a store like any other.
// RUN: %{check} wrapped --arg minus=18446744073709551614 --arg value=31
// RUN: %exits 1 %{check} wrapped --arg minus=18446744073709551614 --arg value=32 | FileCheck %s
__global__ void wrapped(float *y, unsigned long long minus, int value) {
  __shared__ int slot[32];
  slot[threadIdx.x] = 1;
  *(slot + 2 + (threadIdx.x + minus)) = value;
  __syncthreads();
  y[slot[threadIdx.x]] = 0;
}

// CHECK: write to 'y' {{.*}} [out-of-bounds]
