// RUN: kcheck %s --kernel ring --dim N=1..64 --shape 64 --arg n=N --grid 1 --block 64
// RUN: %exits 1 kcheck %s --kernel ring --dim N=0..64 --shape 64 --arg n=N --grid 1 --block 64 | FileCheck %s
// CHECK: division by zero decides an access [division-by-zero]
// CHECK: N = 0
__global__ void ring(float *y, int n) { y[(int)threadIdx.x % n] = 0; }

// RUN: kcheck %s --kernel mean --shape 64 --arg n=0 --grid 1 --block 64
__global__ void mean(int *y, int n) { y[threadIdx.x] /= n; }
