// Sound ways to use part of a warp.
// DEFINE: %{launch} = kcheck %s --dim N=1..4096 --shape x=4096 --arg n=N --grid 1

__device__ float sum(float v, unsigned mask = ~0u, int width = 32) {
  for (int step = width / 2; step; step /= 2) v += __shfl_down_sync(mask, v, step, width);
  return v;
}

// RUN: %{launch} --block 128 --kernel tailReturns
// RUN: %{launch} --block 20 --kernel tailReturns
__global__ void tailReturns(float *x, int n) {
  if (threadIdx.x >= n) return;
  float v = sum(x[threadIdx.x]);
  __syncthreads();
  x[threadIdx.x] = v;
}

// RUN: %{launch} --block 128 --kernel firstWarp
// RUN: %{launch} --block 100 --kernel firstWarp
// RUN: %{launch} --dim B=1..1024 --block B --kernel firstWarp
__global__ void firstWarp(float *x, int n) {
  float v = sum(x[threadIdx.x]);
  __syncthreads();
  if (threadIdx.x < 32) v = sum(v);
  __syncthreads();
  x[threadIdx.x] = v;
}

// RUN: %{launch} --block 128 --kernel othersRunToTheEnd
__global__ void othersRunToTheEnd(float *x, int n) {
  for (int i = threadIdx.x; i < n; i += 128) x[i] = sum(x[i]);
  if (threadIdx.x < 8) x[threadIdx.x] = sum(x[threadIdx.x]);
}

// RUN: %{launch} --block 128 --kernel ballots
__global__ void ballots(float *x, int n) {
  for (int first = 0; first < n; first += 128) {
    int i = first + threadIdx.x;
    bool isPositive = i < n && x[i] > 0;
    unsigned mask = __ballot_sync(~0u, isPositive);
    if (isPositive) x[i] = sum(x[i], mask);
  }
  __syncthreads();
}

// RUN: %{launch} --block 128 --kernel eitherSide
__global__ void eitherSide(float *x, int n) {
  bool isPositive = x[threadIdx.x] > 0;
  unsigned mask = __ballot_sync(~0u, isPositive);
  x[threadIdx.x] = sum(1, isPositive ? mask : ~mask);
  __syncthreads();
}

// RUN: %{launch} --block 128 --kernel activeLanes
__global__ void activeLanes(float *x, int n) {
  for (int i = threadIdx.x; i < n; i += 128)
    if (x[i] > 0) {
      unsigned peers = __match_any_sync(__activemask(), (int)x[i]);
      x[i] = __shfl_sync(peers, x[i], __ffs(peers) - 1);
    }
  __syncthreads();
}

// RUN: %{launch} --block 128 --kernel tiles
__global__ void tiles(float *x, int n) {
  unsigned mask = 0xffu << (threadIdx.x % 32 / 8 * 8);
  for (int row = threadIdx.x / 8; row < n; row += 16) x[row] = sum(x[row], mask, 8);
  __syncthreads();
}

// RUN: %{launch} --block 128 --kernel queue
__global__ void queue(float *x, int n) {
  while (true) {
    int next = 0;
    if (threadIdx.x % 32 == 0) next = atomicAdd((int *)x, 1);
    next = __shfl_sync(~0u, next, 0);
    if (next < 0 || next >= n) break;
    x[next] = sum(x[next]);
  }
  __syncthreads();
}

// RUN: %{launch} --block 128 --kernel untilAllAreDone
__global__ void untilAllAreDone(float *x, int n) {
  float v = x[threadIdx.x];
  while (__any_sync(~0u, v > 1)) v = sum(v) / 64;
  __syncthreads();
}

// RUN: %{launch} --block 128 --kernel functionOfABroadcast
__global__ void functionOfABroadcast(float *x, int n) {
  if (expf(__shfl_sync(~0u, x[threadIdx.x], 0)) > 2) x[threadIdx.x] = sum(1);
  __syncthreads();
}

// RUN: %{launch} --block 128 --kernel eachActiveLane
__global__ void eachActiveLane(float *x, int n) {
  if (x[threadIdx.x] > 0) {
    unsigned mask = __activemask();
    for (unsigned left = mask; left; left &= left - 1) x[threadIdx.x] += __shfl_sync(mask, 1, __ffs(left) - 1);
  }
  __syncthreads();
}

// RUN: %{launch} --block 128 --kernel wholeWarpIsFaster
__global__ void wholeWarpIsFaster(float *x, int n) {
  if (x[threadIdx.x] > 0 && __popc(__activemask()) == 32) x[threadIdx.x] = sum(1);
  __syncthreads();
}

// RUN: %{launch} --block 128 --kernel packedInAWord
__global__ void packedInAWord(float *x, int n) {
  if (x[threadIdx.x] > 0) {
    unsigned long long group = (unsigned long long)n << 32 | __activemask();
    __syncwarp(group);
  }
  __syncthreads();
}

// RUN: %{launch} --block 128 --kernel copiedInBytes
__global__ void copiedInBytes(float *x, int n) {
  if (x[threadIdx.x] > 0) {
    unsigned mask = __activemask();
    __syncwarp((mask & 255) | (mask >> 8 & 255) << 8 | (mask >> 16 & 255) << 16 | mask >> 24 << 24);
  }
  __syncthreads();
}

// RUN: %{launch} --block 128 --kernel flagOfTheWarp | grep "assumes: no thread writes an address while"
__global__ void flagOfTheWarp(float *x, int n) {
  if (x[threadIdx.x / 32] > 0) x[128 + threadIdx.x] = sum(1);
  __syncthreads();
}

// RUN: %{launch} --block 128 --kernel oneLaneMayLeave
__global__ void oneLaneMayLeave(float *x, int n) {
  if (threadIdx.x == 0) {
    if (x[0] < 0) return;
    x[1] = 0;
  }
  x[threadIdx.x] = sum(1);
  __syncthreads();
}
