#pragma once

#include "replay/cpu/Floats.h"
#include "replay/cpu/Program.h"

namespace kcheck::replay::cpu {

inline constexpr const char *entryName = "kcheck.entry";

struct Variant {
  /// Whether every stored value is computed, and loops and unset locals are watched.
  bool isThorough = false;
  FloatReading floats = FloatReading::AsWritten;
};

/// Makes a module without a target whose one function is the kernel's Program::Entry, and fills all
/// of `program` but `entry`. Values that cannot decide a fault are left out; in a thorough
/// variant, every stored value can.
std::unique_ptr<llvm::Module> instrumentForCpu(const llvm::Function &lowered,
                                               const launch::Signature &signature, Variant variant,
                                               Program &program);

} // namespace kcheck::replay::cpu
