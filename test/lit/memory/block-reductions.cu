// A reduction of the partial results, which each warp repeats, leaves one value in the whole block.
// DEFINE: %{check} = kcheck %s --arch sm_80 --shape x=128 --grid 1 --block 128 --checks -data-race --kernel
// CHECK: [barrier-divergence]

__device__ int partial(const int *x) {
  __shared__ int ofWarp[4];
  __syncthreads();
  if (threadIdx.x % 32 == 0) ofWarp[threadIdx.x / 32] = x[threadIdx.x];
  __syncthreads();
  return ofWarp[threadIdx.x % 4];
}

__device__ void meet(bool early, int *x) {
  if (early) {
    __syncthreads();
    x[threadIdx.x] = 1;
  } else {
    x[threadIdx.x] = 2;
    __syncthreads();
  }
}

// RUN: %{check} butterfly --arg gap=1
// RUN: %exits 3 %{check} butterfly --arg gap=2 | FileCheck %s
__global__ void butterfly(int *x, int gap) {
  int top = partial(x);
  top = max(top, __shfl_xor_sync(~0U, top, 2));
  top = max(top, __shfl_xor_sync(~0U, top, gap));
  meet(top > 0, x);
}

// RUN: %exits 3 %{check} lopsided | FileCheck %s
__global__ void lopsided(int *x) {
  unsigned rest = partial(x);
  rest -= __shfl_xor_sync(~0U, rest, 2);
  rest -= __shfl_xor_sync(~0U, rest, 1);
  meet(int(rest) > 0, x);
}

// RUN: %{check} repeated --arg period=32
// RUN: %exits 1 %{check} repeated --arg period=64 | FileCheck %s
__global__ void repeated(int *x, unsigned period) {
  unsigned total = 0;
  for (int round = 0; round < 100; ++round) {
    const unsigned part = partial(x);
    total += __reduce_add_sync(~0U, threadIdx.x % period < 4 ? part : 0);
    meet(total > 7, x);
  }
}

// The reduction may also decide when a loop ends.
// RUN: %{check} until_small --arg lanes=32
// RUN: %exits 1 %{check} until_small --arg lanes=31 | FileCheck %s --check-prefix LEFT
// LEFT: 'x'{{.*}}[out-of-bounds]
__global__ void until_small(int *x, unsigned lanes) {
  for (int round = 0; round < 100; ++round) {
    const int top = __reduce_max_sync(~0U, partial(x));
    x[threadIdx.x + 128 * (32 - __reduce_add_sync(~0U, 1))] = 0;
    if (top < -round || (round == 3 && threadIdx.x % 32 >= lanes)) return;
  }
}
