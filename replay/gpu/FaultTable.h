#pragma once

#include "replay/gpu/GpuTarget.h"

namespace kcheck::replay::gpu {

/// On a GPU a taint names one site, plus one. From here up it also says that the value is made up.
inline constexpr uint32_t madeUpTaint = 1U << 30;

/// For how many barrier intervals the table notes that a party of a race touched its byte.
inline constexpr unsigned raceIntervals = 4096;

/// Defines the fault table for `siteCount` sites, and the functions that write it:
///
///     kcheck_fault(i32 site, i32 taint, i32 failures, i32 object, i64 offset, i64 bytes, i64 size)
///     kcheck_meet(i32 site, i32 barrier)
///     kcheck_touch(i32 party, i32 interval)
///     kcheck_poll()
///
/// Bit N of `failures` records a fault at `site` + N; a taint records one at the site it names.
void addFaultTable(llvm::Module &module, size_t siteCount, const Plan &plan);

/// A block's or thread's index in one word.
constexpr uint64_t packed(const Index3 &index) {
  return index[0] | index[1] << 32 | index[2] << 48;
}

} // namespace kcheck::replay::gpu
