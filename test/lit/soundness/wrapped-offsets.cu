// An offset wraps at 2^64, also where kcheck follows what an array holds.
// DEFINE: %{check} = kcheck %s --shape 32 --grid 1 --block 32 --kernel

// RUN: %exits 1 %{check} local | FileCheck %s
__global__ void local(int *x) {
  int slots[64] = {};
  slots[(threadIdx.x + 1ull) << 62] = 100;
  x[slots[0]] = 1;
}

// RUN: %exits 1 %{check} constant | FileCheck %s
__device__ const int table[4] = {100, 1, 2, 3};
__global__ void constant(int *x) {
  x[table[((unsigned long long)threadIdx.x << 62) + (threadIdx.x == 0)]] = 1;
}

// CHECK: write to 'x' at index 100

// The hardware stays in range, but the index does not, so neither a proof nor a replay can be had.
// RUN: %exits 3 %{check} comes_back | grep "wraps round at 2^64"
__global__ void comes_back(int *x) {
  int slots[64] = {};
  slots[(threadIdx.x + 1ull) << 62] = 31;
  x[slots[0]] = 1;
}

// An index itself wraps by definition.
// RUN: %{check} backwards --arg back=18446744073709551615
__global__ void backwards(int *x, size_t back) { (x + 1)[threadIdx.x + back] = 1; }
