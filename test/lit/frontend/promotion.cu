// What is provably in range leaves memory.
// RUN: kcheck-prepare %s aggregates closure strided chosen | FileCheck %s --implicit-check-not=alloca
// RUN: kcheck-prepare %s one_variable_index | FileCheck %s --check-prefix=SHADOW

// CHECK: ; kernel aggregates
// CHECK: load <4 x i32>, {{.*}} align 16
__global__ void aggregates(int *x, const int4 *ids) {
  union {
    int4 whole;
    int part[4];
  } loaded;
  loaded.whole = ids[threadIdx.x];
  int bias[2] = {3, 4};
  x[loaded.part[2] + bias[1]] = 0;
}

// CHECK: ; kernel closure
// CHECK: [[TID:%[0-9]+]] = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
// CHECK: add i32 %1, [[TID]]
__global__ void closure(int *x, int n) {
  int at = n;
  auto advance = [&] { at += threadIdx.x; };
  auto twice = [&](auto step) { step(), step(); };
  twice(advance);
  x[at] = 0;
}

struct View {
  float *data;
  int sizes[3], strides[3];
};

// CHECK: ; kernel strided
// CHECK-COUNT-3: srem
// CHECK-NOT: label
__global__ void strided(View view, int i) {
  int offset = 0;
  for (int d = 2; d >= 0; --d) {
    offset += i % view.sizes[d] * view.strides[d];
    i /= view.sizes[d];
  }
  view.data[offset] = 0;
}

// CHECK: ; kernel chosen
// CHECK: [[LESS:%[0-9]+]] = icmp slt i32 %1, %2
// CHECK: select i1 [[LESS]], i32 %1, i32 %2
__device__ const int &smaller(const int &a, const int &b) { return a < b ? a : b; }
__global__ void chosen(int *x, int a, int b) { x[smaller(a, b)] = 0; }

// The access with the variable index stays to be checked, and the pointer is still the parameter.
// SHADOW: alloca %struct.View
// SHADOW: [[DATA:%[0-9]+]] = load ptr, ptr %0, {{.*}}kcheck.parameter
// SHADOW: load i32, {{.*}}promotion.cu:[[@LINE+3]]:60
// SHADOW-COUNT-3: select
// SHADOW: getelementptr inbounds float, ptr [[DATA]]
__global__ void one_variable_index(View v, int d) { v.data[v.sizes[d]] = 0; }
