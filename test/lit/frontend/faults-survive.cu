// Each kernel has a fault that one of LLVM's passes would erase.

// RUN: kcheck-prepare %s past_local | FileCheck %s --check-prefix=LOCAL
// LOCAL: alloca [4 x float]{{.*}} named a
// LOCAL: getelementptr inbounds [4 x float], {{.*}}, i64 4
// LOCAL-NEXT: store float
__global__ void past_local(float v) {
  float a[4];
  int j = 4;
  a[j] = v;
}

// RUN: kcheck-prepare %s misaligned_local | FileCheck %s --check-prefix=ALIGN
// ALIGN: alloca [8 x i8]
// ALIGN: store i32 0, {{.*}} align 4
__global__ void misaligned_local() {
  char bytes[8];
  *(int *)(bytes + 1) = 0;
}

// RUN: kcheck-prepare %s vector_casts | FileCheck %s --check-prefix=CAST --implicit-check-not=alloca
// CAST: load <4 x float>, {{.*}} align 16
// CAST: store <4 x float> {{.*}} align 16
// CAST: load <2 x float>, {{.*}} align 8
__global__ void vector_casts(float *x, int i) {
  __shared__ float tile[64];
  float held[4];
  *(float4 *)held = *(float4 *)&tile[i];
  reinterpret_cast<float4 &>(x[i]) = reinterpret_cast<float4 &>(held);
  float2 pair = reinterpret_cast<float2 *>(tile + i)[0];
}

// RUN: kcheck-prepare %s wrap_test | FileCheck %s --check-prefix=WRAP
// WRAP: [[SUM:%[0-9]+]] = add nsw i32 %1, 1
// WRAP: icmp slt i32 [[SUM]], %1
__device__ bool wraps(int n) { return n + 1 < n; }
__global__ void wrap_test(int *x, int n) {
  if (wraps(n))
    x[-1] = 0;
}

// RUN: kcheck-prepare %s stale | FileCheck %s --check-prefix=STALE
// STALE: phi i32 {{.*}} named round
// STALE: [[ANY:%[0-9]+]] = call i32 @kcheck.arbitrary.i32()
// STALE: phi i32 [ 0, {{.*}} ], [ [[ANY]], {{.*}} named j
__global__ void stale(int *x, int n) {
  for (int round = 0; round < n; ++round) {
    int j;
    if (round == 0)
      j = 0;
    x[j] = 0;
  }
}

// RUN: kcheck-prepare %s dead_loads | FileCheck %s --check-prefix=DEAD
// DEAD: load i32, {{.*}} align 4{{.*}}faults-survive.cu:[[@LINE+3]]:16
// DEAD: load <4 x float>, {{.*}} align 16
__global__ void dead_loads(int *x, float4 *y) {
  int unused = x[100];
  float4 copy = y[100];
}

// RUN: kcheck-prepare %s promises | FileCheck %s --check-prefix=PROMISE
// PROMISE-DAG: the function returns a value before it ends
// PROMISE-DAG: call void @llvm.assume
// PROMISE-DAG: icmp eq i32 %1, 9
// PROMISE-DAG: call void @__assertfail
__device__ int forgetful(int n) {
  if (n > 0)
    return 1;
}
__global__ void promises(int *x, int n) {
  __builtin_assume(n > 3);
  if (n == 9)
    __builtin_unreachable();
  x[forgetful(n)] = 0;
}

// RUN: kcheck-prepare %s tables | FileCheck %s --check-prefix=TABLE
// TABLE-DAG: named tuned{{$}}
// TABLE-DAG: named cursor{{$}}
// TABLE-DAG: named fixed ; true constant
// TABLE-DAG: named tile{{$}}
__constant__ int tuned[2] = {1, 2};
__device__ int cursor = 3;
__device__ const int fixed[2] = {3, 4};
__global__ void tables(int *x, int n) {
  __shared__ int tile[4][32];
  x[tuned[n] + fixed[n] + cursor] = tile[1][n];
}
