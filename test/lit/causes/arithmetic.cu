// RUN: %exits 1 kcheck %s --kernel roll --shape 64 --grid 1 --block 64 | FileCheck %s --check-prefix=ROLL
// ROLL: arithmetic.cu:[[@LINE+2]]:{{[0-9]+}}: {{.*}}-3 % 64 gives -3, not 61, {{.*}}with floor division this is in range
// ROLL-NOT: 64-bit
__global__ void roll(float *y) { y[((int)threadIdx.x - 3) % 64] = 0; }

// A repair that does not prove the kernel is no cause.
// RUN: %exits 1 kcheck %s --kernel roll --shape 60 --grid 1 --block 64 | FileCheck %s --check-prefix=NONE
// NONE-NOT: floor division

// RUN: %exits 1 kcheck %s --kernel batch --dim N=1..5000 --shape N,1000000 --grid N --block 32 --max-safe N --format json | FileCheck %s --check-prefix=BATCH
// BATCH-DAG: "kind": "overflow"
// BATCH-DAG: in range with 64-bit arithmetic; safe up to N = 2148, fails from 2149
// BATCH-DAG: "N": 2148
__global__ void batch(char *y) { y[(int)blockIdx.x * 1000000 + (int)threadIdx.x] = 0; }

// RUN: %exits 1 kcheck %s --kernel unsigned_batch --shape 5000,1000000 --grid 5000 --block 32 | FileCheck %s --check-prefix=NARROWED
// NARROWED: in range with 64-bit arithmetic
__global__ void unsigned_batch(char *y) {
  int at = blockIdx.x * 1000000ull;
  y[at] = 0;
}

// The sum is unsigned, so nothing overflows; the counter still turns negative.
// RUN: %exits 1 kcheck %s --kernel stride --shape 2000000000 --arg n=2000000000 --grid 1000000 --block 1024 | FileCheck %s --check-prefix=STRIDE
// STRIDE: 32-bit arithmetic wraps round at {{[0-9]+}}; in range with 64-bit arithmetic
__global__ void stride(char *y, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) y[i] = 0;
}

// RUN: %exits 1 kcheck %s --kernel pairs --dim n=0..8 --shape 8 --grid 1 --block 1 | FileCheck %s --check-prefix=UNDER
__global__ void pairs(float *y, unsigned n) {
  // UNDER: arithmetic.cu:[[@LINE+1]]:{{.*}}-1 wraps round to 4294967295 as an unsigned 32-bit integer
  for (unsigned i = 0; i < n - 1; ++i) y[i] = 0;
}

// RUN: %exits 1 kcheck %s --kernel narrowed --shape 40000 --arg n=39999 --grid 1 --block 1 | FileCheck %s --check-prefix=SHORT
// SHORT: 39999 wraps round to -25537 as a signed 16-bit integer
__global__ void narrowed(float *y, int n) { y[(short)n] = 0; }
