// The compiler may fuse a product into a sum, which skips a rounding: 0.9f * 10 rounds to 9, but is
// less than that.
// DEFINE: %{check} = kcheck %s --shape 1 --grid 1 --block 4 --arg a=0.9 --arg b=10 --kernel
// CHECK: write to 'x'
// CHECK: whether the compiler fuses

// RUN: %exits 3 %{check} negated | FileCheck %s
__global__ void negated(int *x, float a, float b) {
  const float side = 1 + (threadIdx.x + 1) * 0x1p-12f, rounded = 1 + 0x1p-11f;
  if (threadIdx.x == 0)
    x[rounded + -(side * side) != 0] = 1;
}

// RUN: %exits 3 %{check} of_arguments | FileCheck %s
// RUN: %exits 3 %{check} of_arguments -- -ftz=true | FileCheck %s
// RUN: %{check} of_arguments -- -fmad=false
__global__ void of_arguments(int *x, float a, float b) { x[a * b - 9 < 0] = 1; }

__device__ float scaled(float a, float b) { return -(a * b); }
// RUN: %exits 3 %{check} through_a_call | FileCheck %s
__global__ void through_a_call(int *x, float a, float b) {
  const float kept[2] = {a, scaled(a, b)};
  x[9 + kept[1] > 0] = 1;
}

// RUN: %exits 3 %{check} through_a_choice | FileCheck %s
__global__ void through_a_choice(int *x, float a, float b) {
  x[(threadIdx.x == 2 ? a * b : 10.f) - 9 < 0] = 1;
}

// A fault is real only if it happens either way.
// RUN: %exits 3 %{check} only_if_rounded | FileCheck %s
// RUN: %exits 3 %{check} only_if_rounded -- -ftz=true | FileCheck %s
// RUN: %exits 1 %{check} only_if_rounded -- -fmad=false | grep "at index 1"
__global__ void only_if_rounded(int *x, float a, float b) { x[9 - a * b == 0] = 1; }
// RUN: %exits 3 %{check} only_if_rounded_in_a_branch | FileCheck %s
__global__ void only_if_rounded_in_a_branch(int *x, float a, float b) {
  x[(b > 0 ? -(a * b) : 1.f) + 9 == 0] = 1;
}
// RUN: %exits 1 %{check} either_way | grep "at index 1"
__global__ void either_way(int *x, float a, float b) { x[(int)(a * b - 7.5f)] = 1; }

// RUN: %{check} rounded
__global__ void rounded(int *x, float a, float b) {
  x[__fmul_rn(a, b) - 9 < 0] = 1;
  x[__fadd_rn(a * b, -9) < 0] = 1;
  x[0.9f * 10 - (b - 1) < 0] = 1;
}

// nvcc does in floats what needs no doubles, and drops a factor of -1.
// RUN: %exits 3 %{check} sum_in_double | FileCheck %s
// RUN: %{check} sum_in_double -- -fmad=false
__global__ void sum_in_double(int *x, float a, float b) { x[float(a * b - 9.0) < 0] = 1; }
// RUN: %exits 3 %{check} product_in_double | FileCheck %s
__global__ void product_in_double(int *x, float a, float b) { x[float(a * 10.0) - 9 < 0] = 1; }
// RUN: %exits 3 %{check} times_minus_one | FileCheck %s
__global__ void times_minus_one(int *x, float a, float b) { x[a * b * -1 + 9 > 0] = 1; }
// RUN: %{check} stays_double
__global__ void stays_double(int *x, float a, float b) { x[floor(a * b - 9.0) < 0] = 1; }

// Of two products either may be the fused one. Only the right one's remainder is positive here.
// RUN: %exits 3 %{check} either_product | FileCheck %s
__global__ void either_product(int *x, float a, float b) { x[!(a * b - a * 10 > 0)] = 1; }
