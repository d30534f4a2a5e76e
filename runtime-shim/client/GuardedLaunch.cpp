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

CUfunction standIn(const cuda::Driver &driver, Image &image, CUfunction original,
                   unsigned sharedBytes) {
  const CUfunction function = image.loaded(driver).function(sharedBytes);
  if (!original)
    return function;
  // The cluster's size is compiled in, and the launch keeps its own attributes.
  for (const CUfunction_attribute which : {CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                                           CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
                                           CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT}) {
    int wanted = 0, has = 0;
    if (driver.functionAttribute(&wanted, which, original) == CUDA_SUCCESS &&
        driver.functionAttribute(&has, which, function) == CUDA_SUCCESS && has != wanted)
      driver.check(driver.setFunctionAttribute(function, which, wanted),
                   "copy a kernel's settings");
  }
  return function;
}

void queueGuarded(const cuda::Driver &driver, Ruling &ruling, const CUlaunchConfig &config,
                  std::span<void *const> parameters, std::span<void *const> trailing,
                  const Original &original,
                  const std::function<CUresult(CUfunction, void **)> &start) {
  Image &image = *ruling.decision->image;
  const std::lock_guard lock(image.running);
  const GlobalMirror variables(driver, image, original.module, image.loaded(driver).module());
  const CUfunction function = standIn(driver, image, original.function, config.sharedMemBytes);
  std::vector<void *> all = cuda::withBounds({parameters.begin(), parameters.end()}, ruling.bounds);
  all.insert(all.end(), trailing.begin(), trailing.end());
  variables.copyIn(config.hStream);
  driver.check(start(function, all.data()), "start the kernel");
  variables.copyOut(config.hStream);
  // A launch on another stream would use the same copies.
  if (!variables.empty() && !isCapturing(driver, config.hStream)) {
    const RelaxedCapture relaxed(driver);
    driver.check(driver.synchronise(config.hStream), "run the kernel");
  }
}

} // namespace kcheck::shim
