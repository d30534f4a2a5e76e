// A left shift is marked exactly when its type is signed.
// RUN: kcheck-prepare %s | FileCheck %s

#define PACK(a, b) (((a) << 2) + ((b) << 3))
template <class T> __device__ T scaled(T value) { return value <<= 5; }
struct Row {
  int start;
  __device__ Row(int index) : start(index << 9) {}
};

__global__ void k(int *x, int s, unsigned u, long amount) {
  // CHECK: shl i32 %1, 2{{.*}} !kcheck.signed
  // CHECK: shl i32 %2, 3
  // CHECK-NOT: kcheck.signed
  // CHECK-SAME: {{$}}
  x[PACK(s, u)] = 0;
  // CHECK: shl i32 %1, 5{{.*}} !kcheck.signed
  x[scaled(s)] = 0;
  // CHECK: shl i32 %2, 5
  // CHECK-NOT: kcheck.signed
  // CHECK-SAME: {{$}}
  x[scaled(u)] = 0;
  // CHECK: shl i32 %1, %{{.*}} !kcheck.signed
  x[s << amount] = 0;
  // CHECK: shl i32 %1, 9{{.*}} !kcheck.signed
  x[Row(s).start] = 0;
  // CHECK: shl i32 %1, 7{{.*}} !kcheck.signed
  const auto wide = [](auto value) { return value << 7; };
  x[wide(s)] = 0;
  // CHECK: "n"(i32 16)
  asm volatile("nanosleep.u32 %0;" ::"n"(1 << 4));
}
