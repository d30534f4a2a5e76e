// Overflows that Clang computes at compile time are faults all the same.
// DEFINE: %{check} = kcheck %s --shape 32 --grid 1 --block 32 --kernel
// CHECK: [index-overflow]
constexpr int side = 65536;

// RUN: %exits 1 %{check} in_array | FileCheck %s
__global__ void in_array(char *y) {
  const int strides[3] = {side * side, side, 1};
  y[strides[0]] = 0;
}

struct Area {
  int value;
  constexpr __device__ Area(int edge) : value(edge * edge) {}
};
// RUN: %exits 1 %{check} in_constructor | FileCheck %s
__global__ void in_constructor(char *y) {
  const Area area(side);
  y[area.value] = 0;
}

struct Plane {
  int size = side * side;
  static inline const int shared = side * side;
};
// RUN: %exits 1 %{check} in_default | FileCheck %s
__global__ void in_default(char *y) {
  Plane plane;
  y[plane.size] = 0;
}
// RUN: %exits 1 %{check} in_static_member | FileCheck %s
__global__ void in_static_member(char *y) {
  Plane plane;
  y[plane.shared] = 0;
}

// RUN: %exits 1 %{check} in_shift | FileCheck %s
__global__ void in_shift(char *y) {
  const int count = side << 16;
  if (count == 0) y[0] = 0;
}

__device__ const int table[2] = {side * side, 1};
// RUN: %exits 3 %{check} in_table | FileCheck %s --check-prefix=TABLE
// TABLE: a constant whose computation overflows
__global__ void in_table(char *y) { y[table[0]] = 0; }

// Masks that decide no access are no fault, also where a constant is needed.
// RUN: %{check} masks
__global__ void masks(int *y) {
  constexpr int top = 0xff << 24;
  const int bytes[2] = {top, 0xff << 16};
  switch (y[0]) {
  case top: y[1] = bytes[threadIdx.x % 2] & y[2];
  }
}

// The host may overwrite a mutable member of a const variable.
struct Cursor {
  mutable int at;
};
__device__ const Cursor cursor{0};
// RUN: %exits 1 %{check} through_mutable --variable cursor=any
__global__ void through_mutable(char *y) { y[cursor.at] = 0; }

// RUN: %exits 1 %{check} in_long_list | FileCheck %s
__global__ void in_long_list(char *y) {
  const int strides[8] = {side * side, side, 1, 1, 1, 1, 1, 1};
  const int first = strides[0];
  y[first] = 0;
}

// RUN: %exits 1 %{check} in_float | FileCheck %s
__global__ void in_float(char *y) {
  const float scale = side * side;
  y[int(scale * threadIdx.x)] = 0;
}

// RUN: %exits 1 %{check} in_operand | FileCheck %s
__global__ void in_operand(char *y) {
  if (threadIdx.x < 4 && (side << 16) > 0) y[0] = 0;
}

// RUN: %exits 3 %{check} in_choice | grep "a constant whose computation overflows"
__global__ void in_choice(char *y) {
  const int area = side * side, one = 1;
  y[threadIdx.x < 4 ? area : one] = 0;
}

// The object of a static member is still evaluated.
struct Masks {
  static const int top = 3 << 30;
};
__device__ Masks overrun(int *y) {
  y[32] = 0;
  return {};
}
// RUN: %exits 1 %{check} beside_mask | grep -F '[out-of-bounds]'
__global__ void beside_mask(int *y) { y[0] = overrun(y).top; }
