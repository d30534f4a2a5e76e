// A counter holds its start plus at most what all threads add.
// DEFINE: %{any} = kcheck %s --dim N=1..50000 --shape count=4 --shape x=N --arg n=N --block 128 --checks -data-race
// DEFINE: %{check} = %{any} --values count=0..0
// DEFINE: %{from} = %{any} --grid 'ceildiv(N,128)' --shape y=N --values
// DEFINE: %{all} = %{check} --grid 'ceildiv(N,128)' --kernel

// RUN: %{all} append --shape y=N
// RUN: %exits 1 %{all} append --shape y=N-1
// RUN: %exits 1 %{from} count=0..1 --kernel append
__global__ void append(const int *x, int *y, int *count, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && x[i] != 0) y[atomicAdd(count, 1)] = i;
}

// RUN: %{check} --grid 3 --kernel strided --shape y=2*N
// RUN: %exits 1 %{check} --grid 3 --kernel strided --shape y=2*N-1
__global__ void strided(const int *x, int *y, int *count, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    y[atomicAdd(count + (x[i] & 3), 2) + 1] = i;
}

// Two threads pass the guard with each value of `i`.
// RUN: %exits 1 %{all} doubled --shape y=N
__global__ void doubled(const int *x, int *y, int *count, int n) {
  const int i = (blockIdx.x * blockDim.x + threadIdx.x) / 2;
  if (i < n) y[atomicAdd(count, 1)] = i;
}

// Other threads may have got to a later addition.
// RUN: %{all} twice --shape y=2*N
// RUN: %exits 1 %{all} twice --shape y=N
__global__ void twice(const int *x, int *y, int *count, int n) {
  if (blockIdx.x * blockDim.x + threadIdx.x >= n) return;
  y[atomicAdd(count, 1)] = 0;
  atomicAdd(count, 1);
}

// RUN: %{from} count=N..N --kernel from_the_end
// RUN: %exits 1 %{from} count=N-1..N --kernel from_the_end
__global__ void from_the_end(const int *x, int *y, int *count, int n) {
  if (blockIdx.x * blockDim.x + threadIdx.x < n) y[atomicSub(count, 1) - 1] = 0;
}

// RUN: %{check} --grid 4 --kernel one_for_each_block --shape y=4,128
__global__ void one_for_each_block(const int *x, int *y, int *count, int n) {
  y[blockIdx.x * 128 + atomicAdd(count + blockIdx.x, 1)] = 0;
}

// RUN: %{check} --grid 1 --shape y=N --kernel in_shared --arg resets=1
// RUN: %exits 1 %{check} --grid 1 --shape y=N --kernel in_shared --arg resets=0 --assume N==256
__global__ void in_shared(const int *x, int *y, int *count, int n, int resets) {
  __shared__ int used, list[128];
  if (threadIdx.x == 0) used = 0;
  for (int first = 0; first < n; first += 128) {
    __syncthreads();
    if (resets && threadIdx.x == 0) used = 0;
    __syncthreads();
    if (first + threadIdx.x < n) list[atomicAdd(&used, 1)] = first;
    __syncthreads();
    if (threadIdx.x == 0) y[0] = list[max(used - 1, 0)];
  }
}

// A thread stops once it finds the counter past the end, so the counter cannot wrap.
// RUN: %{check} --grid 8 --shape y=N --kernel queue
// RUN: %exits 1 %{check} --grid 8 --shape y=N-1 --kernel queue
__global__ void queue(const int *x, int *y, int *count, int n) {
  for (int i = atomicAdd(count, 1); i < n; i = atomicAdd(count, 1)) y[i] = 0;
}

// RUN: %{check} --grid 8 --shape y=N,128 --kernel queue_of_blocks
__global__ void queue_of_blocks(const int *x, int *y, int *count, int n) {
  __shared__ int next;
  if (threadIdx.x == 0) next = atomicAdd(count, 1);
  __syncthreads();
  for (int row = next; row < n; row = next) {
    y[row * 128 + threadIdx.x] = 0;
    __syncthreads();
    if (threadIdx.x == 0) next = atomicAdd(count, 1);
    __syncthreads();
  }
}

// This one does not stop.
// RUN: %exits 1 %{check} --grid 1 --shape y=N --kernel wraps
__global__ void wraps(const int *x, int *y, int *count, int n) {
  for (int round = 0; round < 64; ++round)
    if (const int i = atomicAdd(count, 1 << 20); i < n) y[i] = 0;
}

// RUN: %{all} ring --shape y=16
// RUN: %exits 1 %{all} ring --shape y=15
__global__ void ring(const int *x, int *y, unsigned *count, int n) { y[atomicInc(count, 15)] = 0; }

// RUN: %{all} greatest --shape y=N
// RUN: %exits 1 %{all} greatest --shape y=N-1
__global__ void greatest(const int *x, int *y, int *count, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[max(i, atomicMax(count, i))] = atomicCAS(count + 1, 0, i);
}
