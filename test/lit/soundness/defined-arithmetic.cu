// What C++ defines raises no alarm, and what it leaves undefined does.
// DEFINE: %{check} = kcheck %s %no-searches --shape 64 --shape 64 --grid 1 --block 64 --kernel
// SHIFT: signed 32-bit shift overflows

// RUN: %{check} sign_bit
__global__ void sign_bit(int *y, const unsigned char *bytes) {
  constexpr int top = 0xff << 24;
  const int word = bytes[1] << 24 | bytes[0];
  if (word & top & 1 << threadIdx.x % 32)
    y[threadIdx.x] = 0;
}

// RUN: %{check} sign_extension
__global__ void sign_extension(int *y, const int *packed) { y[(packed[0] << 27 >> 27) + 16] = 0; }

// RUN: %exits 1 %{check} lost_bits --arg n=4096 | FileCheck %s --check-prefix=SHIFT
// RUN: %exits 1 %{check} lost_bits --arg n=-4096 | FileCheck %s --check-prefix=SHIFT
// RUN: %{check} lost_bits --arg n=4096 -- -std=c++20
// An index that a defined shift sends astray is out of bounds all the same.
// RUN: %exits 1 %{check} lost_bits --arg n=2048 | FileCheck %s --check-prefix=ASTRAY
// RUN: %exits 1 %{check} lost_bits --arg n=2048 -- -std=c++20 | FileCheck %s --check-prefix=ASTRAY
// ASTRAY: at index -2147483648, before its start
__global__ void lost_bits(int *y, const int *x, int n) { y[n << 20] = 0; }

// RUN: %exits 1 %{check} magnitude | grep "signed 32-bit absolute value overflows at 2147483648"
// RUN: %{check} magnitude --values x=-2147483647..2147483647
__global__ void magnitude(int *y, const int *x) { y[abs(x[0]) & 63] = 0; }
// RUN: %exits 1 %{check} long_magnitude | grep "signed 64-bit absolute value overflows"
__global__ void long_magnitude(int *y, const long *x) { y[llabs(x[0]) & 63] = 0; }
// RUN: %{check} magnitude_of_data
__global__ void magnitude_of_data(int *y, const int *x) { y[0] = abs(x[0]); }

// RUN: %{check} unaligned_copies
__global__ void unaligned_copies(char *y, const char *x) {
  __builtin_memcpy((int *)(y + 1), (const long *)(x + 3), 8);
  __builtin_memset((int *)(y + 1), 0, 8);
}
struct Pair {
  int a, b;
};
// RUN: %exits 1 %{check} unaligned_assignment | grep misaligned
__global__ void unaligned_assignment(char *y, const char *x) {
  *(Pair *)(y + 1) = *(const Pair *)x;
}

// Data that shares a word with an index is still data.
// RUN: %{check} index_below_data
__global__ void index_below_data(int *y, const int *x) {
  __shared__ int keys[64];
  keys[threadIdx.x] = (x[threadIdx.x] + 7) * 64 + threadIdx.x;
  __syncthreads();
  y[keys[0] & 63] = keys[1] >> 6;
}
// RUN: %{check} index_between_data
__global__ void index_between_data(int *y, const int *x) {
  const unsigned word = x[0] * 5 << 22 | threadIdx.x << 16 | (x[1] - 1 & 0xffff);
  y[word >> 16 & 63] = word;
}
// RUN: %exits 1 %{check} index_overlaps_data | grep "multiplication overflows"
__global__ void index_overlaps_data(int *y, const int *x) {
  const unsigned word = unsigned(x[0] * 5) << 5 | threadIdx.x;
  y[word & 63] = word;
}
// RUN: %exits 1 %{check} read_as_bytes | grep "multiplication overflows"
__global__ void read_as_bytes(int *y, const int *x) {
  __shared__ unsigned keys[64];
  keys[threadIdx.x] = unsigned(x[0] * 5) << 8 | threadIdx.x;
  __syncthreads();
  y[((unsigned char *)keys)[1] & 63] = 0;
}

// A term that vanishes only by wrapping is part of the index.
// RUN: %exits 1 %{check} wraps_to_zero | grep "multiplication overflows"
__global__ void wraps_to_zero(int *y, const long *x) {
  y[min((unsigned)(x[0] * (1L << 61) % 2 + threadIdx.x), 63u)] = 0;
}
// RUN: %exits 1 %{check} wraps_out_of_reach | grep "multiplication overflows"
__global__ void wraps_out_of_reach(int *y, const long *x) {
  y[min((unsigned)(x[0] * (1L << 61) + threadIdx.x), 63u)] = 0;
}
