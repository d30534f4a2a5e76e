// A GPU's arithmetic in single precision has one NaN, 0x7fffffff, where a CPU passes an operand's on.
// DEFINE: %{check} = kcheck %s --shape 256 --grid 1 --block 1 --kernel

// RUN: %exits 1 %{check} low_byte --arg v=nan | grep "at index 256"
// RUN: %{check} low_byte --arg v=1
__global__ void low_byte(int *y, float v) { y[(__float_as_uint(v + 2) & 255) + 1] = 0; }

// RUN: %exits 1 %{check} through_memory --arg v=inf | grep "at index 511"
__global__ void through_memory(int *y, float v) {
  __shared__ float cell;
  cell = v - v;
  __syncthreads();
  y[*(volatile unsigned *)&cell & 511] = 0;
}

// RUN: %{check} exponent_of_square
__global__ void exponent_of_square(int *y, float v) { y[__float_as_uint(v * v) >> 23] = 0; }
// RUN: %{check} exponent_of_magnitude
__global__ void exponent_of_magnitude(int *y, float v) { y[__float_as_uint(fabsf(v)) >> 23] = 0; }

// What a negation or a conversion makes of NaN is left open.
// RUN: %exits 3 %{check} negated --arg v=nan | grep "a float operation on NaN"
// RUN: %{check} negated --arg v=1
__global__ void negated(int *y, float v) { y[__float_as_uint(-v) & 511] = 0; }

// So is the sign of the lesser of two zeros, if the compiler folds it.
// RUN: %exits 3 %{check} lesser_zero | grep "write to 'y'"
__global__ void lesser_zero(int *y) { y[__float_as_int(fminf(0.f, -0.f))] = 0; }

// PTX's conversions between float and half have the one NaN too.
// RUN: %exits 1 %{check} narrowed --arg v=nan | grep "at index 511"
// RUN: %{check} narrowed --arg v=1
__global__ void narrowed(int *y, float v) {
  unsigned short half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(v));
  y[half & 511] = 0;
}
// RUN: %exits 1 %{check} widened --arg half=0x7e00 | grep "at index 511"
__global__ void widened(int *y, unsigned short half) {
  float v;
  asm("cvt.f32.f16 %0, %1;" : "=f"(v) : "h"(half));
  y[__float_as_uint(v) & 511] = 0;
}
