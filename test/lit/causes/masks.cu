// RUN: %exits 1 kcheck %s --kernel quads --dim N=1..256 --shape y=64 --shape x=N --dtype x=f32 --arg n=N --grid 1 --block 64 | FileCheck %s --check-prefix=VECTOR --implicit-check-not=cause:
// VECTOR: cause: the last group of 4 elements starts inside 'x' but ends beyond it, since N need not be a multiple of 4
__global__ void quads(float *y, const float4 *x, int n) {
  if (threadIdx.x * 4 >= n) return;
  float4 v = x[threadIdx.x];
  y[threadIdx.x] = v.x + v.w;
}

// A guard at the buffer's end would leave the other rows reading their successors.
// RUN: %exits 1 kcheck %s --kernel pairs --shape y=6,8 --shape x=6,15 --grid 6 --block 8 | FileCheck %s --check-prefix=PAIRS --implicit-check-not=cause:
// PAIRS: cause: the last group of 2 elements starts inside a row of 'x' but ends beyond it, since 15 is no multiple of 2
__global__ void pairs(float *y, const float *x) {
  const float *pair = x + blockIdx.x * 15 + threadIdx.x * 2;
  y[blockIdx.x * 8 + threadIdx.x] = pair[0] + pair[1];
}

// RUN: %exits 1 kcheck %s --kernel columns --shape 10,100 --grid 10 --block 128 | FileCheck %s -DWHAT=indices --check-prefix=COLUMNS --implicit-check-not=cause:
// RUN: %exits 1 kcheck %s --kernel columns --shape 1000 --grid 10 --block 128 | FileCheck %s -DWHAT=columns --check-prefix=COLUMNS --implicit-check-not=cause:
// COLUMNS: cause: nothing stops the threads at the end of a row of 'y', so they run on into the next; in range if this access is made only for [[WHAT]] below 100
__global__ void columns(float *y) { y[blockIdx.x * 100 + threadIdx.x] = 0; }

// RUN: %exits 1 kcheck %s --kernel store_only --shape y=100 --shape x=100 --arg n=100 --grid 1 --block 128 | FileCheck %s --check-prefix=OTHER
// OTHER: cause: this access lacks the guard that line [[@LINE+3]] has; in range if this access is made only for indices below 100
__global__ void store_only(float *y, const float *x, int n) {
  float v = x[threadIdx.x];
  if (threadIdx.x < n) y[threadIdx.x] = v;
}

// RUN: %exits 1 kcheck %s --kernel stencil --shape y=8,32 --shape x=8,32 --grid 8 --block 32 | FileCheck %s --check-prefix=HALO --implicit-check-not=cause:
// HALO: cause: an index that starts at the start of a row of 'x' has no neighbour at -1; in range if this access is made only for indices from 0 along axis 1
__global__ void stencil(float *y, const float *x) {
  int at = blockIdx.x * 32 + threadIdx.x;
  y[at] = x[at] - x[at - 1];
}

// The last thread has an element to write, so it is the input that is too short.
// RUN: %exits 1 kcheck %s --kernel copy --shape y=128 --shape x=127 --grid 1 --block 128 | FileCheck %s --check-prefix=NEEDED --implicit-check-not=cause:
// NEEDED: cause: in range if 'x' has 128 elements instead of 127
__global__ void copy(float *y, const float *x) { y[threadIdx.x] = x[threadIdx.x]; }

// RUN: %exits 1 kcheck %s --kernel staged --shape 64 --grid 1 --block 64 | FileCheck %s --check-prefix=STAGED --implicit-check-not=cause:
// STAGED: cause: in range if 'stage' has 64 elements instead of 48
__global__ void staged(float *y) {
  __shared__ float stage[48];
  stage[threadIdx.x] = y[threadIdx.x];
  __syncthreads();
  y[threadIdx.x] = stage[63 - threadIdx.x];
}

// RUN: %exits 1 kcheck %s --kernel wide --shape 8,66 --arg pitch=66 --grid 8 --block 16 | FileCheck %s --check-prefix=PITCH
// PITCH: cause: the index into 'y' has a stride of 66, which is no multiple of 4; in range if it is accessed element by element
// RUN: %exits 1 kcheck %s --kernel wide --shape 8,64 --offset y=3 --arg pitch=64 --grid 8 --block 16 | FileCheck %s --check-prefix=START
// START: cause: 'y' starts in its storage at element 3, which is no multiple of 4
__global__ void wide(float *y, int pitch) {
  *(float4 *)(y + blockIdx.x * pitch + threadIdx.x * 4) = float4{};
}
