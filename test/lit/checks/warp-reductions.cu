// A branch on the result of a butterfly takes all lanes the same way.
// DEFINE: %{check} = kcheck %s --shape 4096 --grid 1 --block 64 --dim N=1..64 --arg n=N --timeout 20 --kernel

template <class T, class Combine> __device__ T reduce(T v, int first, int width, Combine combine) {
  for (int d = first; d > 0; d /= 2) v = combine(v, __shfl_xor_sync(~0U, v, d, width));
  return v;
}
__device__ float largest(float v, int first = 16, int width = 32) {
  return reduce(v, first, width, [](float a, float b) { return fmaxf(a, b); });
}
__device__ float sum(float v) {
  return reduce(v, 16, 32, [](float a, float b) { return a + b; });
}
__device__ float gather(const float *x, int n) {
  float v = 0;
  for (int i = threadIdx.x; i < 64 * n; i += 64) v += x[i];
  return v;
}
__device__ void exchangeIf(bool condition) {
  if (condition) __syncwarp();
  __syncthreads();
}

// RUN: %{check} maximum
// RUN: %exits 3 %{check} maximum --block 48 | grep warp-divergence
__global__ void maximum(float *x, int n) { exchangeIf(largest(gather(x, n)) > 0); }

// RUN: %{check} loaded
__global__ void loaded(float *x, int n) { exchangeIf(largest(x[threadIdx.x]) > 0); }

// RUN: %{check} total -- -fmad=false
__global__ void total(float *x, int n) { exchangeIf(sum(gather(x, n)) > 0); }

// RUN: %{check} spelledOut
__global__ void spelledOut(float *x, int n) {
  int v = gather(x, n);
  v |= __shfl_xor_sync(~0U, v, 1);
  v |= __shfl_xor_sync(~0U, v, 2);
  v |= __shfl_xor_sync(~0U, v, 4);
  v |= __shfl_xor_sync(~0U, v, 8);
  v |= __shfl_xor_sync(~0U, v, 16);
  exchangeIf(v > 0);
}

// RUN: %exits 3 %{check} halves | grep warp-divergence
__global__ void halves(float *x, int n) { exchangeIf(largest(gather(x, n), 8) > 0); }

// RUN: %exits 3 %{check} narrow | grep warp-divergence
__global__ void narrow(float *x, int n) { exchangeIf(largest(gather(x, n), 16, 16) > 0); }

// A lane that has exited supplies any value.
// RUN: %exits 3 %{check} returns | grep warp-divergence
__global__ void returns(float *x, int n) {
  if (threadIdx.x == n) return;
  exchangeIf(largest(gather(x, n)) > 0);
}

// RUN: %exits 3 %{check} exits | grep warp-divergence
__global__ void exits(float *x, int n) {
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %0, %1; @p exit; }" ::"r"(threadIdx.x), "r"(n));
  exchangeIf(largest(gather(x, n)) > 0);
}

// Each lane may fuse its own product into the first sum.
// RUN: %exits 3 %{check} squares | grep warp-divergence
__global__ void squares(float *x, int n) {
  const float v = gather(x, n);
  exchangeIf(sum(v * v) > 1);
}
