// Halves a batch until it runs, then survives a failed assert and a full device.
//
//   cmake -B build -DCMAKE_PREFIX_PATH=KCHECK_INSTALL && cmake --build build
//   build/recover kernels.cu

#include <cuda_runtime_api.h>
#include <kcheck/runtime.hpp>

#include <cstdio>
#include <cstdlib>
#include <numeric>

using namespace kcheck::runtime;

namespace {

constexpr int64_t channels = 64, pixels = 112 * 112;

bool show(const std::string &step, const Result &result) {
  std::printf("%s: %s\n%s\n", step.c_str(), kcheck_status_name(result.status()), result.text());
  return static_cast<bool>(result);
}

void require(const Result &result) {
  if (!result) {
    std::fprintf(stderr, "%s\n", result.text());
    std::exit(2);
  }
}

/// Whether the batch ran and its last image is right.
bool addBias(const Session &session, const Kernel &kernel, const float *bias, long long batch) {
  const int64_t count = batch * channels * pixels;
  const std::string step = "batch " + std::to_string(batch);
  float *images = nullptr;
  if (const Result result = session.allocate(count * sizeof(float), images); !result)
    return show(step, result);
  cudaMemset(images, 0, count * sizeof(float));
  const Config config{{static_cast<unsigned>(count / 1024)}, {1024}};
  bool isRight =
      show(step, kernel.launch(config, buffer(images, count), buffer(bias, channels), batch));

  std::vector<float> last(channels * pixels);
  cudaMemcpy(last.data(), images + count - last.size(), last.size() * sizeof(float),
             cudaMemcpyDeviceToHost);
  for (size_t i = 0; i < last.size(); ++i)
    isRight &= static_cast<size_t>(last[i]) == i / pixels;
  session.deallocate(images);
  return isRight;
}

} // namespace

int main(int argc, char **argv) {
  const std::string path = argc > 1 ? argv[1] : "kernels.cu";
  Session session;
  Kernel biasKernel, assertKernel;
  float *bias = nullptr, *huge = nullptr;
  require(session.open());
  require(session.load({path, "add_bias"}, biasKernel));
  require(session.load({path, "require_positive"}, assertKernel));
  require(session.allocate(channels * sizeof(float), bias));
  std::vector<float> numbers(channels);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  cudaMemcpy(bias, numbers.data(), channels * sizeof(float), cudaMemcpyHostToDevice);

  long long batch = 4096;
  while (batch > 2 && !addBias(session, biasKernel, bias, batch))
    batch /= 2;
  const bool hasRecovered = !show("assert on 0", assertKernel.launch({}, buffer(bias, 1))) &&
                            show("assert on 1", assertKernel.launch({}, buffer(bias + 1, 1))) &&
                            !show("4 TiB", session.allocate(int64_t{1} << 42, huge)) &&
                            addBias(session, biasKernel, bias, batch / 2);
  std::puts(hasRecovered ? "recovered, with right results" : "did not recover");
  return hasRecovered ? 0 : 1;
}
