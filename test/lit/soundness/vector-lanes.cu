// A vector is a value, not memory, but an index beyond its lanes is no safer for that.
// RUN: kcheck %s %no-searches --shape 1 --grid 1 --block 4
// RUN: %exits 3 kcheck %s %no-searches --shape 1 --grid 1 --block 5 | FileCheck %s
// CHECK: beyond the 4 lanes of its vector
typedef float Quad __attribute__((vector_size(16)));
__global__ void set_lane(float *y) {
  Quad quad = {};
  quad[threadIdx.x] = 1;
  y[0] = quad[0];
}
