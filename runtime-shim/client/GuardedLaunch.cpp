#include "runtime-shim/client/GuardedLaunch.h"

namespace kcheck::shim {

GlobalMirror::GlobalMirror(const cuda::Driver &driver, const Image &image, CUmodule original,
                           CUmodule copy)
    : driver(driver) {
  if (!original)
    return;
  for (const std::string &name : image.description.all("global")) {
    Pair &pair = pairs.emplace_back();
    size_t originalBytes = 0;
    const RelaxedCapture relaxed(driver);
    if (driver.findGlobal(&pair.original, &originalBytes, original, name.c_str()) != CUDA_SUCCESS ||
        driver.findGlobal(&pair.copy, &pair.bytes, copy, name.c_str()) != CUDA_SUCCESS ||
        originalBytes != pair.bytes)
      throw cuda::DriverError("the program's module has no variable '" + name + "' of that size",
                              CUDA_ERROR_NOT_FOUND);
  }
}

void GlobalMirror::copyIn(CUstream stream) const {
  for (const auto &[original, copy, bytes] : pairs)
    driver.check(driver.copyWithin(copy, original, bytes, stream), "copy a device variable");
}

void GlobalMirror::copyOut(CUstream stream) const {
  for (const auto &[original, copy, bytes] : pairs)
    driver.check(driver.copyWithin(original, copy, bytes, stream), "copy a device variable");
}

std::string runGuarded(const cuda::Driver &driver, Ruling &ruling, const CUlaunchConfig &config,
                       std::span<void *const> parameters, CUmodule original,
                       const std::function<CUresult(CUfunction, void **)> &start) {
  Image &image = *ruling.decision->image;
  const std::lock_guard lock(image.running);
  cuda::LoadedKernel &kernel = image.loaded(driver);
  const GlobalMirror variables(driver, image, original, kernel.module());
  std::vector<void *> all = cuda::withBounds({parameters.begin(), parameters.end()}, ruling.bounds);
  variables.copyIn(config.hStream);
  driver.check(start(kernel.function(config.sharedMemBytes), all.data()), "start the kernel");
  variables.copyOut(config.hStream);
  if (isCapturing(driver, config.hStream))
    return "";
  const RelaxedCapture relaxed(driver);
  return kernel.takeFaults(config.hStream);
}

} // namespace kcheck::shim
