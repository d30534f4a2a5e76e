// Barriers that count their threads, or that warps meet at different places.
// DEFINE: %{launch} = kcheck %s %no-searches --grid 2 --shape 256
// STUCK: threads wait at this barrier for ever
// OPEN: could not be matched

__device__ void sync(int number) { asm volatile("barrier.sync %0;" ::"r"(number) : "memory"); }
__device__ void sync(int number, int count) { asm volatile("bar.sync %0, %1;" ::"r"(number), "r"(count) : "memory"); }
__device__ void arrive(int number, int count) { asm volatile("bar.arrive %0, %1;" ::"r"(number), "r"(count) : "memory"); }

// RUN: %{launch} --kernel sides --block 96 --arg other=0
// RUN: %exits 1 %{launch} --kernel sides --block 96 --arg other=1 | FileCheck %s --check-prefix=STUCK
__global__ void sides(float *y, int other) {
  if (threadIdx.x < 32) {
    y[threadIdx.x] = 0;
    sync(0);
  } else {
    sync(other);
    y[threadIdx.x] = 1;
  }
}

// Such barriers cut the kernel into no intervals, so the race between the sides must not be lost.
// RUN: %exits 1 kcheck %s --kernel crossed --grid 1 --block 64 --shape 64 --checks data-race | grep 'data-race]'
__global__ void crossed(int *y) {
  __shared__ int cells[32];
  if (threadIdx.x < 32) {
    asm volatile("barrier.sync 0;" ::: "memory");
    cells[threadIdx.x] = threadIdx.x;
  } else {
    asm volatile("barrier.sync 0;" ::: "memory");
    y[threadIdx.x] = cells[threadIdx.x - 32];
  }
}

// Each group has a barrier of its own, and a loop of its own length.
// RUN: %{launch} --kernel groups --block 128 --arg step=1 --arg count=64
// RUN: %exits 1 %{launch} --kernel groups --block 128 --arg step=1 --arg count=96 --arg n=3 | FileCheck %s --check-prefix=STUCK
// With one number, warps of both groups may pair up.
// RUN: %exits 3 %{launch} --kernel groups --block 128 --arg step=0 --arg count=64 --arg n=0 | FileCheck %s --check-prefix=OPEN
__global__ void groups(float *y, int step, int count, unsigned short n) {
  const int group = threadIdx.x / 64;
  sync(1 + group * step, count);
  for (int i = 0; i < n * (group + 1); ++i) {
    y[threadIdx.x] += 1;
    sync(1 + group * step, count);
  }
  __syncthreads();
}

// Two buffers between a producer and its consumers, for any number of tiles.
// DEFINE: %{pipeline} = %{launch} --kernel pipeline --block 96 --dim N=0..100000 --arg made=N
// RUN: %{pipeline} --arg used=N --arg ahead=2
// RUN: %{launch} --kernel pipeline --block 96 --arg made=40 --arg used=40 --arg ahead=2
// RUN: %exits 1 %{pipeline} --arg used=N+1 --arg ahead=2 | FileCheck %s --check-prefix=STUCK
// The producer may arrive twice before its first arrival has been used.
// RUN: %exits 1 %{launch} --kernel pipeline --block 96 --arg made=3 --arg used=3 --arg ahead=3 | FileCheck %s --check-prefix=STUCK
__global__ void pipeline(float *y, int made, int used, int ahead) {
  if (threadIdx.x < 32) {
    for (int tile = 0; tile < made; ++tile) {
      if (tile >= ahead) sync(3 + tile % 2, 96);
      arrive(1 + tile % 2, 96);
    }
  } else {
    for (int tile = 0; tile < used; ++tile) {
      sync(1 + tile % 2, 96);
      y[threadIdx.x] += 1;
      arrive(3 + tile % 2, 96);
    }
  }
}

// A fault that comes only after many rounds is not covered by the first few.
// RUN: %exits 3 %{launch} --kernel late --block 64 --dim N=0..100000 --arg n=N --replay off | FileCheck %s --check-prefix=OPEN
__global__ void late(float *y, int n) {
  if (threadIdx.x < 32) {
    for (int i = 0; i < n; ++i) sync(i == 5000 ? 2 : 1, 64);
  } else {
    for (int i = 0; i < n; ++i) sync(1, 64);
  }
}

// RUN: %{launch} --kernel conditional --block 64 --dim N=0..9 --arg a=N --arg b=N
// RUN: %exits 1 %{launch} --kernel conditional --block 64 --dim N=0..9 --arg a=N --arg b=N+1 | FileCheck %s --check-prefix=STUCK
__global__ void conditional(float *y, int a, int b) {
  if (threadIdx.x < 32) {
    if (blockIdx.x < a) arrive(1, 64);
  } else if (blockIdx.x < b) {
    sync(1, 64);
  }
  __syncthreads();
}
