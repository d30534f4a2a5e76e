#include "runtime-shim/client/GuardedLaunch.h"

namespace kcheck::shim {

GlobalMirror::GlobalMirror(const cuda::Driver &driver, const Image &image, cuda::Module original,
                           cuda::Module copy)
    : driver(driver) {
  if (!original)
    return;
  for (const std::string &name : image.description.all("global")) {
    Pair &pair = pairs.emplace_back();
    size_t originalBytes = 0;
    const RelaxedCapture relaxed(driver);
    if (driver.findGlobal(&pair.original, &originalBytes, original, name.c_str()) !=
            cuda::success ||
        driver.findGlobal(&pair.copy, &pair.bytes, copy, name.c_str()) != cuda::success ||
        originalBytes != pair.bytes)
      throw cuda::DriverError("the program's module has no variable '" + name + "' of that size",
                              cuda::notFound);
  }
}

void GlobalMirror::copyIn(cuda::Stream stream) const {
  for (const auto &[original, copy, bytes] : pairs)
    driver.check(driver.copyWithin(copy, original, bytes, stream), "copy a device variable");
}

void GlobalMirror::copyOut(cuda::Stream stream) const {
  for (const auto &[original, copy, bytes] : pairs)
    driver.check(driver.copyWithin(original, copy, bytes, stream), "copy a device variable");
}

std::string runGuarded(const cuda::Driver &driver, Ruling &ruling, const cuda::LaunchConfig &config,
                       std::span<void *const> parameters, cuda::Module original,
                       const std::function<cuda::Result(cuda::Function, void **)> &start) {
  Image &image = *ruling.decision->image;
  const std::lock_guard lock(image.running);
  cuda::LoadedKernel &kernel = image.loaded(driver);
  const GlobalMirror variables(driver, image, original, kernel.module());
  std::vector<void *> all = cuda::withBounds({parameters.begin(), parameters.end()}, ruling.bounds);
  variables.copyIn(config.stream);
  driver.check(start(kernel.function(config.sharedBytes), all.data()), "start the kernel");
  variables.copyOut(config.stream);
  if (isCapturing(driver, config.stream))
    return "";
  const RelaxedCapture relaxed(driver);
  return kernel.takeFaults(config.stream);
}

} // namespace kcheck::shim
