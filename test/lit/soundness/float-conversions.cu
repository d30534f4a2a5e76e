// A float that its integer cannot hold saturates, also where Clang could fold it.
// DEFINE: %{check} = kcheck %s --shape 64 --grid 1 --block 1 --kernel

constexpr float huge = 3e12f;
// RUN: %{check} constants
__global__ void constants(int *y) {
  int most = huge;
  const int least = -huge;
  const unsigned none = -2.f;
  y[most - 2147483647] = y[least + 2147483647 + 1] + y[none];
  y[(int)1e10 > 0 ? 0 : 64] = 0;
}

// RUN: %exits 1 %{check} astray | grep "at index 2147483647"
__global__ void astray(int *y) { y[(int)huge] = 0; }

// nvcc cuts a narrow integer from one of 32 bits, and LLVM may saturate it.
// RUN: %exits 3 %{check} narrow --arg v=300 | grep "a float that its integer type cannot hold"
// RUN: %exits 1 %{check} narrow --arg v=100 | grep "at index 100"
__global__ void narrow(int *y, float v) { y[(unsigned char)v] = 0; }

// nvcc folds a constant that is too large for an unsigned type to an even number here.
// RUN: %exits 3 %{check} folded | grep "a constant that is too large"
__global__ void folded(int *y) { y[(unsigned)1e12f & 1 ? 0 : 64] = 0; }
