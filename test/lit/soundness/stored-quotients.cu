// A zero divisor gives any word, also to whoever loads the quotient from a buffer with bounds.
// DEFINE: %{check} = kcheck %s --grid 1 --block 64 --shape x=128 --shape y=11 --shape slots=64 \
// DEFINE:   --values slots=0..0 --checks -data-race --kernel

// RUN: %{check} stored --values x=1..3
// RUN: %exits 3 %{check} stored --values x=0..3
__global__ void stored(const unsigned *x, int *y, unsigned *slots) {
  slots[threadIdx.x] = 10 / x[threadIdx.x];
  __syncthreads();
  y[slots[threadIdx.x ^ 1]] = 0;
}

// RUN: %{check} exchanged --values x=1..3
// RUN: %exits 3 %{check} exchanged --values x=0..3
__global__ void exchanged(const unsigned *x, int *y, unsigned *slots) {
  y[atomicExch(slots, 10 % x[threadIdx.x])] = 0;
}

// RUN: %{check} through_shared --values x=1..3
// RUN: %exits 3 %{check} through_shared --values x=0..3
__global__ void through_shared(const unsigned *x, int *y, unsigned *slots) {
  __shared__ unsigned greatest;
  if (threadIdx.x == 0) greatest = 0;
  __syncthreads();
  slots[threadIdx.x] = atomicMax(&greatest, 10 / x[threadIdx.x]);
  __syncthreads();
  y[slots[threadIdx.x ^ 1]] = 0;
}

// RUN: %{check} chosen --values x=1..3
// RUN: %exits 3 %{check} chosen --values x=0..3
__global__ void chosen(const unsigned *x, int *y, unsigned *slots) {
  unsigned slot = 0;
  if (10 / x[threadIdx.x] > 10) slot = 11 + threadIdx.x;
  slots[threadIdx.x] = slot;
  __syncthreads();
  y[slots[threadIdx.x ^ 1]] = 0;
}

// Data that is computed only to bound what is stored may overflow, or be divided by zero.
// RUN: %{check} beside_data
__global__ void beside_data(const int *x, int *y, unsigned *slots) {
  __shared__ int products[64];
  products[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x + 64];
  slots[threadIdx.x] = threadIdx.x % 8 + (x[0] & 1);
  __syncthreads();
  y[slots[threadIdx.x ^ 1]] = __shfl_xor_sync(~0U, products[threadIdx.x ^ 1] + 1, 1) / x[1];
}

// This square is an index only where it is small.
// RUN: %{check} also_data
__global__ void also_data(const int *x, int *y, unsigned *slots) {
  __shared__ int squares[64];
  const int root = x[threadIdx.x], square = root * root;
  if (root >= 0 && root < 4) y[square] = 0;
  squares[threadIdx.x] = square;
  slots[threadIdx.x] = threadIdx.x % 8 + (x[0] & 1);
  __syncthreads();
  y[slots[threadIdx.x ^ 1]] = squares[threadIdx.x ^ 1] ^ __shfl_xor_sync(~0U, square, 1);
}
