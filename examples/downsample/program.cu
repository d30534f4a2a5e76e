// Launches the faulty kernel. It overruns by so little that CUDA reports no error.
#include "faulty.cu"

#include <cstdio>

int main() {
  constexpr int rows = 4, width = 255;
  float *in, *out;
  cudaMalloc(&in, rows * width * sizeof(float));
  cudaMalloc(&out, rows * 128 * sizeof(float));
  cudaMemset(in, 0, rows * width * sizeof(float));
  downsample<<<dim3(1, rows), 128>>>(out, in, rows, width);
  cudaDeviceSynchronize();
  std::puts(cudaGetErrorString(cudaGetLastError()));
}
