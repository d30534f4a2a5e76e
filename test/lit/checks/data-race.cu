// DEFINE: %{race} = kcheck %s --checks data-race

// RUN: %{race} --kernel reverse --shape 4,64 --grid 4 --block 64 -- -DWAIT=1
// RUN: %exits 1 %{race} --kernel reverse --shape 4,64 --grid 4 --block 64 | FileCheck %s --check-prefix=REVERSE
// REVERSE: 'tile' at index {{[0-9]+}} and another {{.*}} with nothing to order them [data-race]
// REVERSE: by a replay on the CPU
// It is searched for unless it is named.
// RUN: %exits 1 kcheck %s --kernel reverse --shape 4,64 --grid 4 --block 64
#ifndef WAIT
#define WAIT 0
#endif
__global__ void reverse(float *y) {
  __shared__ float tile[64];
  tile[threadIdx.x] = y[blockIdx.x * 64 + threadIdx.x] + 1;
  if (WAIT) __syncthreads();
  y[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];
}

// A barrier orders nothing between blocks.
// RUN: %{race} --kernel total --shape 1 --grid 1 --block 64
// RUN: %exits 1 %{race} --kernel total --shape 1 --grid 2 --block 64
__global__ void total(float *y) {
  __syncthreads();
  if (threadIdx.x == 0) y[0] += 1;
}

// RUN: %{race} --kernel harmless --shape sum=1 --shape flag=1 --grid 8 --block 64
__global__ void harmless(float *sum, int *flag) {
  atomicAdd(sum, 1.0f);
  *flag = 1;
}

// With two buffers one barrier an iteration is enough; with one it is not.
// RUN: %{race} --kernel 'pipeline<2>' --dim N=1..1000 --shape y=64 --shape x=N,64 --arg n=N --grid 1 --block 64
// RUN: %exits 1 %{race} --kernel 'pipeline<1>' --dim N=1..1000 --shape y=64 --shape x=N,64 --arg n=N --grid 1 --block 64
template <int Buffers> __global__ void pipeline(float *y, const float *x, int n) {
  __shared__ float stage[Buffers][64];
  float sum = 0;
  for (int i = 0; i < n; ++i) {
    stage[i % Buffers][threadIdx.x] = x[i * 64 + threadIdx.x] + i;
    __syncthreads();
    sum += stage[i % Buffers][63 - threadIdx.x];
  }
  y[threadIdx.x] = sum;
}

// The lanes of a warp do not run in lock step.
// RUN: %{race} --kernel 'fold<0>' --shape 128 --grid 1 --block 128
// RUN: %exits 1 %{race} --kernel 'fold<32>' --shape 128 --grid 1 --block 128
template <int Unsynchronised> __global__ void fold(float *y) {
  __shared__ float part[128];
  part[threadIdx.x] = y[threadIdx.x] + 1;
  for (int s = 64; s > 0; s /= 2) {
    if (Unsynchronised == 0 || s >= Unsynchronised) __syncthreads();
    if (threadIdx.x < s) part[threadIdx.x] += part[threadIdx.x + s];
  }
}

// RUN: %{race} --kernel matrix --dim R=1..4096 --dim C=1..4096 --shape R,C --arg rows=R --arg columns=C \
// RUN:   --grid 'ceildiv(C, 16),ceildiv(R, 16)' --block 16,16
__global__ void matrix(float *y, int rows, int columns) {
  int r = blockIdx.y * 16 + threadIdx.y, c = blockIdx.x * 16 + threadIdx.x;
  if (r < rows && c < columns) y[r * columns + c] += 1;
}

// RUN: %exits 3 %{race} --kernel fenced --shape data=1 --shape ready=1 --grid 2 --block 1
__global__ void fenced(int *data, int *ready) {
  if (blockIdx.x == 0) {
    *data = 42;
    __threadfence();
    atomicExch(ready, 1);
  } else if (atomicAdd(ready, 0)) {
    __threadfence();
    *data += 1;
  }
}
