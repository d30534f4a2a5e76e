// Indices that are computed in floats.
// DEFINE: %{check} = kcheck %s --grid 1 --block 64 --checks -data-race --kernel

// RUN: %{check} logarithm --shape x=64 --values x=1..999 --shape y=3
// RUN: %exits 1 %{check} logarithm --shape x=64 --values x=1..1001 --shape y=3
// RUN: %exits 1 %{check} logarithm --shape x=64 --values x=0..999 --shape y=3
// The function may give a little more or less than 3.
// RUN: %exits 3 %{check} logarithm --shape x=64 --values x=1..1000 --shape y=3
__global__ void logarithm(const int *x, int *y) { y[int(log10f(x[threadIdx.x]))] = 1; }

// RUN: %{check} floored --shape y=7
// The fast one may be negative at 1.
// RUN: %exits 3 %{check} floored --shape y=7 -- --use_fast_math
__global__ void floored(int *y) { y[int(floorf(log2f(threadIdx.x + 1)))] = 1; }

// RUN: %{check} exponential --shape y=545
// RUN: %exits 1 %{check} exponential --shape y=544
__global__ void exponential(int *y) { y[int(__expf(threadIdx.x * 0.1f))] = 1; }

// RUN: %{check} in_double --shape y=77
// RUN: %exits 1 %{check} in_double --shape y=76
__global__ void in_double(int *y) { y[int(100 * tanh(threadIdx.x / 63.0))] = 1; }

// DEFINE: %{resize} = kcheck %s --dim N=1..2048 --dim M=1..2048 --grid 'ceildiv(N,64)' --block 64 \
// DEFINE:   --shape x=M --shape y=N --arg n=N --arg m=M --kernel
// RUN: %{resize} nearest --arg centre=0.5
// RUN: %exits 1 %{resize} nearest --arg centre=1
__global__ void nearest(const float *x, float *y, int n, int m, float centre) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[int(floorf((i + centre) * (float(m) / n)))];
}

// Past 2^24, rounding does take it over the end.
// RUN: %exits 1 kcheck %s --kernel nearest --grid 468750 --block 64 --shape x=30000000 --shape y=30000000 \
// RUN:   --arg n=30000000 --arg m=30000000 --arg centre=0.5

// RUN: %{resize} clamped
__global__ void clamped(const float *x, float *y, int n, int m) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[int(fmaxf(0, (i + 0.5f) * m / n - 0.5f))];
}
