// A lane that left a loop in an earlier iteration takes no part in an exchange, in the loop or after it.
// DEFINE: %{check} = kcheck %s --arch sm_80 --shape y=32 --arg n=100 --grid 1 --block 64 --checks -data-race --kernel
// CHECK: 'y'{{.*}}[out-of-bounds]

__device__ int missing() { return 32 - __reduce_add_sync(~0U, 1); }

// RUN: %{check} after_return --arg from=32
// RUN: %exits 1 %{check} after_return --arg from=40 | FileCheck %s
template <int unit>
__device__ bool stays(int n, unsigned from) {
  for (int i = 0; i < n; ++i)
    if (i == 3 && threadIdx.x / unit >= from / unit) asm volatile("exit;");
  return true;
}
__global__ void after_return(float *y, int n, unsigned from) {
  if (from % 32 == 0 ? stays<32>(n, from) : stays<1>(n, from)) y[32 * missing()] = 0;
}

// RUN: %exits 1 %{check} shuffle_after_return | FileCheck %s
__global__ void shuffle_after_return(float *y, int n) {
  for (int i = 0; i < n; ++i)
    if (i == 7 && threadIdx.x % 2 != 0) return;
  y[__shfl_xor_sync(~0U, threadIdx.x % 32, 1)] = 0;
}

// RUN: %{check} inside --arg unit=32
// RUN: %exits 1 %{check} inside --arg unit=8 | FileCheck %s
__global__ void inside(float *y, int n, unsigned unit) {
  int i = 0;
  do y[32 * missing()] = 0;
  while (++i < n - int(threadIdx.x / unit));
}

// RUN: %exits 3 %{check} by_data | FileCheck %s
__global__ void by_data(float *y, int n) {
  for (int i = 0; i < n; ++i) {
    const float old = y[__shfl_xor_sync(~0U, i % 32, 1)];
    if (old + threadIdx.x > 9) return;
  }
}

// The count goes round the loop before it is used.
// RUN: %exits 1 %{check} carried | FileCheck %s
__global__ void carried(float *y, int n) {
  int gone = 0;
  for (int i = 0; i < n; ++i) {
    y[32 * gone] = 0;
    gone = missing();
    if (i == 3 && threadIdx.x % 2 != 0) return;
  }
}

// RUN: %exits 1 %{check} from_inner_loop | FileCheck %s
__global__ void from_inner_loop(float *y, int n) {
  for (int i = 0; i < n; ++i) {
    y[32 * missing()] = 0;
    for (int j = 0; j < n; ++j)
      if (i == 2 && j == 5 && threadIdx.x % 2 != 0) return;
  }
}

// Lanes that all come out at one place are together again.
// RUN: %{check} rejoined
__global__ void rejoined(float *y, int n) {
  int i = threadIdx.x;
  while (i < n) i += 7;
  y[32 * missing() + (i & 31)] = 0;
}

// But each has then made its own number of iterations.
// RUN: %exits 1 %{check} by_count | FileCheck %s
__global__ void by_count(float *y, int n) {
  int i = 0;
  while (i < n + int(threadIdx.x % 2)) ++i;
  if (i == n) y[32 * missing()] = 0;
}

// RUN: %exits 1 %{check} by_result | FileCheck %s
__device__ bool finishes(int n) {
  for (int i = 0; i < n; ++i)
    if (i == 3 && threadIdx.x % 2 != 0) return false;
  return true;
}
__global__ void by_result(float *y, int n) {
  if (finishes(n)) y[32 * missing()] = 0;
}
