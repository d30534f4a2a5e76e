// Giving up hides no fault and proves nothing.
// DEFINE: %{check} = kcheck %s --grid 1 --block 64 --dim N=1..100000 --arg n=N --shape x=N

// RUN: %{check} --kernel copy --shape y=N
// RUN: %exits 3 %{check} --kernel copy --shape y=N --timeout 0.000001 | FileCheck %s --check-prefix=LATE
// LATE: time ran out before the kernel was read to its end
__global__ void copy(const float *x, float *y, int n) {
  for (int i = threadIdx.x; i < n; i += 64)
    y[i] = x[i];
}

// The running total is correct but has no bound, so each of its uses fails. The last store is
// searched after them.
// RUN: %exits 1 %{check} --kernel compact --shape y=N --shape done=63 | FileCheck %s --check-prefix=BEHIND
// BEHIND: write to 'done' at index 63
__global__ void compact(const float *x, float *y, int *done, int n) {
  __shared__ int sums[64];
  int t = threadIdx.x, total = 0;
  for (int start = 0; start < n; start += 64) {
    int keep = start + t < n && x[start + t] > 0;
    sums[t] = keep;
    __syncthreads();
    for (int step = 1; step < 64; step *= 2) {
      int left = t >= step ? sums[t - step] : 0;
      __syncthreads();
      sums[t] += left;
      __syncthreads();
    }
    if (keep)
      y[total + sums[t] - 1] = x[start + t];
    total += sums[63];
    __syncthreads();
  }
  if (n == 7777)
    done[t] = 1;
}
