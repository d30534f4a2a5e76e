// Faults that an optimiser, or a careless model, would make disappear. None may be proved.
// DEFINE: %{one} = kcheck %s --grid 1 --block 1

// RUN: %exits 1 %{one} --kernel dead_store --shape 1 | FileCheck %s --check-prefix=DEAD
// DEAD: write to 'window' at index 3, past the end of its 3 elements
__global__ void dead_store(float *y) {
  float window[3] = {};
  int size = 3;
  window[size] = y[0];
  y[0] = window[1];
}

// RUN: %exits 1 %{one} --kernel wrap_test --shape 1 | FileCheck %s --check-prefix=WRAP
// WRAP: signed 32-bit addition overflows at 2147483648
__device__ bool wraps(int n) { return n + 1 < n; }
__global__ void wrap_test(float *y, int n) {
  if (wraps(n)) y[-1] = 0;
}

// RUN: %exits 1 %{one} --kernel uninitialised --shape 1 --arg set=0 | FileCheck %s --check-prefix=UNSET
// UNSET: write to 'y' at index
// RUN: %{one} --kernel uninitialised --shape 1 --arg set=1
__global__ void uninitialised(float *y, int set) {
  int at;
  if (set) at = 0;
  y[at] = 0;
}

// RUN: %exits 1 %{one} --kernel shifted --shape 1 --arg n=4096 | FileCheck %s --check-prefix=SHIFT
// SHIFT: signed 32-bit shift overflows at 4294967296
// RUN: %{one} --kernel shifted_unsigned --shape 1 --arg n=4096
__global__ void shifted(float *y, int n) { y[n << 20] = 0; }
__global__ void shifted_unsigned(float *y, unsigned n) { y[n << 20] = 0; }

// RUN: %exits 1 %{one} --kernel no_return --shape 1 --arg n=5 | grep "returns a value before it ends"
// RUN: %{one} --kernel no_return --shape 1 --arg n=0
__device__ int slot(int n) {
  if (n == 0) return 0;
}
__global__ void no_return(float *y, int n) { y[slot(n)] = 0; }

// RUN: %exits 1 %{one} --kernel by_zero --shape 1 | FileCheck %s --check-prefix=ZERO
// ZERO: [division-by-zero]
__global__ void by_zero(float *y) { y[1 / 0] = 0; }

// A promise to the compiler is not taken on trust.
// RUN: %exits 1 %{one} --kernel promised --shape 4 | grep -F "[broken-promise]"
// RUN: %exits 1 %{one} --kernel promised --shape 256 | grep -F "[broken-promise]"
__global__ void promised(float *y, unsigned char n) {
  __builtin_assume(n < 4);
  y[n] = 0;
}

// RUN: %exits 3 %{one} --kernel unreachable --shape 4 --arg n=9 | grep "marked unreachable"
__global__ void unreachable(float *y, unsigned n) {
  if (n >= 4) __builtin_unreachable();
  y[n] = 0;
}
