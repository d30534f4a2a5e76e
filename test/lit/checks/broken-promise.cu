// A compiler relies on a promise unchecked, so it must be proved.
// DEFINE: %{check} = kcheck %s %no-searches --shape 64 --grid 1 --block 32 --kernel

// RUN: %{check} condition --arg n=32
// RUN: %exits 1 %{check} condition --arg n=31 | FileCheck %s
// RUN: %{check} condition --arg n=31 --checks -broken-promise | grep "promises to the compiler hold"
// CHECK: :[[@LINE+4]]:{{.*}} a promise to the compiler is broken: 'assume' needs a true condition [broken-promise]
// CHECK: thread (31, 0, 0)
// CHECK: confirmed: by a replay
__global__ void condition(int *y, int n) {
  __builtin_assume(threadIdx.x < n);
  if (threadIdx.x < n)
    y[threadIdx.x] = 0;
}

// It binds only the threads that get to it.
// RUN: %{check} guarded
__global__ void guarded(int *y, int n) {
  for (int i = threadIdx.x; i < min(n, 64); i += 32) {
    __builtin_assume(i >= 0 && i < n);
    y[i] = 0;
  }
}

// Clang drops a promise that calls a function.
// RUN: %{check} with_calls --arg staged=0 --arg n=32
// RUN: %exits 1 %{check} with_calls --arg staged=1 --arg n=32 | grep -F "[broken-promise]"
// RUN: %exits 1 %{check} with_calls --arg staged=0 --arg n=31 | grep -F "thread (31, 0, 0)"
__device__ bool is_below(int i, int n) { return i < n; }
__global__ void with_calls(int *y, int staged, int n) {
  __shared__ int tile[32];
  __builtin_assume(is_below(threadIdx.x, n));
  __builtin_assume(__isShared(tile));
  if (staged)
    __builtin_assume(__isShared(y));
  y[threadIdx.x] = 0;
}

// RUN: %{check} on_contents --values y=1..9
// RUN: %exits 1 %{check} on_contents | grep -F "[broken-promise]"
__global__ void on_contents(const int *y) { __builtin_assume(y[3] > 0); }

// RUN: %{check} aligned --arg n=4
// RUN: %exits 1 %{check} aligned --arg n=2 | FileCheck %s --check-prefix=ALIGNED
// ALIGNED: 'assume_aligned' needs an offset of 0 from a 16-byte boundary, but gets 8 [misaligned]
__global__ void aligned(int *y, int n) {
  static_cast<int *>(__builtin_assume_aligned(y + n, 16))[threadIdx.x] = 0;
}

// RUN: %{check} with_offset --arg n=1
// RUN: %exits 1 %{check} with_offset --arg n=0 | grep -F "[misaligned]"
__global__ void with_offset(int *y, int n) {
  static_cast<int *>(__builtin_assume_aligned(y + n, 16, 4))[threadIdx.x] = 0;
}

// RUN: %{check} of_variables
__global__ void of_variables(int *y) {
  __shared__ __align__(16) int tile[32];
  __align__(16) int own[4] = {1, 2, 3, 4};
  static_cast<int *>(__builtin_assume_aligned(tile, 16))[threadIdx.x] = 0;
  y[static_cast<int *>(__builtin_assume_aligned(own, 16))[2]] = tile[0];
}

// RUN: kcheck %s --kernel in_global --shape 4 --grid 1 --block 4
// RUN: %exits 3 kcheck %s --kernel in_global --arg y=null --grid 1 --block 4 | grep broken-promise
__global__ void in_global(int *y) {
  __builtin_assume(__isGlobal(y + threadIdx.x));
  if (y)
    y[threadIdx.x] = 0;
}
