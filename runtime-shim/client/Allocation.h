#pragma once

#include "runtime-shim/client/CheckedKernel.h"

namespace kcheck::shim {

/// What is wrong with the size of an allocation, or "" if some device could have that much.
std::string complainAboutSize(uint64_t bytes);
std::string describeOutOfMemory(const cuda::Driver &driver, uint64_t bytes);

/// Whether the driver knows the address, and the current device may not both read and write it.
bool isRestricted(const cuda::Driver &driver, CUdeviceptr address);

/// The allocation that holds an address, or the Part of a reserved range that is mapped without a
/// gap around it. Nothing if the driver does not know the address.
std::optional<Region> askDriverForRegion(const cuda::Driver &driver, CUdeviceptr address);

} // namespace kcheck::shim
