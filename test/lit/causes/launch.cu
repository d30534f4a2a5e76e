// RUN: %exits 1 kcheck %s --kernel dense --dim C=1..256 --shape 4,C --stride 100,1 --arg c=C --grid 4 --block C --checks -shape-mismatch | FileCheck %s --check-prefix=STRIDES
// STRIDES: has strides [100, 1], which the kernel does not follow; in range with strides [C, 1]
__global__ void dense(float *y, int c) { y[blockIdx.x * c + threadIdx.x] = 0; }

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

// The last block of each row is not spare, though only it overruns.
// RUN: %exits 1 kcheck %s --kernel tiles --shape 4095 --grid 4,8 --block 128 | FileCheck %s --check-prefix=NEEDED --implicit-check-not='grid is too'
// NEEDED: in range if 'y' has 4096 elements instead of 4095
__global__ void tiles(float *y) { y[blockIdx.y * 512 + blockIdx.x * 128 + threadIdx.x] = 0; }

// RUN: %exits 1 kcheck %s --kernel counted --shape 250 --arg n=1000 --grid 4 --block 256 | FileCheck %s --check-prefix=BYTES --implicit-check-not='nothing stops'
// BYTES: cause: 'n' is 1000, which is more than 'y' holds; in range with 250
__global__ void counted(float *y, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) y[i] = 0;
}

// RUN: %exits 1 kcheck %s --kernel outer --shape y=30,20 --shape u=30 --shape v=20 --arg rows=20 --arg columns=30 --grid 1 --block 32,32 | FileCheck %s --check-prefix=SWAPPED
// SWAPPED: cause: in range if the launch swaps '{{rows|columns}}' and '{{rows|columns}}'
__global__ void outer(float *y, const float *u, const float *v, int rows, int columns) {
  int r = threadIdx.y, c = threadIdx.x;
  if (r < rows && c < columns) y[r * columns + c] = u[r] * v[c];
}

// RUN: %exits 1 kcheck %s --kernel ring --dim N=0..500 --shape y=N --arg n=N --grid 1 --block 1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: cause: only N = 0 fails; in range from N = 1
__global__ void ring(float *y, int n) { y[7 % n] = 0; }

// RUN: %exits 1 kcheck %s --kernel per_row --shape 70000,32 --grid 1,70000 --block 32 | FileCheck %s --check-prefix=AXIS
// AXIS: cause: only gridDim.x goes beyond 65535; legal and in range with x and y swapped
__global__ void per_row(float *y) { y[blockIdx.y * 32 + threadIdx.x] = 0; }

// RUN: %exits 1 kcheck %s --kernel bounded --shape 4000 --arg n=4000 --grid 8 --block 512 | FileCheck %s --check-prefix=BLOCK
// BLOCK: cause: the block is too large; with blockDim.x = 128 and gridDim.x = 32 the launch is legal
__global__ void __launch_bounds__(128) bounded(float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 0;
}
