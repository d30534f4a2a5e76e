// RUN: %exits 1 kcheck %s --kernel split --shape 64 --grid 1 --block 64 | FileCheck %s --check-prefix=SPLIT
// SPLIT: waits at this barrier while another of its block waits at the one in line {{[0-9]+}} [barrier-divergence]
// SPLIT: by a replay on the CPU
// RUN: kcheck %s --kernel split --shape 64 --grid 1 --block 32
__global__ void split(float *y) {
  if (threadIdx.x < 32) __syncthreads();
  y[threadIdx.x] = 0;
  __syncthreads();
}

// Threads that have exited wait for nobody.
// RUN: kcheck %s --kernel leave --shape 64 --arg n=40 --grid 1 --block 64
__global__ void leave(float *y, int n) {
  if (threadIdx.x >= 8) {
    if (threadIdx.x >= n) return;
    y[threadIdx.x] = 1;
  }
  __syncthreads();
  y[threadIdx.x] = 0;
  __syncthreads();
}

// RUN: kcheck %s --kernel stride --dim N=1..99999 --assume 'N % 64 == 0' --shape N --arg n=N --grid 1 --block 64
// RUN: %exits 1 kcheck %s --kernel stride --dim N=1..99999 --shape N --arg n=N --grid 1 --block 64
__global__ void stride(float *y, int n) {
  for (int i = threadIdx.x; i < n; i += 64) {
    y[i] = 0;
    __syncthreads();
  }
  __syncthreads();
}

// All threads read one flag from shared memory, halve one size, and get one vote.
// RUN: kcheck %s --kernel agree --shape 64 --grid 1 --block 64
__global__ void agree(int *y, int n) {
  __shared__ int more;
  do {
    __syncthreads();
    if (threadIdx.x == 0) more = y[0]--;
    __syncthreads();
  } while (more > 0);
  for (int s = n; s > 0; s /= 2) __syncthreads();
  while (__syncthreads_or(y[threadIdx.x] > 0)) y[threadIdx.x] /= 2;
  __syncthreads();
}

// Here the flag can change while some threads have yet to read it.
// RUN: %exits 3 kcheck %s --kernel fickle --shape 64 --grid 1 --block 64 \
// RUN:   | grep "all threads of a block go the same way"
__global__ void fickle(int *y) {
  __shared__ int more;
  do {
    if (threadIdx.x == 0) more = y[0]--;
    __syncthreads();
  } while (more > 0);
  __syncthreads();
}

// Threads that go past a barrier and work on have not exited.
// RUN: %exits 3 kcheck %s --kernel past --shape 64 --grid 1 --block 64 | FileCheck %s --check-prefix=PAST
// PAST: a barrier that others go past
// RUN: kcheck %s --kernel past --shape 64 --grid 1 --block 32
__global__ void past(float *y) {
  if (threadIdx.x < 32) __syncthreads();
  y[threadIdx.x] = 0;
}

// RUN: kcheck %s --kernel guarded --shape 40 --grid 1 --block 64
__global__ void guarded(float *y) {
  if (threadIdx.x < 40) {
    __syncthreads();
    y[threadIdx.x] = 0;
  }
}

// A barrier that counts the whole block is understood, unless some thread can miss it.
// DEFINE: %{counted} = kcheck %s --kernel counted --shape 96 --grid 1
// RUN: %{counted} --block 64 --arg n=64
// RUN: %exits 3 %{counted} --block 96 --arg n=96 --replay off | grep 'a barrier for part of a block'
// A warp that has exited does not count.
// RUN: %exits 1 %{counted} --block 64 --arg n=32 | grep 'wait at this barrier for ever'
// RUN: %exits 3 %{counted} --block 64 --arg n=40 | grep 'a barrier that counts them'
__global__ void counted(float *y, int n) {
  if (threadIdx.x >= n) return;
  for (int round = 0; round < n; ++round) {
    if (threadIdx.x == round) y[round] = 0;
    asm volatile("bar.sync 1, 64;");
  }
}
