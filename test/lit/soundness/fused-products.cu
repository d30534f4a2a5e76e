// The compiler may fuse a product into a sum through a negation, which skips a rounding.
// RUN: %exits 3 kcheck %s --shape 1 --grid 1 --block 4 | FileCheck %s
// CHECK: write to 'x'

__global__ void residue(int *x) {
  const float side = 1 + (threadIdx.x + 1) * 0x1p-12f, rounded = 1 + 0x1p-11f;
  if (threadIdx.x == 0)
    x[rounded + -(side * side) != 0] = 1;
}
