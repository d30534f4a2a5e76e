// RUN: %exits 1 kcheck %s --kernel roll --shape 64 --grid 1 --block 64 | FileCheck %s --check-prefix=ROLL
// ROLL: causes.cu:[[@LINE+2]]:{{[0-9]+}}: {{.*}}-3 % 64 gives -3, not 61, {{.*}}with floor division this is in range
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

// RUN: %exits 1 kcheck %s --kernel dense --dim C=1..256 --shape 4,C --stride 100,1 --arg c=C --grid 4 --block C --checks -shape-mismatch | FileCheck %s --check-prefix=STRIDES
// STRIDES: has strides [100, 1], which the kernel does not follow; in range with strides [C, 1]
__global__ void dense(float *y, int c) { y[blockIdx.x * c + threadIdx.x] = 0; }

// RUN: %exits 1 kcheck %s --kernel inclusive --shape 1000 --arg n=1000 --grid 4 --block 256 | FileCheck %s --check-prefix=INCLUSIVE
__global__ void inclusive(float *y, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  // INCLUSIVE: causes.cu:[[@LINE+1]]:9: {{.*}}comparison of 1000 with 1000 {{.*}}stricter by one
  if (i <= n) y[i] = 0;
}

// RUN: %exits 1 kcheck %s --kernel unguarded --dim N=1..9999 --shape N --grid 'ceildiv(N, 256)' --block 256 | FileCheck %s --check-prefix=TAIL
// TAIL: in range if this access is made only for indices below N
// RUN: %exits 1 kcheck %s --kernel unguarded --shape 1024 --grid 7 --block 256 | FileCheck %s --check-prefix=GRID
// GRID: in range with gridDim.x = 4 instead of 7
// GRID: in range if 'y' has 1792 elements instead of 1024
__global__ void unguarded(float *y) { y[blockIdx.x * 256 + threadIdx.x] = 0; }

// RUN: %exits 1 kcheck %s --kernel scratch --grid 1 --block 96 --shared-mem 96 | FileCheck %s --check-prefix=SHARED
// SHARED: in range with 768 bytes of dynamic shared memory instead of 96
__global__ void scratch() {
  extern __shared__ double cells[];
  cells[threadIdx.x] = 0;
}

// RUN: %exits 1 kcheck %s --kernel lookup --shape y=32 --shape table=1000,8 --shape ids=32 --grid 1 --block 32 | FileCheck %s --check-prefix=IDS
// IDS: safe if 'ids' holds 0..999
// RUN: %exits 1 kcheck %s --kernel lookup --dim V=1..50000 --shape y=32 --shape table=V,8 --shape ids=32 --grid 1 --block 32 | FileCheck %s --check-prefix=SYMBOLIC
// SYMBOLIC: safe if 'ids' holds 0..V - 1
__global__ void lookup(float *y, const float *table, const long long *ids) {
  y[threadIdx.x] = table[ids[threadIdx.x] * 8 + 7];
}

// The sum is unsigned, so nothing overflows; the counter still turns negative.
// RUN: %exits 1 kcheck %s --kernel stride --shape 2000000000 --arg n=2000000000 --grid 1000000 --block 1024 | FileCheck %s --check-prefix=STRIDE
// STRIDE: 32-bit arithmetic wraps round at {{[0-9]+}}; in range with 64-bit arithmetic
__global__ void stride(char *y, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) y[i] = 0;
}

// Skipping the last row would avoid the fault too, but is no repair.
// RUN: %exits 1 kcheck %s --kernel next_cell --shape 4,32 --arg rows=4 --grid 4 --block 32 | FileCheck %s --check-prefix=ROWS
// ROWS-NOT: stricter by one
__global__ void next_cell(float *y, int rows) {
  if ((int)blockIdx.x < rows) y[blockIdx.x * 32 + threadIdx.x + 1] = 0;
}

// RUN: %exits 1 kcheck %s --kernel pairs --dim n=0..8 --shape 8 --grid 1 --block 1 | FileCheck %s --check-prefix=UNDER
__global__ void pairs(float *y, unsigned n) {
  // UNDER: causes.cu:[[@LINE+1]]:{{.*}}-1 wraps round to 4294967295 as an unsigned 32-bit integer
  for (unsigned i = 0; i < n - 1; ++i) y[i] = 0;
}

// RUN: %exits 1 kcheck %s --kernel narrowed --shape 40000 --arg n=39999 --grid 1 --block 1 | FileCheck %s --check-prefix=SHORT
// SHORT: 39999 wraps round to -25537 as a signed 16-bit integer
__global__ void narrowed(float *y, int n) { y[(short)n] = 0; }
