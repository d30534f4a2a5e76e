__device__ void put(float *out, int i) { out[i] = 0; }

__global__ void twice(float *out) {
  put(out, threadIdx.x + 1);
  put(out, threadIdx.x + 2);
}

__global__ void fading(float *out) { out[(int)(31 * __expf(-out[0] * out[0]))] = 0; }

__global__ void safe(float *out) { out[threadIdx.x] = 0; }
