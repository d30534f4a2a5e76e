// Recursion on constants is followed to its end; any other is unknown.
// DEFINE: %{launch} = kcheck %s --grid 1 --block 4
// RUN: %exits 0 %{launch} --kernel constant --shape 9
// RUN: %exits 1 %{launch} --kernel constant --shape 8 | FileCheck %s --check-prefix=PAST
// PAST: index 8
// RUN: %exits 3 %{launch} --kernel varying --shape 9 | FileCheck %s --check-prefix=OPEN
// RUN: %exits 3 %{launch} --kernel endless --shape 9 | FileCheck %s --check-prefix=OPEN
// OPEN: is not modelled

__device__ constexpr unsigned bits(unsigned n) { return n <= 1 ? 0 : 1 + bits(n / 2); }
__device__ unsigned forever(unsigned n) { return forever(n + 1); }

__global__ void constant(int *x) { x[threadIdx.x + bits(32)] = 0; }
__global__ void varying(int *x) { x[bits(threadIdx.x)] = 0; }
__global__ void endless(int *x) { forever(0); }
