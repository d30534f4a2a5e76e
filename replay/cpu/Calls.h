#pragma once

#include "replay/cpu/Program.h"

namespace kcheck::replay::cpu {

/// Whether the CPU computes a Pure intrinsic bit for bit as a GPU does.
bool isExactIntrinsic(const llvm::CallBase &call);

/// A barrier, shuffle or other exchange, taken apart. Operands that it lacks are null.
struct Meeting {
  Site::Operation operation = Site::Operation::Halt;
  /// A barrier's number, or the mask of lanes.
  llvm::Value *group = nullptr;
  /// What each thread contributes.
  llvm::Value *value = nullptr;
  /// A barrier's thread count, or a shuffle's source lane.
  llvm::Value *selector = nullptr;
  llvm::Value *clamp = nullptr;
  bool isAligned = false;
};

/// Nothing for one that the machine does not implement.
std::optional<Meeting> meetingOf(const llvm::CallBase &call);

/// Whether an Ordering call may wait for what other threads write.
bool waitsForOthers(const llvm::CallBase &lowered);

} // namespace kcheck::replay::cpu
