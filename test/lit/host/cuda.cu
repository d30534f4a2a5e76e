// REQUIRES: cuda-toolkit
// RUN: %marked %s
#include "Inputs/views.h"

__global__ void fill(float *out) { out[threadIdx.x] = 0; }

void start(float *out, int64_t n) {
  Dims dims = {n, 32}; // BAD
  fill<<<dims[0], dims[1]>>>(out);
}
