// A plain program. Its first argument picks what goes wrong.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#define CHECK(CALL)                                                                                \
  if (const cudaError_t status = CALL; status != cudaSuccess) {                                    \
    std::cerr << cudaGetErrorString(status) << std::endl;                                          \
    exit(1);                                                                                       \
  }

__constant__ int taps[3];

__global__ void smooth(const float *in, float *out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x + 1;
  if (i < n - 1)
    out[i] = in[i + taps[0]] + in[i + taps[1]] + in[i + taps[2]];
}

__global__ void count(const int *keys, int *bins) {
  atomicAdd(&bins[keys[blockIdx.x * blockDim.x + threadIdx.x]], 1);
}

__global__ void tile(float *out) {
  extern __shared__ float cells[];
  cells[16000] = out[0];
}

struct Buffer {
  explicit Buffer(size_t count) { CHECK(cudaMalloc(&data, count * sizeof(float))); }
  virtual ~Buffer() { cudaFree(data); }
  float *data;
};

void elsewhere(float *);

int main(int argc, char **argv) {
  const std::string fault = argc > 1 ? argv[1] : "";
  const auto started = std::chrono::steady_clock::now();
  int n = 1 << 24;
  std::vector<float> samples(n);
  for (int i = 0; i < n; ++i)
    samples[i] = rand() / float(RAND_MAX);

  auto a = std::make_unique<Buffer>(n), b = std::make_unique<Buffer>(n);
  CHECK(cudaMemcpy(a->data, samples.data(), (fault == "copy" ? n + 1 : n) * sizeof(float), cudaMemcpyHostToDevice));
  CHECK(cudaMemset(b->data, 0, n * sizeof(float)));
  const int offsets[] = {-1, 0, fault == "taps" ? 2 : 1};
  CHECK(cudaMemcpyToSymbol(taps, offsets, sizeof offsets));

  if (fault == "freed")
    cudaFree(b->data);
  if (fault == "elsewhere")
    elsewhere(a->data);
  while (fault == "forever")
    n ^= 1;
  const std::function<int(int)> blocksFor = [&](int size) { return fault == "empty" ? 0 : (size + 255) / 256; };
  for (int step = 0; step < 200; ++step) {
    smooth<<<blocksFor(n), 256>>>(fault == "host" ? samples.data() : a->data, b->data, n);
    std::swap(a, b);
  }

  std::vector<int> keys(1 << 13);
  std::generate(keys.begin(), keys.end(), [&] { return rand() % (fault == "keys" ? 65 : 64); });
  int *deviceKeys, *bins;
  cudaMalloc(&deviceKeys, keys.size() * sizeof(int));
  cudaMallocManaged(&bins, 64 * sizeof(int));
  std::fill(bins, bins + 64, 0);
  cudaMemcpy(deviceKeys, keys.data(), keys.size() * sizeof(int), cudaMemcpyHostToDevice);
  void *arguments[] = {&deviceKeys, &bins};
  cudaLaunchKernel((void *)count, dim3(keys.size() / 128), dim3(128), arguments, 0, nullptr);

  if (fault != "opt-in")
    cudaFuncSetAttribute(tile, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536);
  tile<<<1, 1, 65536>>>(a->data);

  cudaMemcpy(samples.data(), a->data, n * sizeof(float), cudaMemcpyDeviceToHost);
  for (const float sample : samples)
    if (!(sample >= 0))
      throw std::runtime_error("negative");
  std::cout << (std::chrono::steady_clock::now() - started).count() << " ns\n";
  fclose(fopen("written-by-the-program", "w"));
}

// The repeated launch is checked once for each order of its buffers, and nothing is run.
// RUN: rm -rf %t && mkdir %t && cd %t && kcheck %s | FileCheck %s --check-prefix=FINE
// RUN: test ! -e %t/written-by-the-program
// FINE: proved: main: {{[34]}} launches
// FINE: assumes: the program is run without arguments

// DEFINE: %{run} = kcheck %s --call main --arg
// RUN: %exits 1 %{run} 0=copy | grep "program.cu:52:.*cudaMemcpy touches 67108868 bytes from byte 0 of memory that has 67108864"
// RUN: %exits 1 %{run} 0=taps | grep "error: read of 'in' at index 16777216"
// RUN: %exits 1 %{run} 0=freed | grep "program.cu:58:.*'out' points to memory that is freed here"
// RUN: %exits 1 %{run} 0=host | grep "'in' points to the host's memory"
// RUN: %exits 1 %{run} 0=empty | grep "program.cu:65:.*gridDim.x is 0"
// RUN: %exits 1 %{run} 0=opt-in | grep "65536 bytes of dynamic shared memory, but may have 49152 without"
// RUN: %exits 3 %{run} 0=keys | grep "not known what the program puts in 'keys'"
// RUN: %exits 3 %{run} 0=elsewhere | grep "program.cu:60:.*calls elsewhere(float\*), whose code kcheck does not have"
// RUN: %exits 3 %{run} 0=forever | grep "launches no kernel"
