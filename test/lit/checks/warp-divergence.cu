// DEFINE: %{launch} = kcheck %s --shape 256 --grid 1 --block 64

// RUN: %exits 1 %{launch} --kernel halfThenBarrier | FileCheck %s --check-prefix=HALF
__global__ void halfThenBarrier(float *x) {
  float v = x[threadIdx.x];
  // HALF: :[[@LINE+1]]:{{.*}} error: the mask of 'shfl.sync.down.b32' names a lane that waits in line [[@LINE+2]] [warp-divergence]
  if (threadIdx.x % 32 < 16) v += __shfl_down_sync(~0u, v, 8);
  __syncthreads();
  x[threadIdx.x] = v;
}

// RUN: %exits 1 %{launch} --kernel withoutItself | FileCheck %s --check-prefix=OWN
// OWN: the mask of 'vote.ballot.sync' leaves out a lane that executes it
// OWN: thread (16, 0, 0)
__global__ void withoutItself(int *x) { x[threadIdx.x] = __ballot_sync(0xffff, x[threadIdx.x]); }

// RUN: %exits 1 %{launch} --kernel outsideItsBallot | grep "leaves out a lane"
__global__ void outsideItsBallot(int *x) {
  unsigned mask = __ballot_sync(~0u, threadIdx.x < 40);
  x[threadIdx.x] = __shfl_sync(mask, x[threadIdx.x], 0);
}

// The ballot names a lane more than the branch lets in.
// RUN: %exits 1 %{launch} --kernel ballotOfAnotherTest | grep "names a lane that waits"
__global__ void ballotOfAnotherTest(int *x) {
  unsigned mask = __ballot_sync(~0u, threadIdx.x <= 40);
  if (threadIdx.x < 40) __syncwarp(mask);
  __syncthreads();
}

// No replay knows which lanes are active.
// RUN: %exits 3 %{launch} --kernel staleActiveMask | grep warp-divergence
__global__ void staleActiveMask(int *x) {
  unsigned mask = __activemask();
  if (threadIdx.x % 2) __syncwarp(mask);
  __syncthreads();
}

// RUN: %exits 1 %{launch} --kernel differentMasks | grep "names a lane that gives another mask"
__global__ void differentMasks(int *x) { __syncwarp(threadIdx.x % 32 == 0 ? 3 : ~0u); }

// RUN: %exits 1 %{launch} --kernel differentForms | grep "names a lane that waits"
__global__ void differentForms(int *x) {
  int v = x[threadIdx.x];
  x[threadIdx.x] = threadIdx.x % 2 ? __shfl_up_sync(~0u, v, 1) : __shfl_down_sync(~0u, v, 1);
}

// RUN: %{launch} --kernel raggedLoop --dim N=1..256 --arg n=N --assume 'N % 32 == 0'
// RUN: %exits 1 %{launch} --kernel raggedLoop --dim N=1..256 --arg n=N | grep "names a lane that waits"
__global__ void raggedLoop(float *x, int n) {
  for (int i = threadIdx.x; i < n; i += 64) x[i] = __shfl_xor_sync(~0u, x[i], 1);
  __syncthreads();
}

// Lanes leave the first loop at different times, so they disagree on the second.
// RUN: %exits 1 %{launch} --kernel countedApart | grep "names a lane that waits"
__global__ void countedApart(float *x) {
  unsigned rounds = 1;
  for (unsigned left = threadIdx.x; left != 0; left /= 3) rounds = rounds * 3 % 7;
  if (rounds > 2) __syncwarp();
  __syncthreads();
}

// A lane that has exited yields anything.
// RUN: %exits 1 %{launch} --kernel readsAnExitedLane | grep "write to 'x' at index .*out-of-bounds"
__global__ void readsAnExitedLane(int *x) {
  if (threadIdx.x >= 40) return;
  x[__shfl_down_sync(~0u, threadIdx.x, 1)] = 0;
}

// In a block that is 8 wide, a warp is four rows.
// RUN: kcheck %s --kernel rows --arg n=4 --grid 1 --block 8,8
// RUN: %exits 1 kcheck %s --kernel rows --arg n=2 --grid 1 --block 8,8 | grep "names a lane that waits"
// RUN: kcheck %s --kernel rows --arg n=2 --grid 1 --block 8,8 --checks -warp-divergence
__global__ void rows(int n) {
  if (threadIdx.y < n) __syncwarp();
  __syncthreads();
}
