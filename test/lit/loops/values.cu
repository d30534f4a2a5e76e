// Indices that pass through floats, other lanes and shared memory.
// DEFINE: %{k} = kcheck %s --grid 1 --block 64

// A float holds every integer up to 2^24, and rounds the next odd ones.
// RUN: kcheck %s --kernel halve --dim W=1..2**23 --shape W --arg n=2*W --grid 'ceildiv(2 * W, 256)' --block 256
// RUN: %exits 1 kcheck %s --kernel halve --dim W=1..2**25 --shape W --arg n=2*W --grid 'ceildiv(2 * W, 256)' --block 256
__global__ void halve(float *y, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) y[(int)(i * 0.5f)] = 0;
}

// RUN: %{k} --kernel 'bin<false>' --shape counts=64 --shape x=64
// RUN: %exits 1 %{k} --kernel 'bin<true>' --shape counts=64 --shape x=64 | FileCheck %s --check-prefix=BIN
// BIN: atomic update of 'counts' at index 64
template <bool Closed> __global__ void bin(int *counts, const float *x) {
  float v = x[threadIdx.x];
  if (v >= 0 && (Closed ? v <= 1 : v < 1)) atomicAdd(&counts[(int)(v * 64)], 1);
}

// RUN: %{k} --kernel warp_index --shape 2
// RUN: %exits 1 %{k} --kernel warp_index --shape 1
__global__ void warp_index(float *y) { y[__shfl_sync(0xffffffff, threadIdx.x / 32, 0)] = 0; }

// RUN: %{k} --kernel staged --shape y=100 --shape ids=64 --values ids=0..99 --arg n=64
// RUN: %exits 1 %{k} --kernel staged --shape y=99 --shape ids=64 --values ids=0..99 --arg n=64
// One slot is never written.
// RUN: %exits 1 %{k} --kernel staged --shape y=100 --shape ids=64 --values ids=0..99 --arg n=63 \
// RUN:   | grep "error: write to 'y'"
__global__ void staged(float *y, const int *ids, int n) {
  __shared__ int slots[64];
  if (threadIdx.x < n) slots[threadIdx.x] = ids[threadIdx.x];
  __syncthreads();
  y[slots[63 - threadIdx.x]] = 0;
}

// RUN: %exits 1 %{k} --kernel staged_by_some --shape y=100 --shape ids=64 --values ids=0..99 \
// RUN:   | grep "error: write to 'y'"
__global__ void staged_by_some(float *y, const int *ids) {
  __shared__ int slots[64];
  if (threadIdx.x == 5) return;
  slots[threadIdx.x] = ids[threadIdx.x];
  __syncthreads();
  y[slots[63 - threadIdx.x]] = 0;
}

// RUN: %{k} --kernel swizzle --shape 8,24 --arg mask=7
// RUN: %exits 1 %{k} --kernel swizzle --shape 8,24 --arg mask=15
__global__ void swizzle(float *y, int mask) {
  for (int row = 0; row < 8; ++row)
    if (threadIdx.x < 24) y[row * 24 + (threadIdx.x ^ (row * 3 + 8 & mask))] = 0;
}
