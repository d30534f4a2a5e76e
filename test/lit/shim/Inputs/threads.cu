__global__ void racy(float *out, int sync) {
  __shared__ float tile[64];
  tile[threadIdx.x] = threadIdx.x;
  if (sync)
    __syncthreads();
  out[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];
}

// Each block waits for the one before it.
__global__ void chained(volatile int *done) {
  while (blockIdx.x > 0 && done[blockIdx.x - 1] == 0) {
  }
  done[blockIdx.x] = 1;
}

__global__ void handed(float *x, int shift) {
  __shared__ float *rows[64];
  rows[threadIdx.x] = x + threadIdx.x + shift;
  __syncthreads();
  *rows[63 - threadIdx.x] = 0;
}
