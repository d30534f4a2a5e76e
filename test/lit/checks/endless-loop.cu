// DEFINE: %{check} = kcheck %s --grid 1 --block 32 --shape 512 --kernel

// RUN: %{check} narrow --dim n=0..255 --checks endless-loop
// RUN: %exits 1 %{check} narrow --dim n=0..300 | FileCheck %s
// CHECK: this loop never ends: all that decides it is the same again after 256 rounds [endless-loop]
// CHECK: dims: n = 256
// CHECK: confirmed: by a replay on the CPU
// RUN: %{check} narrow --dim n=0..300 --checks -endless-loop
__global__ void narrow(int *y, int n) {
  for (unsigned char i = 0; i < n; ++i) atomicAdd(y + i, 1);
}

// The inner loop's counter comes back in each round of the outer, which is no cycle.
// RUN: %{check} stepped --arg step=2 --checks endless-loop
// RUN: %exits 1 %{check} stepped --arg step=0 | grep "stays the same from one round to the next"
__global__ void stepped(int *y, int step) {
  for (int i = 0; i < 9; i += step)
    for (int j = 0; j < 2; ++j) y[threadIdx.x] += j;
}

// RUN: %{check} halving --dim n=0..511 --checks endless-loop
__global__ void halving(int *y, int n) {
  for (int rest = n; rest > 0; rest /= 2) y[threadIdx.x] += rest;
}

// An infinity keeps the interval from closing, but only naming the check asks about such data.
// RUN: %{check} bisect | grep "not decided: .*endless-loop"
// RUN: %exits 1 %{check} bisect --checks endless-loop,-data-race | grep "never ends"
__global__ void bisect(const float *x) {
  for (float low = x[0], high = 1; __any_sync(~0u, high - low > 0.25f);) low = (low + high) / 2;
}

// Time, or another thread, ends these.
// RUN: %exits 3 %{check} timed --checks endless-loop
__global__ void timed(int *y) {
  for (const long long start = clock64(); clock64() - start < 1000;) {}
}
// RUN: %exits 3 kcheck %s --grid 2 --block 1 --shape 1 --values flag=0 --kernel polls --checks endless-loop,-data-race
__global__ void polls(int *flag) {
  if (blockIdx.x == 1) *flag = 1;
  while (*flag == 0) __threadfence();
}
