// The bounds of what memory holds also serve the values that loops carry.
// DEFINE: %{check} = kcheck %s --dim N=1..5000 --shape links=N --values links=0..N-1 --arg n=N --grid 1 \
// DEFINE:   --block 64 --checks -data-race --kernel

// RUN: %{check} halve_paths --arg extra=0
// RUN: %exits 1 %{check} halve_paths --arg extra=1
__global__ void halve_paths(int *links, int n, int extra) {
  if (threadIdx.x >= n) return;
  int node = threadIdx.x;
  for (int hop = 0; hop < n; ++hop) {
    const int next = links[links[node]];
    links[node] = next + extra;
    node = next;
  }
  links[links[node]] = node;
}

// RUN: %{check} chase_in_shared --arg cells=64
// RUN: %exits 1 %{check} chase_in_shared --arg cells=65
__global__ void chase_in_shared(int *links, int n, int cells) {
  __shared__ int next[64];
  next[threadIdx.x] = (threadIdx.x + 1) % cells;
  __syncthreads();
  int node = threadIdx.x;
  for (int hop = 0; hop < n; ++hop) node = next[node];
  links[0] = next[node];
}

// RUN: %{check} local_best --arg extra=0
// RUN: %exits 1 %{check} local_best --arg extra=1
__global__ void local_best(int *links, int n, int extra) {
  int best[4] = {0, 0, 0, 0};
  for (int i = 0; i < n; ++i) best[(i + threadIdx.x) % 4] = i + extra;
  links[best[threadIdx.x % 4]] = 0;
}

// A cell that the loop may have missed holds anything.
// RUN: %exits 3 %{check} local_unset --checks -uninitialized-read | FileCheck %s
// CHECK: cannot prove that the write to 'links'
__global__ void local_unset(int *links, int n) {
  int best[4];
  best[0] = 0;
  for (int i = 0; i < n; ++i) best[links[i] % 4] = i;
  if (best[threadIdx.x % 4] != 0x7f7f7f7f) links[best[threadIdx.x % 4]] = 0;
}

// Each warp stages its own indices.
// RUN: %{check} staged_by_warp --shape y=N --arg lanes=32
// RUN: %exits 1 %{check} staged_by_warp --shape y=N --arg lanes=31
__global__ void staged_by_warp(const int *links, int *y, int n, int lanes) {
  __shared__ int staged[2][32];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  for (int first = 0; first < n; first += 32) {
    if (lane < lanes) staged[warp][lane] = links[min(first + lane, n - 1)];
    __syncwarp();
    for (int i = 0; i < 32; ++i) y[staged[warp][i]] = 0;
    __syncwarp();
  }
}

// The fields of a struct have bounds of their own.
// RUN: %{check} pairs --shape score=N --arg none=0
// RUN: %exits 1 %{check} pairs --shape score=N --arg none=-1
struct Pair {
  float score;
  int at;
};
__global__ void pairs(int *links, const float *score, int n, int none) {
  __shared__ Pair pool[64];
  Pair best{0, none};
  for (int i = threadIdx.x; i < n; i += 64)
    if (score[i] > best.score) best = {score[i], i};
  pool[threadIdx.x] = best;
  for (int half = 32; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      const Pair other = pool[threadIdx.x + half];
      if (other.score > best.score) pool[threadIdx.x] = best = other;
    }
  }
  __syncthreads();
  links[pool[0].at] = 0;
}
