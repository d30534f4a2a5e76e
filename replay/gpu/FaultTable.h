#pragma once

#include "replay/gpu/FaultRecords.h"
#include "replay/gpu/GpuTarget.h"

namespace kcheck::replay::gpu {

/// Defines the fault table for `siteCount` sites, and the functions of FaultTable.cu that write it.
void addFaultTable(llvm::Module &module, size_t siteCount, const Plan &plan);

constexpr uint64_t packed(const Index3 &index) { return packed(index[0], index[1], index[2]); }

} // namespace kcheck::replay::gpu
