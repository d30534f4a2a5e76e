// A fault after an exchange among the active lanes is confirmed only if every mask gives it.
// DEFINE: %{launch} = kcheck %s --grid 1 --block 64 --shape y=64

// RUN: %exits 1 %{launch} --kernel storeAfterASum --arg n=63 | grep out-of-bounds
// RUN: %{launch} --kernel storeAfterASum --arg n=62
__global__ void storeAfterASum(int *y, int n) {
  int v = threadIdx.x;
  unsigned mask = __activemask();
  for (int step = 16; step; step /= 2) v += __shfl_down_sync(mask, v, step);
  if (threadIdx.x % 32 == 0) y[n + threadIdx.x / 32] = v;
}

// RUN: %exits 1 %{launch} --kernel inABranchBeforeABarrier | grep out-of-bounds
__global__ void inABranchBeforeABarrier(int *y) {
  int votes = 0;
  if (threadIdx.x % 3) votes = __ballot_sync(__activemask(), threadIdx.x > 9);
  __syncthreads();
  __syncwarp();
  y[threadIdx.x + 1] = votes;
}

// What the other threads do before the exchange is still followed.
// RUN: %exits 1 %{launch} --kernel raceBefore | grep data-race
__global__ void raceBefore(int *y) {
  y[threadIdx.x] = y[63 - threadIdx.x] + threadIdx.x + 1;
  __syncwarp(__activemask());
}

// The rest are right if the warp stays together, as it may.

// RUN: %exits 3 %{launch} --kernel indexFromALane
__global__ void indexFromALane(int *y) {
  y[__shfl_sync(__activemask(), threadIdx.x % 32 ? 99 : 0, 0) + threadIdx.x] = 0;
}

// RUN: %exits 3 %{launch} --kernel guardFromAVote
__global__ void guardFromAVote(int *y) {
  if (!__any_sync(__activemask(), threadIdx.x % 32 == 31)) y[64] = 0;
}

// RUN: %exits 3 %{launch} --kernel indexThroughMemory
__global__ void indexThroughMemory(int *y) {
  __shared__ int places[64];
  places[threadIdx.x] = 99;
  __syncthreads();
  places[threadIdx.x] = threadIdx.x;
  __syncwarp(__activemask());
  y[places[threadIdx.x ^ 1]] = 0;
}

// RUN: %exits 3 %{launch} --kernel meetsAKnownMask
__global__ void meetsAKnownMask(int *y) {
  unsigned mask = __activemask();
  int first = __shfl_sync(threadIdx.x % 2 ? ~0u : mask, 0, 0);
  y[first + threadIdx.x] = 0;
}

// No lane is known to be the one that is elected.
// RUN: %exits 3 %{launch} --arch sm_90 --kernel elected
__global__ void elected(int *y) {
  unsigned lane;
  if (threadIdx.x % 32 == 0) return;
  asm volatile("{ .reg .pred p; elect.sync %0|p, %1; }" : "=r"(lane) : "r"(__activemask()));
  y[(int)lane - 1] = 0;
}
