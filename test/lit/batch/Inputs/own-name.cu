__global__ void mark(float *out) {
  assert(threadIdx.x == 0);
  out[INDEX] = 1;
}

const char *where() { return __FILE__; }
