// A counter does not wrap in a loop that a thread enters at most once, or never.
// DEFINE: %{check} = kcheck %s --grid 1 --block 4 --kernel

// RUN: %{check} once --shape 1
// RUN: %exits 1 %{check} once --shape 0
__global__ void once(int *x) {
  for (int i = threadIdx.x; i < 1; ++i)
    x[i] = 0;
}

// RUN: %{check} never --shape 0
__global__ void never(int *x) {
  for (int *p = x + threadIdx.x; p > x + threadIdx.x; --p)
    *p = 0;
}
