__global__ void unrolled(float *y, const float *x) {
  int i = (blockIdx.x * blockDim.x + threadIdx.x) * 16;
  float v0 = x[i + 0];
  float v1 = x[i + 1];
  float v2 = x[i + 2];
  float v3 = x[i + 3];
  float v4 = x[i + 4];
  float v5 = x[i + 5];
  float v6 = x[i + 6];
  float v7 = x[i + 7];
  y[i + 0] = v0;
  y[i + 1] = v1;
  y[i + 2] = v2;
  y[i + 3] = v3;
  y[i + 4] = v4;
  y[i + 5] = v5;
  y[i + 6] = v6;
  y[i + 7] = v7;
  // more
}
