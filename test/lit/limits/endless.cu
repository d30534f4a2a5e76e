// A fault in a loop that never ends is reported, though no replay gets past the loop.
// RUN: %exits 1 kcheck %s --shape 1 --dim n=1..9 --grid 1 --block 4 --timeout 600 | FileCheck %s
// CHECK: :[[#@LINE+3]]:{{.*}} error: write to 'x'
__global__ void k(int *x, int n) {
  for (unsigned char i = 4; i >= 0; --i)
    x[threadIdx.x] = i;
  x[n] = x[2 * n] + x[-n];
}
