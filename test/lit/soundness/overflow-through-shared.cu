// A wrong value is followed through shared memory, however it is read back.
// DEFINE: %{check} = kcheck %s --shape 8 --grid 1 --block 32 --kernel

struct Pair {
  int first, second;
};
// RUN: %{check} copied --arg n=1000
// RUN: %exits 1 %{check} copied --arg n=100000000 | grep -F '[index-overflow]'
__global__ void copied(float *y, int n) {
  __shared__ Pair from[32], to[32];
  const int t = threadIdx.x;
  from[t].first = t * n;
  from[t].second = 0;
  to[t] = from[t];
  y[to[t].first & 7] = 0;
}

// RUN: %{check} counted --arg n=1
// RUN: %exits 1 %{check} counted --arg n=0 | grep -F '[division-by-zero]'
__global__ void counted(float *y, int n) {
  __shared__ int next;
  if (threadIdx.x == 0) next = 64 / n;
  __syncthreads();
  y[atomicAdd(&next, 1) & 7] = 0;
}
