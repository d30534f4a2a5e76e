#include "runtime-shim/cuda/LoadedKernel.h"

#include <array>

namespace kcheck::cuda {

std::vector<void *> withBounds(std::vector<void *> parameters, std::vector<Bounds> &bounds) {
  for (Bounds &each : bounds)
    parameters.insert(parameters.end(), {&each.start, &each.bytes});
  return parameters;
}

LoadedKernel::LoadedKernel(const Driver &driver, const std::string &ptx, const std::string &entry)
    : driver(driver) {
  std::array<char, 1024> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void *, 2> values{log.data(), reinterpret_cast<void *>(log.size() - 1)};
  CUresult result = driver.loadModule(&handle, ptx.c_str(), 2, options.data(), values.data());
  if (result == CUDA_SUCCESS) {
    result = driver.findFunction(&kernel, handle, entry.c_str());
    if (result != CUDA_SUCCESS)
      driver.unloadModule(handle);
  }
  if (result != CUDA_SUCCESS)
    throw DriverError("the CUDA driver cannot load the kernel: " + driver.nameOf(result) +
                          (log[0] ? ": " : "") + log.data(),
                      result);
  if (driver.findGlobal(&table, &tableBytes, handle, faultTableName) != CUDA_SUCCESS)
    tableBytes = 0;
}

LoadedKernel::~LoadedKernel() {
  if (handle)
    driver.unloadModule(handle);
}

CUfunction LoadedKernel::function(unsigned sharedBytes) {
  if (sharedBytes > allowedSharedBytes) {
    driver.check(driver.setFunctionAttribute(
                     kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, sharedBytes),
                 "give the kernel its shared memory");
    allowedSharedBytes = sharedBytes;
  }
  return kernel;
}

std::string LoadedKernel::takeFaults(CUstream stream) {
  const auto fetch = [&](void *to, size_t bytes) {
    if (tableBytes != 0)
      driver.check(driver.copyOut(to, table, bytes, stream), "run the kernel");
    driver.check(driver.synchronise(stream), "run the kernel");
  };
  uint64_t hasFaults = 0;
  fetch(&hasFaults, sizeof hasFaults);
  if (hasFaults == 0)
    return "";
  std::string contents(tableBytes, '\0');
  fetch(contents.data(), contents.size());
  driver.check(driver.setBytes(table, 0, tableBytes, stream), "clear the record of faults");
  driver.check(driver.synchronise(stream), "clear the record of faults");
  return contents;
}

} // namespace kcheck::cuda
