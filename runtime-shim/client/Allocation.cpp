#include "runtime-shim/client/Allocation.h"

namespace kcheck::shim {
namespace {

struct Span {
  CUdeviceptr start, end;
  bool operator==(const Span &) const = default;
};

std::optional<Span> askForSpan(const cuda::Driver &driver, CUpointer_attribute forStart,
                               CUpointer_attribute forSize, CUdeviceptr address) {
  CUdeviceptr start = 0;
  size_t bytes = 0;
  if (driver.pointerAttribute(&start, forStart, address) != CUDA_SUCCESS ||
      driver.pointerAttribute(&bytes, forSize, address) != CUDA_SUCCESS || address - start >= bytes)
    return std::nullopt;
  return Span{start, start + bytes};
}

} // namespace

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

bool isRestricted(const cuda::Driver &driver, CUdeviceptr address) {
  uint64_t rights = 0;
  return driver.pointerAttribute(&rights, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, address) ==
             CUDA_SUCCESS &&
         rights != CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
}

std::optional<Region> askDriverForRegion(const cuda::Driver &driver, CUdeviceptr address) {
  const auto range = askForSpan(driver, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                CU_POINTER_ATTRIBUTE_RANGE_SIZE, address);
  if (!range)
    return std::nullopt;
  const auto mappingAt = [&](CUdeviceptr at) -> std::optional<Span> {
    if (at < range->start || at >= range->end || isRestricted(driver, at))
      return std::nullopt;
    return askForSpan(driver, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
                      CU_POINTER_ATTRIBUTE_MAPPING_SIZE, at);
  };
  Span usable{address, address};
  while (const std::optional<Span> mapping = mappingAt(usable.end))
    usable.end = std::min(mapping->end, range->end);
  if (usable.end == address)
    return Region::undescribed();
  while (const std::optional<Span> mapping = mappingAt(usable.start - 1))
    usable.start = std::max(mapping->start, range->start);
  return Region{usable.start, usable.end - usable.start, true,
                usable == *range ? LeafValue::Buffer : LeafValue::Part};
}

} // namespace kcheck::shim
