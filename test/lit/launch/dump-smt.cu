// RUN: rm -rf %t && kcheck %s --shape 1000000 --grid 1000 --block 1000 --dump-smt %t -v | FileCheck %s --check-prefix=STAGE
// STAGE: proved (z3)
// RUN: cat %t/*.smt2 | FileCheck %s
// CHECK: blockIdx.x
// CHECK: (check-sat)
__global__ void never_both(float *y) {
  int i = blockIdx.x * 1000 + threadIdx.x;
  if (i % 6 == 1 && i % 10 == 4) y[i + 1000000] = 0;
}
