// The bounds of a pooling's window, as Inductor spells them, need no solver.
// DEFINE: %{check} = kcheck %s --shape x=24,19,27 --shape y=24,37,53 --grid 368 --block 128

// RUN: %{check} --arg width=27 --verbose | FileCheck %s
// RUN: %exits 1 %{check} --arg width=28
// CHECK: read x[{{.*}}]: proved ({{normal form|ranges}})
__device__ int end(int at, int size) {
  return (at < 2 * size - 4 ? 1 + (at + 2) / 2 : 0) + (at >= 2 * size - 4 ? size : 0);
}

__global__ void spread(const float *x, float *y, int width) {
  const int i = blockIdx.x * 128 + threadIdx.x;
  if (i < 24 * 37 * 53)
    y[i] = x[i / 1961 * 513 + (end(i / 53 % 37, 19) - 1) * 27 + end(i % 53, width) - 1];
}
