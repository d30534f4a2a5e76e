// nvcc's options change what floats compute, and so where an index goes.
// DEFINE: %{check} = kcheck %s --shape 1 --grid 1 --block 1 --kernel
// CHECK: write to 'y' at index 1, past the end

// RUN: %{check} compare --arg v=1e-40
// RUN: %{check} compare --arg v=1e-30 -- -ftz=true
// RUN: %{check} compare --arg v=1e-40 -- --use_fast_math --ftz false
// RUN: %exits 1 %{check} compare --arg v=1e-40 -- -ftz=true | FileCheck %s
// RUN: %exits 1 %{check} compare --arg v=1e-40 -- --use_fast_math | FileCheck %s
__global__ void compare(int *y, float v) { y[v > 0.f ? 0 : 1] = 1; }

// RUN: %{check} result --arg v=1e-20
// RUN: %exits 1 %{check} result --arg v=1e-20 -- -ftz=true | FileCheck %s
__global__ void result(int *y, float v) { y[__float_as_uint(v * v) == 0] = 1; }

// RUN: %{check} library --arg v=1e-40
// RUN: %exits 1 %{check} library --arg v=1e-40 -- -ftz=true | FileCheck %s
__global__ void library(int *y, float v) { y[1 - (int)ceilf(v)] = 1; }

// RUN: %{check} widened --arg v=1e-40
// RUN: %exits 1 %{check} widened --arg v=1e-40 -- -ftz=true | FileCheck %s
__global__ void widened(int *y, float v) { y[v > 1e-50 ? 0 : 1] = 1; }

// Doubles, moves and what the compiler's front end folds do not flush.
// RUN: %{check} untouched --arg v=1e-40 --arg d=1e-310 -- -ftz=true
__global__ void untouched(int *y, float v, double d) {
  y[d > 0 && __float_as_uint(v) != 0 && 1e-40f > 0.f ? 0 : 1] = 1;
  y[__float_as_uint(__fmaf_ieee_rn(v, 2.f, v)) == 0] = 1;
}

// The optimiser may drop an operation, or fold it without flushing.
// RUN: %exits 3 %{check} dropped --arg v=1e-40 -- -ftz=true | FileCheck %s --check-prefix=EITHER
// RUN: %exits 3 %{check} folded -- -ftz=true | FileCheck %s --check-prefix=EITHER
// EITHER: a float operation that the compiler may simplify
__global__ void dropped(int *y, float v) { y[__float_as_uint(v * 1.f) != 0] = 1; }
__global__ void folded(int *y) {
  float tiny = 1e-40f;
  y[(int)ceilf(tiny)] = 1;
}

// RUN: %{check} quotient --arg a=21 --arg b=7 -- -ftz=true -prec-sqrt=false
// RUN: %exits 3 %{check} quotient --arg a=21 --arg b=7 -- -prec-div=false | FileCheck %s --check-prefix=ROUGH
// RUN: %exits 3 %{check} quotient --arg a=21 --arg b=7 -- -use_fast_math | FileCheck %s --check-prefix=ROUGH
// RUN: %{check} quotient --arg a=22 --arg b=7 -- -use_fast_math
// ROUGH: the error of an approximate float operation
__global__ void quotient(int *y, float a, float b) { y[(int)(a / b) - 3] = 1; }

// Only the fast division gives 0 for the largest divisors.
// RUN: %{check} quotient --arg a=3.3e38 --arg b=1e38 -- -prec-div=false
// RUN: %exits 1 %{check} quotient --arg a=3.3e38 --arg b=1e38 -- -use_fast_math

// RUN: %{check} root --arg v=9 -- -prec-div=false
// RUN: %exits 3 %{check} root --arg v=9 -- -prec-sqrt=false | FileCheck %s --check-prefix=ROUGH
__global__ void root(int *y, float v) { y[(int)sqrtf(v) - 3] = 1; }

// RUN: %{check} precise --arg a=21 --arg b=7 -- --use_fast_math
__global__ void precise(int *y, float a, float b) {
  y[(int)__fdiv_rn(a, b) - (int)__fsqrt_rn(b + 2)] = 1;
  y[(int)((double)a / b) - 3] = 1;
}
