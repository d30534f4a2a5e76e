// A guard or a larger buffer would hide each of these, so neither is offered.

// RUN: %exits 1 kcheck %s --kernel pitched --shape y=90,70 --shape x=90,70 --grid 90 --block 96 | FileCheck %s --check-prefix=STATED --implicit-check-not=cause:
// RUN: %exits 1 kcheck %s --kernel pitched --shape y=6300 --shape x=6300 --grid 90 --block 96 | FileCheck %s --check-prefix=FLAT --implicit-check-not=cause:
__global__ void pitched(float *y, const float *x) {
  // STATED: indices.cu:[[@LINE+2]]:{{.*}}cause: this stride is 72, but 'x' has a stride of 70 along axis 0; in range with 70
  // FLAT: indices.cu:[[@LINE+1]]:{{.*}}cause: this stride is 72, but that skips elements of 'x', which 70 divides exactly
  if (threadIdx.x < 70) y[blockIdx.x * 70 + threadIdx.x] = x[blockIdx.x * 72 + threadIdx.x];
}

// RUN: %exits 1 kcheck %s --kernel leading --shape 9,20 --arg ld=24 --grid 9 --block 20 | FileCheck %s --check-prefix=PASSED --implicit-check-not=cause:
// PASSED: cause: this stride is 'ld' = 24, but 'y' has a stride of 20 along axis 0
// RUN: %exits 1 kcheck %s --kernel leading --shape 9,20 --stride 32,1 --arg ld=20 --grid 9 --block 20 | FileCheck %s --check-prefix=PADDED
// PADDED: [outside-view]
// PADDED: cause: this stride is 'ld' = 20, but 'y' has a stride of 32 along axis 0
__global__ void leading(float *y, int ld) { y[blockIdx.x * ld + threadIdx.x] = 0; }

// RUN: %exits 1 kcheck %s --kernel nested --dim B=1..64 --dim H=1..64 --dim W=1..64 --shape B,H,W --arg h=H --arg w=W --grid H,B --block W | FileCheck %s --check-prefix=NESTED --implicit-check-not=cause:
// NESTED: cause: this stride is 'h' = H, but {{.*}}; in range with W
__global__ void nested(float *y, int h, int w) {
  y[(blockIdx.y * h + blockIdx.x) * h + threadIdx.x] = 0;
}

// Half the stride would fit as well, but the blocks leave no gap.
// RUN: %exits 1 kcheck %s --kernel blocks --shape 8,64 --grid 7 --block 128 | FileCheck %s --check-prefix=DENSE --implicit-check-not='this stride'
// DENSE: cause: the grid is too large; in range with gridDim.x = 4
__global__ void blocks(float *y) { y[blockIdx.x * 128 + threadIdx.x] = 0; }

// RUN: %exits 1 kcheck %s --kernel swizzled --shape 4,24 --grid 1 --block 24,4 | FileCheck %s --check-prefix=SWIZZLE --implicit-check-not=cause:
__global__ void swizzled(float *y) {
  // SWIZZLE: indices.cu:[[@LINE+1]]:{{.*}}cause: this XOR turns {{[0-9]+}} into {{[0-9]+}}{{.*}}in range without it
  y[threadIdx.y * 24 + (threadIdx.x ^ (threadIdx.y * 4))] = 0;
}

// RUN: %exits 1 kcheck %s --kernel from_one --shape 64 --grid 1 --block 64 | FileCheck %s --check-prefix=OFFSET
// OFFSET: cause: this offset of 1 also skips the first element of 'y'; in range, from end to end, with 0
__global__ void from_one(float *y) { y[threadIdx.x + 1] = 0; }

// RUN: %exits 1 kcheck %s --kernel clamped --shape y=64 --shape x=50 --arg n=50 --grid 1 --block 64 | FileCheck %s --check-prefix=LIMIT
// LIMIT: cause: this limit of 'n' = 50 is too high for 'x'; in range with 49
__global__ void clamped(float *y, const float *x, int n) {
  y[threadIdx.x] = x[min((int)threadIdx.x, n)];
}
