// Undefined operations on constants reach the checks instead of being folded.
// RUN: kcheck-prepare %s | FileCheck %s

const int side = 65536;
const int area = side * side;

__global__ void k(int *x) {
  // CHECK: sdiv i32 1, 0
  x[1 / 0] = 0;
  // CHECK: add nsw i32 2147483647, 1
  x[2147483647 + 1] = 0;
  // CHECK: shl i32 1, 40, {{.*}} !kcheck.signed
  x[1 << 40] = 0;
  // CHECK: sub nsw i32 0, -2147483648
  x[-(-2147483647 - 1)] = 0;
  // CHECK: [[AREA:%[0-9]+]] = mul nsw i32 65536, 65536
  // CHECK-NEXT: sdiv i32 [[AREA]], 2
  // CHECK: br i1
  const int half = area / 2;
  if (half > 0)
    x[0] = 1;
  // CHECK: getelementptr inbounds i32, ptr %0, i64 7
  x[2 * 3 + 1] = 0;
}
