#include <assert.h>

// RUN: kcheck %s --shape y=10 --shape labels=32 --values labels=0..9 --grid 1 --block 32 | FileCheck %s --check-prefix=SAFE
// SAFE: 'labels' holds 0..9
// RUN: %exits 1 kcheck %s --shape y=10 --shape labels=32 --values labels=0..10 --grid 1 --block 32 | FileCheck %s
// CHECK: device-side assertion fails: {{.*}}label < 10
// CHECK-NOT: out-of-bounds
// The assertion shields the access.
// RUN: kcheck %s --shape y=10 --shape labels=32 --grid 1 --block 32 --checks -assertion
__global__ void count(float *y, const int *labels) {
  int label = labels[threadIdx.x];
  assert(label >= 0 && label < 10);
  y[label] = 1;
}
