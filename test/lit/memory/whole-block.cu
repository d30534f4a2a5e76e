// What bounds cannot show is followed from thread to thread.
// DEFINE: %{check} = kcheck %s --grid 1 --block 64 --shape x=64 --checks -data-race --kernel
#include <climits>

// RUN: %{check} scan --shape y=64 --arg back=1
// RUN: %exits 1 %{check} scan --shape y=64 --arg back=0
// RUN: %exits 1 %{check} scan --shape y=64 --arg back=2
__global__ void scan(const int *x, int *y, int back) {
  __shared__ int totals[2];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, kept = x[threadIdx.x] > 0;
  int sum = kept;
  for (int gap = 1; gap < 32; gap *= 2)
    if (const int left = __shfl_up_sync(~0U, sum, gap); lane >= gap) sum += left;
  if (lane == 31) totals[warp] = sum;
  __syncthreads();
  if (warp == 1) sum += totals[0];
  if (kept) y[sum - back] = 1;
}

// RUN: %{check} padded_sort --values x=0..9 --shape y=10 --arg padding=99
// RUN: %exits 1 %{check} padded_sort --values x=0..9 --shape y=10 --arg padding=-1
__global__ void padded_sort(const int *x, int *y, int padding) {
  const int lane = threadIdx.x % 8;
  int value = lane < 5 ? x[threadIdx.x] : padding;
  for (int run = 2; run <= 8; run *= 2)
    for (int gap = run / 2; gap > 0; gap /= 2) {
      const int other = __shfl_xor_sync(~0U, value, gap);
      value = ((lane & run) == 0) == ((lane & gap) == 0) ? min(value, other) : max(value, other);
    }
  if (lane < 5) y[value] = 1;
}

// RUN: %{check} padded_argmax --shape y=20 --arg padding=-2147483648
// RUN: %exits 1 %{check} padded_argmax --shape y=20 --arg padding=-5
__global__ void padded_argmax(const int *x, int *y, int padding) {
  int at = threadIdx.x % 32, best = at < 20 ? x[at] : padding;
  for (int gap = 16; gap > 0; gap /= 2) {
    const int other = __shfl_xor_sync(~0U, best, gap), where = __shfl_xor_sync(~0U, at, gap);
    if (other > best || (other == best && where < at)) best = other, at = where;
  }
  y[at] = 1;
}

// RUN: %{check} ranks --shape y=32 --arg votes=1
// RUN: %exits 1 %{check} ranks --shape y=32 --arg votes=0
__global__ void ranks(const int *x, int *y, int votes) {
  const bool wanted = x[threadIdx.x] > 0;
  const unsigned mask = __ballot_sync(~0U, wanted);
  if (wanted || !votes) y[__ffs(mask) - 1] = y[__popc(mask) - 1];
}

// RUN: %{check} few_votes --shape y=6
// RUN: %exits 1 %{check} few_votes --shape y=5
__global__ void few_votes(const int *x, int *y) {
  y[__popc(__ballot_sync(~0U, threadIdx.x < 5 && x[threadIdx.x] > 0))] = 1;
}

// The test is on one cell, and the index in another.
// RUN: %{check} related --values x=0..80 --shape y=10 --arg shift=0
// RUN: %exits 1 %{check} related --values x=0..80 --shape y=10 --arg shift=1
__global__ void related(const int *x, int *y, int shift) {
  __shared__ int slot[64], row[64];
  slot[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  row[63 - threadIdx.x] = slot[63 - threadIdx.x] / 8;
  __syncthreads();
  if (slot[threadIdx.x / 2] < 80) y[row[threadIdx.x / 2 + shift]] = 1;
}

// The other warp does not wait at a __syncwarp.
// RUN: %{check} in_warp --shape y=32 --arg flip=31
// RUN: %exits 3 %{check} in_warp --shape y=32 --arg flip=63
__global__ void in_warp(const int *x, int *y, int flip) {
  __shared__ int cell[64];
  cell[threadIdx.x] = 1000;
  __syncthreads();
  cell[threadIdx.x] = threadIdx.x % 32;
  __syncwarp();
  y[cell[threadIdx.x ^ flip]] = x[0];
}

// The start of the search survives if no element beats it.
// RUN: %exits 1 %{check} never_beaten --shape y=64 | FileCheck %s
// CHECK: holds the least value of its type
__global__ void never_beaten(const float *x, int *y) {
  __shared__ int winner;
  if (threadIdx.x == 0) {
    float best = -1e30f;
    winner = INT_MAX;
    for (int i = 0; i < 100; ++i)
      if (x[i % 64] > best) best = x[i % 64], winner = i % 64;
  }
  __syncthreads();
  y[winner] = 1;
}
