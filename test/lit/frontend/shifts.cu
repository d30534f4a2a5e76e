// A left shift carries nsw exactly when its type is signed.
// RUN: kcheck-prepare %s | FileCheck %s

#define PACK(a, b) (((a) << 2) + ((b) << 3))
template <class T> __device__ T scaled(T value) { return value <<= 5; }
struct Row {
  int start;
  __device__ Row(int index) : start(index << 9) {}
};

__global__ void k(int *x, int s, unsigned u, long amount) {
  // CHECK: shl nsw i32 %1, 2
  // CHECK: shl i32 %2, 3
  x[PACK(s, u)] = 0;
  // CHECK: shl nsw i32 %1, 5
  x[scaled(s)] = 0;
  // CHECK: shl i32 %2, 5
  x[scaled(u)] = 0;
  // CHECK: shl nsw i32 %1, %
  x[s << amount] = 0;
  // CHECK: shl nsw i32 %1, 9
  x[Row(s).start] = 0;
  // CHECK: shl nsw i32 %1, 7
  const auto wide = [](auto value) { return value << 7; };
  x[wide(s)] = 0;
  // CHECK: "n"(i32 16)
  asm volatile("nanosleep.u32 %0;" ::"n"(1 << 4));
}
