// Prints, for each kernel, its name, microseconds of wall time a launch and a sum of its output.

#include "kernels.cu"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

namespace {

constexpr int side = 8192, count = side * side;

void require(cudaError_t result) {
  if (result != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
    std::exit(2);
  }
}

template <class Value> Value *upload(const std::vector<Value> &values) {
  Value *data = nullptr;
  require(cudaMalloc(&data, values.size() * sizeof(Value)));
  require(cudaMemcpy(data, values.data(), values.size() * sizeof(Value), cudaMemcpyHostToDevice));
  return data;
}

/// The median over rounds. Without `waits`, only the time to queue the launches counts.
double microseconds(const std::function<void()> &launch, int rounds, int launches, bool waits) {
  std::vector<double> times;
  launch();
  for (int round = 0; round < rounds; ++round) {
    require(cudaDeviceSynchronize());
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; ++i)
      launch();
    require(waits ? cudaDeviceSynchronize() : cudaSuccess);
    const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
    times.push_back(taken.count() / launches);
    require(cudaGetLastError());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

} // namespace

int main(int argc, char **argv) {
  const int rounds = argc > 1 ? std::atoi(argv[1]) : 5, launches = argc > 2 ? std::atoi(argv[2]) : 10;
  std::vector<float> numbers(count);
  std::vector<int> rows(count / 1024);
  for (unsigned i = 0; i < numbers.size(); ++i)
    numbers[i] = (i * 2654435761U >> 16) / 32768.0F - 1;
  for (unsigned i = 0; i < rows.size(); ++i)
    rows[i] = i * 40503U % rows.size();
  float *x = upload(numbers), *y = upload(numbers), *out = upload(numbers);
  const int *ids = upload(rows);
  // Outputs of other sizes, which each kernel meets first.
  std::vector<float *> others(argc > 3 ? std::atoi(argv[3]) : 0);
  for (size_t i = 0; i < others.size(); ++i)
    require(cudaMalloc(&others[i], (count + 1 + i) * sizeof(float)));

  const auto measure = [&](const char *name, const std::function<void()> &launch) {
    for (float *&other : others) {
      std::swap(out, other);
      launch();
      std::swap(out, other);
    }
    require(cudaMemset(out, 0, count * sizeof(float)));
    const double time = microseconds(launch, rounds, launches, true);
    require(cudaMemcpy(numbers.data(), out, count * sizeof(float), cudaMemcpyDeviceToHost));
    double sum = 0;
    for (size_t i = 0; i < numbers.size(); ++i)
      sum += std::abs(numbers[i]) * (1 + i % 7);
    std::printf("result %s %.3f %.9g\n", name, time, sum);
  };
  const dim3 tile(32, 8);
  measure("axpy", [&] { axpy<<<count / 256, 256>>>(out, x, y, 2, count); });
  measure("relu4", [&] { relu4<<<4096, 256>>>((float4 *)out, (float4 *)x, count / 4); });
  measure("transpose", [&] { transpose<<<dim3(side / 32, side / 32), tile>>>(out, x, side); });
  measure("gather", [&] { gather<<<count / 1024, 256>>>(out, x, ids, 1024); });
  measure("row_sum", [&] { row_sum<<<side, 256>>>(out, x, side); });
  measure("softmax", [&] { softmax<<<side, 256>>>(out, x, side); });
  measure("stencil", [&] { stencil<<<dim3(side / 32, side / 8), tile>>>(out, x, side); });
  measure("matmul", [&] { matmul<<<dim3(64, 64), dim3(32, 32)>>>(out, x, y, 2048); });
  measure("convolve", [&] { convolve<<<dim3(128, 512), tile>>>(out, x, y, 4096, 7); });
  measure("nbody", [&] { nbody<<<256, 256>>>(out, (float4 *)x, 65536); });
  measure("mandelbrot", [&] { mandelbrot<<<dim3(128, 512), tile>>>(out, 4096); });
  measure("black_scholes", [&] { black_scholes<<<count / 1024, 256>>>(out, x, y, count / 4); });

  const auto tiny = [&] { axpy<<<1, 32>>>(out, x, y, 2, 32); };
  std::printf("result launch %.3f 0\n", microseconds(tiny, 40 * rounds, 20 * launches, false));
}
