// Halves each row by averaging neighbours. An odd width rounds up, and the last pair is incomplete.
__global__ void downsample(float *out, const float *in, int rows, int width) {
  int halfWidth = (width + 1) / 2;
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y;
  if (y < rows && x < halfWidth) {
    float left = in[y * width + 2 * x];
    float right = in[y * width + 2 * x + 1];
    out[y * halfWidth + x] = (left + right) / 2;
  }
}
