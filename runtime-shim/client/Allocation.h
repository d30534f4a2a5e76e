#pragma once

#include "runtime-shim/client/CheckedKernel.h"

namespace kcheck::shim {

/// What is wrong with the size of an allocation, or "" if some device could have that much.
std::string complainAboutSize(uint64_t bytes);
std::string describeOutOfMemory(const cuda::Driver &driver, uint64_t bytes);

/// The allocation or reserved range that holds an address, as the driver knows it.
std::optional<Region> askDriverForRegion(const cuda::Driver &driver, CUdeviceptr address);

} // namespace kcheck::shim
