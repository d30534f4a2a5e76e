// Stage indices have closed forms, for any trip count.
// DEFINE: %{check} = kcheck %s --dim n=1..1000000 --grid 1 --block 64 --kernel

// RUN: %{check} toggle --shape 2
// RUN: %exits 1 %{check} toggle --shape 1
__global__ void toggle(float *y, int n) {
  for (int i = 0, stage = 0; i < n; ++i, stage ^= 1) y[stage] = 0;
}

// RUN: %{check} ring --shape 5
// RUN: %exits 1 %{check} ring --shape 4
__global__ void ring(float *y, int n) {
  for (int i = 0, stage = 2; i < n; ++i, stage = (stage + 3) % 5) y[stage] = 0;
}

// RUN: %{check} ping_pong --shape 64 --arg mask=1 --checks data-race
// RUN: %exits 1 %{check} ping_pong --shape 64 --arg mask=0 --checks data-race
__global__ void ping_pong(float *y, int n, int mask) {
  __shared__ float tiles[2][64];
  for (int i = 0, stage = 0; i < n; ++i) {
    tiles[stage][threadIdx.x] = i;
    __syncthreads();
    y[threadIdx.x] += tiles[stage][63 - threadIdx.x];
    stage = (i + 1) & mask;
  }
}
