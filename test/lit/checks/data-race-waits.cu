// DEFINE: %{check} = kcheck %s --arch sm_90 --checks data-race --grid 1 --shape x=256 --shape y=256 --kernel

__device__ unsigned window(const void *pointer) { return __cvta_generic_to_shared(pointer); }
__device__ void fetch(int *to, const int *from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(window(to)), "l"(from));
  asm volatile("cp.async.commit_group;");
}

// RUN: %{check} staged --block 64 --arg wait=1 --arg flip=63
// RUN: %{check} staged --block 64 --arg wait=2 --arg flip=0
// RUN: %exits 1 %{check} staged --block 64 --arg wait=2 --arg flip=63 | grep "has not waited for it"
// RUN: %exits 1 %{check} staged --block 64 --arg wait=0 --arg flip=0 | grep "has not waited for it"
__global__ void staged(const int *x, int *y, int wait, int flip) {
  __shared__ int tile[64];
  fetch(tile + threadIdx.x, x + threadIdx.x);
  if (wait == 1) asm volatile("cp.async.wait_group 0;");
  __syncthreads();
  if (wait == 2) asm volatile("cp.async.wait_all;");
  y[threadIdx.x] = tile[threadIdx.x ^ flip];
}

// RUN: %{check} two_groups --block 64 --arg stage=0
// RUN: %exits 1 %{check} two_groups --block 64 --arg stage=1
__global__ void two_groups(const int *x, int *y, int stage) {
  __shared__ int tiles[2][64];
  fetch(tiles[0] + threadIdx.x, x + threadIdx.x);
  fetch(tiles[1] + threadIdx.x, x + 64 + threadIdx.x);
  asm volatile("cp.async.wait_group 1;");
  __syncthreads();
  y[threadIdx.x] = tiles[stage][63 - threadIdx.x];
}

// RUN: %{check} bulk --block 64 --arg fencers=64
// RUN: %exits 1 %{check} bulk --block 64 --arg fencers=0 | grep "no fence.proxy.async"
// RUN: %exits 1 %{check} bulk --block 64 --arg fencers=1
__global__ void bulk(const int *x, int *y, int fencers) {
  __shared__ __align__(16) int tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  if (threadIdx.x < fencers) asm volatile("fence.proxy.async;");
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;" ::"l"(y), "r"(window(tile)));
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
  }
}

// RUN: %{check} in_warp --block 64 --arg flip=31 --arg syncs=2 --dim n=1..99
// RUN: %exits 1 %{check} in_warp --block 64 --arg flip=32 --arg syncs=2 --arg n=1
// RUN: %exits 1 %{check} in_warp --block 64 --arg flip=31 --arg syncs=1 --dim n=1..99
// A vote orders no memory.
// RUN: %exits 1 %{check} in_warp --block 64 --arg flip=31 --arg syncs=0 --arg n=1
__global__ void in_warp(const int *x, int *y, int flip, int syncs, int n) {
  __shared__ int tile[64];
  for (int i = 0; i < n; ++i) {
    tile[threadIdx.x] = i;
    if (syncs > 0) __syncwarp();
    else __any_sync(~0u, true);
    y[threadIdx.x] += tile[threadIdx.x ^ flip];
    if (syncs > 1) __syncwarp();
  }
}

// A thread's fence publishes the writes of others only behind a barrier.
// DEFINE: %{locked} = kcheck %s --kernel locked --grid 2 --block 64 --shape y=64 --shape lock=1 --values lock=0
// RUN: %exits 1 %{locked} --arg waits=0 | grep data-race
// RUN: %exits 3 %{locked} --arg waits=1 --checks data-race
__global__ void locked(int *y, int *lock, bool waits) {
  if (threadIdx.x == 0) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
  }
  __syncthreads();
  y[threadIdx.x] += 1;
  if (waits) __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicExch(lock, 0);
  }
}

// Copies of one thread land in any order.
// RUN: %{check} twice --block 64 --arg second=64
// RUN: %exits 3 %{check} twice --block 64 --arg second=0
__global__ void twice(const int *x, int *y, int second) {
  __shared__ int tile[128];
  fetch(tile + threadIdx.x, x + threadIdx.x);
  fetch(tile + second + threadIdx.x, x + 64 + threadIdx.x);
  asm volatile("cp.async.wait_all;");
  y[threadIdx.x] = tile[threadIdx.x];
}

// RUN: %exits 1 %{check} wrong_space --block 64 | grep "no fence.proxy.async"
__global__ void wrong_space(const int *x, int *y) {
  __shared__ __align__(16) int tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  asm volatile("fence.proxy.async.global;");
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;" ::"l"(y), "r"(window(tile)));
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
  }
}
