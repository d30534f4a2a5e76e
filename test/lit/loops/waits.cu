// A replay passes over a thread that only waits, and still gets to what happens after the wait.
// RUN: %exits 1 kcheck %s --grid 1 --block 64 --shape x=63 --shape turn=1 --values turn=0..0 | FileCheck %s
// CHECK: write to 'x' at index 63
__global__ void in_turn(float *x, int *turn) {
  while (atomicAdd(turn, 0) != threadIdx.x / 32) {}
  x[threadIdx.x] = 0;
  if (threadIdx.x == 31) atomicExch(turn, 1);
}
