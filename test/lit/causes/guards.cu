// RUN: %exits 1 kcheck %s --kernel inclusive --shape 1000 --arg n=1000 --grid 4 --block 256 | FileCheck %s --check-prefix=INCLUSIVE
__global__ void inclusive(float *y, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  // INCLUSIVE: guards.cu:[[@LINE+1]]:9: {{.*}}comparison of 1000 with 1000 {{.*}}stricter by one
  if (i <= n) y[i] = 0;
}

// Skipping the last row would avoid the fault too, but is no repair.
// RUN: %exits 1 kcheck %s --kernel next_cell --shape 4,32 --arg rows=4 --grid 4 --block 32 | FileCheck %s --check-prefix=ROWS
// ROWS-NOT: stricter by one
__global__ void next_cell(float *y, int rows) {
  if ((int)blockIdx.x < rows) y[blockIdx.x * 32 + threadIdx.x + 1] = 0;
}

// Nor is skipping the last column of every row, where the buffer is one element short.
// RUN: %exits 1 kcheck %s --kernel rows --shape y=100,77 --shape x=7699 --grid 100 --block 128 | FileCheck %s --check-prefix=SHORT --implicit-check-not=cause:
// SHORT: cause: in range if 'x' has 7700 elements instead of 7699
__global__ void rows(float *y, const float *x) {
  int at = blockIdx.x * 77 + threadIdx.x;
  if (threadIdx.x < 77) y[at] = x[at];
}

// A larger buffer would leave the rows overlapping.
// RUN: %exits 1 kcheck %s --kernel sum --shape y=40 --shape x=2000 --grid 1 --block 40 | FileCheck %s --check-prefix=LOOP --implicit-check-not=cause:
__global__ void sum(float *y, const float *x) {
  float total = 0;
  // LOOP: guards.cu:[[@LINE+1]]:{{.*}}cause: this comparison of 50 with 50 {{.*}}stricter by one
  for (int k = 0; k <= 50; ++k) total += x[threadIdx.x * 50 + k];
  y[threadIdx.x] = total;
}

// RUN: %exits 1 kcheck %s --kernel biased --shape y=32 --arg bias=null --grid 1 --block 32 | FileCheck %s --check-prefix=NULL
// NULL: cause: the launch passes no 'bias', and nothing on the way here tests for that
// RUN: %exits 1 kcheck %s --kernel biased --arg y=null --shape bias=32 --grid 1 --block 32 | FileCheck %s --check-prefix=NO-OUTPUT --implicit-check-not=cause:
// NO-OUTPUT: write to 'y', which is a null pointer
__global__ void biased(float *y, const float *bias) { y[threadIdx.x] = bias[threadIdx.x]; }

// RUN: %exits 1 kcheck %s --kernel halving --shape 1 --grid 1 --block 64 | FileCheck %s --check-prefix=HALVING
__global__ void halving(float *y) {
  __shared__ float sums[64];
  sums[threadIdx.x] = 1;
  for (unsigned half = 32; half != 0; half /= 2) {
    __syncthreads();
    // HALVING: guards.cu:[[@LINE+1]]:{{.*}}cause: this comparison {{.*}}stricter by one
    if (threadIdx.x <= half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) *y = sums[0];
}

// A guard that is too lax by one may stop no thread at all.
// RUN: %exits 1 kcheck %s --kernel lax --shape 4,31 --grid 4 --block 32 | FileCheck %s --check-prefix=LAX --implicit-check-not=cause:
// LAX: cause: this comparison of 31 with 32
__global__ void lax(float *y) {
  if (threadIdx.x < 32) y[blockIdx.x * 31 + threadIdx.x] = 0;
}
