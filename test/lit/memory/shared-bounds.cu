// A load from shared memory keeps the bounds of every store that can reach it, and no others.
// DEFINE: %{check} = kcheck %s --dim N=1..4096 --shape x=N --shape y=N --grid 1 --block 64 --checks -data-race --kernel

// RUN: %{check} tournament --arg n=N --arg last=0
// RUN: %exits 1 %{check} tournament --arg n=N --arg last=1
__global__ void tournament(const float *x, float *y, int n, int last) {
  __shared__ int winner[64];
  const int t = threadIdx.x;
  winner[t] = min(t, n - 1 + last);
  __syncthreads();
  for (int gap = 32; gap > 0; gap /= 2) {
    if (t < gap && x[winner[t + gap]] > x[winner[t]]) winner[t] = winner[t + gap];
    __syncthreads();
  }
  y[winner[0]] = 1;
}

// A cell that may be unwritten holds anything.
// RUN: %{check} partly_filled --arg filled=64
// RUN: %exits 1 %{check} partly_filled --arg filled=63 | FileCheck %s
// CHECK: 'y'{{.*}}[out-of-bounds]
__global__ void partly_filled(const float *x, float *y, int filled) {
  __shared__ int cell[64];
  if (threadIdx.x < filled) cell[threadIdx.x] = 0;
  __syncthreads();
  if (x[0] > 0) cell[63 - threadIdx.x] = 0;
  __syncthreads();
  y[cell[threadIdx.x]] = 1;
}

// A store further down the loop reaches the next round's load.
// RUN: %{check} carried --arg n=N --arg step=0
// RUN: %exits 1 %{check} carried --arg n=N --arg step=2
__global__ void carried(const float *x, float *y, int n, int step) {
  __shared__ int cell[64];
  cell[threadIdx.x] = 0;
  __syncthreads();
  for (int round = 0; round < n; ++round) {
    const int seen = cell[63 - threadIdx.x];
    y[seen] = x[0];
    __syncthreads();
    cell[threadIdx.x] = seen + step;
    __syncthreads();
  }
}

// So does a later store of another thread, unless a barrier holds it back.
// RUN: %{check} overtaken --arg waits=1
// RUN: %exits 1 %{check} overtaken --arg waits=0 | FileCheck %s
__global__ void overtaken(const float *x, float *y, int waits) {
  __shared__ int cell[64];
  cell[threadIdx.x] = 0;
  __syncthreads();
  y[cell[63 - threadIdx.x]] = x[0];
  if (waits) __syncthreads();
  cell[threadIdx.x] = 5000;
}

// Earlier contents are gone once every cell has been overwritten.
// RUN: %{check} reused --arg cleared=64
// RUN: %exits 1 %{check} reused --arg cleared=63
__global__ void reused(const float *x, float *y, int cleared) {
  __shared__ int cell[64];
  cell[threadIdx.x] = 5000;
  __syncthreads();
  if (threadIdx.x < cleared) cell[threadIdx.x] = 0;
  __syncthreads();
  if (x[0] > 0) cell[0] = 0;
  __syncthreads();
  y[cell[threadIdx.x]] = 1;
}

// A thread that leaves early may store on its way out.
// RUN: %exits 1 %{check} parting_shot | FileCheck %s
__global__ void parting_shot(const float *x, float *y) {
  __shared__ int cell[64];
  cell[threadIdx.x] = 0;
  __syncthreads();
  if (threadIdx.x == 7) {
    cell[0] = 5000;
    return;
  }
  __syncthreads();
  __syncthreads();
  y[cell[0]] = x[0];
}

// What an atomic leaves is not known.
// RUN: %exits 1 %{check} counted
__global__ void counted(const float *x, float *y) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  atomicAdd(&count, 100);
  __syncthreads();
  y[count] = x[0];
}

// Two loads of a cell agree, unless it may be written between them.
// RUN: %{check} tested --arg n=N --arg spoiled=0
// RUN: %exits 1 %{check} tested --arg n=N --arg spoiled=1
__global__ void tested(const float *x, float *y, int n, int spoiled) {
  __shared__ int cell[64];
  cell[threadIdx.x] = threadIdx.x * threadIdx.x * int(x[0] != 7) % 5;
  __syncthreads();
  const bool fits = cell[1] < n;
  if (spoiled) {
    __syncthreads();
    cell[threadIdx.x] = 5000;
    __syncthreads();
  }
  if (fits) y[cell[1]] = 1;
}

// Writes to other bytes of the same array do not matter.
// RUN: %{check} halves --arg n=N --arg shift=64
// RUN: %exits 3 %{check} halves --arg n=N --arg shift=1 | FileCheck %s
__global__ void halves(const float *x, float *y, int n, int shift) {
  __shared__ volatile unsigned cell[128];
  cell[threadIdx.x] = x[0];
  __syncthreads();
  if (cell[threadIdx.x] < n) y[cell[threadIdx.x]] = 1;
  cell[threadIdx.x + shift] = 5000;
}
