// RUN: kcheck %s --kernel first --shape y=4,8 --stride y=1,4 --shape x=4,8 --stride x=0,1 --grid 1 --block 1
// RUN: %exits 1 kcheck %s --kernel first --shape y=4,8 --stride y=7,1 --shape x=1 --grid 1 --block 1 | FileCheck %s --check-prefix=OVERLAP
// OVERLAP: 'y' with shape [4, 8] and strides [7, 1] overlaps itself
// Interleaved, but no two elements meet.
// RUN: kcheck %s --kernel first --shape y=2,3 --stride y=3,2 --shape x=1 --grid 1 --block 1
// RUN: %exits 1 kcheck %s --kernel first --dim N=0..9 --shape y=1 --shape x=N-1,2 --grid 1 --block 1 | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: 'x' has a negative size: [-1, 2]
// RUN: %exits 1 kcheck %s --kernel first --shape y=1 --shape x=140727000000000 --grid 1 --block 1 | FileCheck %s --check-prefix=ABSURD
// ABSURD: which no device can provide
__global__ void first(float *y, const float *x) { y[0] = x[0]; }

// A tensor may overlap itself for the sizes at which it is not written.
// DEFINE: %{repeated} = kcheck %s --kernel repeated --dim m=1..3 --shape m --stride 0 --grid 1 --block 1
// RUN: %{repeated} --arg limit=1
// RUN: %exits 1 %{repeated} --arg limit=2
__global__ void repeated(float *y, int m, int limit) {
  if (m <= limit) y[0] = 1;
}

// RUN: %exits 3 kcheck %s --kernel disguised --shape x=8 --shape y=4 --stride y=0 --alias y=x --grid 1 --block 1 --checks -outside-view | grep 'overlaps itself'
__global__ void disguised(const float *x, float *y) { *(float *)((unsigned long long)y + 4) = 0; }

// Atomic sums into a broadcast view lose nothing.
// RUN: kcheck %s --kernel summed --shape y=4,8 --stride y=0,1 --grid 4 --block 8
__global__ void summed(float *y) { atomicAdd(y + threadIdx.x, 1.f); }
