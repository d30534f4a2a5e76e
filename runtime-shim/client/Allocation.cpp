#include "runtime-shim/client/Allocation.h"

namespace kcheck::shim {

std::string complainAboutSize(uint64_t bytes) {
  constexpr uint64_t beyondAnyDevice = uint64_t{1} << 44;
  if (bytes < beyondAnyDevice)
    return "";
  const auto asSigned = static_cast<int64_t>(bytes);
  return "an allocation of " + std::to_string(asSigned) + " bytes: the size is " +
         (asSigned < 0 ? "negative" : "beyond any device") +
         ", so it was computed wrongly; the device is not out of memory";
}

std::string describeOutOfMemory(const cuda::Driver &driver, uint64_t bytes) {
  std::string text = "out of device memory: " + std::to_string(bytes) + " bytes were asked for";
  if (size_t available = 0, installed = 0;
      driver.memoryInfo(&available, &installed) == CUDA_SUCCESS)
    text += ", and " + std::to_string(available) + " of " + std::to_string(installed) + " are free";
  return text;
}

std::optional<Region> askDriverForRegion(const cuda::Driver &driver, CUdeviceptr address) {
  CUdeviceptr start = 0;
  size_t bytes = 0;
  if (driver.pointerAttribute(&start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, address) !=
          CUDA_SUCCESS ||
      driver.pointerAttribute(&bytes, CU_POINTER_ATTRIBUTE_RANGE_SIZE, address) != CUDA_SUCCESS ||
      address - start >= bytes)
    return std::nullopt;
  return Region{start, bytes, true};
}

} // namespace kcheck::shim
