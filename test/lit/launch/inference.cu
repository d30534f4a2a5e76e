// A kernel that guards itself is proved for every launch.
// RUN: kcheck %s --kernel guarded --shape 1000 | FileCheck %s --check-prefix=EVERY
// EVERY: any legal grid and block
__global__ void guarded(float *y) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < 1000) y[i] = 0;
}

// A guess never passes a gate, but it can show a fault.
// RUN: %exits 3 kcheck %s --kernel fused --shape y=20000 --shape x=20001 | FileCheck %s --check-prefix=FUSED
// RUN: %exits 1 kcheck %s --kernel fused --shape 20000 --shape 20000 | FileCheck %s --check-prefix=FUSED
// FUSED: inferred: --grid 32 --block 128
__global__ void fused(float *y, const float *x) {
  for (int outer = 0; outer < 5; ++outer) {
    int i = outer * 4096 + (int)blockIdx.x * 128 + (int)threadIdx.x;
    if (i < 20000) y[i] = x[i + 1];
  }
}

// RUN: %exits 3 kcheck %s --kernel tiled --shape 96,80 | FileCheck %s --check-prefix=TILED
// TILED: inferred: --grid 5,12 --block 16,8
__global__ void __launch_bounds__(128) tiled(float *y) {
  y[blockIdx.y * 640 + threadIdx.y * 80 + blockIdx.x * 16 + threadIdx.x] = 0;
}

// RUN: %exits 3 kcheck %s --kernel any_block --dim N=1..100000 --shape N --arg n=N | FileCheck %s --check-prefix=ANY
// ANY: inferred: --grid '(N + 255) // 256' --block 256
__global__ void any_block(float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 0;
}

// RUN: %exits 3 kcheck %s --kernel scrambled --shape 100 | FileCheck %s --check-prefix=OPEN
// OPEN: cannot be inferred
__global__ void scrambled(float *y) { y[threadIdx.x ^ blockIdx.x] = 0; }

// The rows that unrolling has turned into constants still bound blockIdx.x.
// RUN: %exits 3 kcheck %s --kernel unrolled --shape 8,256 | FileCheck %s --check-prefix=UNROLLED
// UNROLLED: inferred: --grid 8,4 --block 32
__global__ void unrolled(float *y) {
  int at = blockIdx.y * 512 + blockIdx.x * 32 + threadIdx.x;
  y[at] = y[at + 256] = 0;
}

// RUN: %exits 3 kcheck %s --kernel digits --shape 6,5,32 | FileCheck %s --check-prefix=DIGITS
// DIGITS: inferred: --grid 15,2 --block 32
__global__ void __launch_bounds__(32) digits(float *y) {
  int b = blockIdx.x;
  y[blockIdx.y * 480 + b % 5 * 96 + b / 5 * 32 + threadIdx.x] = 0;
}

// A guessed grid is a legal one, whatever an open scalar holds.
// RUN: %exits 3 kcheck %s --kernel capped --shape 100
// RUN: %exits 1 kcheck %s --kernel capped --shape 99 --block 256 | FileCheck %s --check-prefix=CAPPED
// CAPPED-NOT: launch-config
// CAPPED: the launch leaves 'n' open
__global__ void capped(float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && i < 100) y[i] = 0;
}
