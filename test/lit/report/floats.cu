// A witness holds floats as bits, and says what numbers they are.
// DEFINE: %{check} = kcheck %s --grid 1 --block 1 --shape x=1 --shape y=1 --kernel

// RUN: %exits 1 %{check} element | FileCheck %s --check-prefix=ELEMENT
// ELEMENT: x[0] = 3223322624
// ELEMENT: hint: as a float, 3223322624 is -2.5{{$}}
__global__ void element(const float *x, int *y) { y[x[0] == -2.5f] = 0; }

// RUN: %exits 1 %{check} scalar | FileCheck %s --check-prefix=SCALAR
// SCALAR: hint: as a float, 4591870180066957722 is 0.1; the launch leaves 'scale' open
__global__ void scalar(const int *x, int *y, double scale) { y[scale == 0.1] = 0; }
