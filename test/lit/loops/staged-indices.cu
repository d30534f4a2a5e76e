// What a loop puts into shared memory is known if it fills all that is read.
// DEFINE: %{check} = kcheck %s --shape ids=256 --values ids=0..99 --shape y=100 --grid 1 --block 64 --kernel

// RUN: %{check} staged --arg filled=256
// RUN: %exits 1 %{check} staged --arg filled=255
__global__ void staged(const int *ids, float *y, int filled) {
  __shared__ int near[256];
  for (int i = threadIdx.x; i < filled; i += blockDim.x) near[i] = ids[i];
  __syncthreads();
  for (int j = 0; j < 256; ++j) y[near[j]] = 0;
}

// RUN: %exits 1 %{check} cut_short | grep "error: write to 'y'"
__global__ void cut_short(const int *ids, float *y) {
  __shared__ int near[256];
  for (int i = threadIdx.x; i < 256; i += 64) {
    near[i] = ids[i];
    if (y[0] == 0) break;
  }
  __syncthreads();
  y[near[200]] = 0;
}

// A value that is written once stays known after later barriers.
// RUN: %{check} length --arg extra=0
// RUN: %exits 1 %{check} length --arg extra=2
__global__ void length(const int *ids, float *y, int extra) {
  __shared__ int count;
  if (threadIdx.x == 0) count = ids[0] + extra;
  __syncthreads();
  for (int i = 0; i < count; ++i) {
    y[i] = 0;
    __syncthreads();
  }
}

// RUN: %exits 1 %{check} rewritten | grep "error: write to 'y'"
__global__ void rewritten(const int *ids, float *y) {
  __shared__ int count;
  if (threadIdx.x == 0) count = ids[0];
  __syncthreads();
  for (int i = 0; i < 2; ++i) {
    y[count] = 0;
    __syncthreads();
    if (threadIdx.x == 0) count = 100;
    __syncthreads();
  }
}
