// DEFINE: %{launch} = kcheck %s --arch sm_90a --grid 1

__device__ void multiply() {
  double a = 1, c = 0, d = 0;
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%2}, {%0, %1};"
               : "+d"(c), "+d"(d) : "d"(a));
}

// RUN: %{launch} --kernel afterReturn --block 64 --arg n=32
// RUN: %exits 1 %{launch} --kernel afterReturn --block 64 --arg n=40 | FileCheck %s --check-prefix=EXITED
// EXITED: 'mma.sync{{.*}}' needs a whole warp, but one of its threads has exited [warp-divergence]
// RUN: %exits 1 %{launch} --kernel afterReturn --block 48 --arg n=64 | grep "the block ends within this one"
__global__ void afterReturn(int n) {
  if (threadIdx.x >= n) return;
  multiply();
}

// RUN: %exits 1 %{launch} --kernel oneLaneLeaves --block 32 --arg n=1 | grep "has exited"
// RUN: %{launch} --kernel oneLaneLeaves --block 32 --arg n=0
__global__ void oneLaneLeaves(int n) {
  if (threadIdx.x == 0) {
    if (n) return;
  }
  multiply();
}

// RUN: %exits 1 %{launch} --kernel onBothSides --block 32 | grep "one of its threads waits in line"
__global__ void onBothSides() {
  if (threadIdx.x % 2) multiply();
  else { __nanosleep(1); multiply(); }
}

// RUN: %{launch} --kernel rounds --block 128 --dim N=0..9999 --arg n=N --arg width=32
// RUN: %exits 1 %{launch} --kernel rounds --block 128 --dim N=0..9999 --arg n=N --arg width=16 | grep "whole warp"
__global__ void rounds(int n, int width) {
  for (int tile = threadIdx.x / width; tile < n; tile += 4) multiply();
}

// RUN: %{launch} --kernel warpgroup --block 256 --arg n=128
// RUN: %exits 1 %{launch} --kernel warpgroup --block 256 --arg n=64 | grep "needs a whole warpgroup"
__global__ void warpgroup(int n) {
  if (threadIdx.x < n) asm volatile("wgmma.fence.sync.aligned;");
}

// RUN: %{launch} --kernel tile --shape 1024 --block 64 --arg width=32
// RUN: %exits 1 %{launch} --kernel tile --shape 1024 --block 64 --arg width=16 | grep "different addresses or strides"
__global__ void tile(double *out, int width) {
  asm volatile("wmma.store.d.sync.aligned.row.m8n8k4.f64 [%0], {%1, %1}, 8;"
               ::"l"(out + threadIdx.x / width * 64), "d"(1.0));
}
