// Shuffles, votes and reductions keep the bounds of what the lanes bring.
// DEFINE: %{check} = kcheck %s --arch sm_80 --dim N=1..4096 --shape x=N --arg n=N --grid 1 --block 32 --kernel

// RUN: %{check} best_of_row --arg first=0
// RUN: %exits 1 %{check} best_of_row --arg first=N
__global__ void best_of_row(int *x, int n, int first) {
  int best = first, top = 0;
  for (int j = threadIdx.x; j < n; j += 32)
    if (x[j] > top) top = x[j], best = j;
  for (int gap = 16; gap > 0; gap /= 2) {
    const int rival = __shfl_xor_sync(~0U, best, gap);
    if (__shfl_xor_sync(~0U, top, gap) > top) best = rival;
  }
  if (threadIdx.x == 0) x[best] = 0;
}

// RUN: %{check} total --assume 'N > 96' --arg most=3
// RUN: %exits 1 %{check} total --assume 'N >= 96' --arg most=3
__global__ void total(int *x, int n, int most) {
  const int sum = __reduce_add_sync(~0U, x[0] != 1 ? most : 0);
  if (threadIdx.x == 0) x[sum] = 0;
}

// RUN: %{check} all_pass --arg lanes=32
// RUN: %exits 1 %{check} all_pass --arg lanes=31
__global__ void all_pass(int *x, int n, int lanes) {
  if (!__all_sync(~0U, threadIdx.x < lanes)) x[n] = 0;
}

// A lane that has left supplies nothing.
// RUN: %exits 1 %{check} some_left | FileCheck %s
// CHECK: 'x'{{.*}}[out-of-bounds]
__global__ void some_left(int *x, int n) {
  if (x[0] > int(threadIdx.x)) return;
  x[__shfl_xor_sync(~0U, x[0] > 99 ? n - 1 : 0, 1)] = 0;
}
