#pragma once

#include "replay/ConcreteLaunch.h"
#include "replay/cpu/Storage.h"

#include <deque>
#include <set>

namespace kcheck::replay::cpu {

/// What a run leaves behind.
struct Ending {
  std::deque<Storage> globals;
  /// The read that each bit of a taint stands for, if it stands for one.
  std::vector<std::pair<Taint, const llvm::Instruction *>> reads;
  Outcome outcome;
};

/// What the bytes that nothing has written hold, in each of three runs: a large number, -1 or a
/// NaN, and zero.
inline constexpr std::array<uint8_t, 3> garbages{0x7f, 0xff, 0};

using Reads = std::set<const llvm::Instruction *>;

/// Nothing unless those runs are seen to end with different results or faults. Otherwise the reads
/// whose values are in the results; none if garbage only chose a path or an address.
std::optional<Reads> readsThatMatter(const ConcreteLaunch &launch, llvm::ArrayRef<Ending> endings);

} // namespace kcheck::replay::cpu
