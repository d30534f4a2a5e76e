// A proof prints all that only its user can know.
// RUN: kcheck %s --dim N=1..8 --shape y=N,4 --shape at=1 --values at=0..1 --grid N --block 1 | FileCheck %s
// CHECK:      proved:
// CHECK-NEXT: assumes: N in 1..8
// CHECK-NEXT: assumes: 'at' holds 0..1
// CHECK-NEXT: assumes: the host does not overwrite the constant 'columns'
// CHECK-NEXT: assumes: each buffer is as large as the launch says, overlaps only its aliases, and only this kernel writes to it while it runs
// CHECK-NEXT: assumes: each buffer's storage starts on a 256-byte boundary
// CHECK-NEXT: assumes: it is built for x86-64 Linux with the stated flags, and no other macros, include paths or float options
// CHECK-NOT:  assumes
__constant__ const int columns[2] = {1, 3};
__global__ void pick(float *y, const int *at) {
  const int own[2] = {0, 0};
  y[blockIdx.x * 4 + columns[*at] + own[*at]] = 0;
}
