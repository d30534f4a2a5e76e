#pragma once

#include "replay/gpu/GpuTarget.h"
#include "replay/instrument/Instrumenter.h"

namespace kcheck::replay::gpu {

/// What the lowered kernel says about one instruction of the kernel that will run.
struct Meaning {
  struct Touch : effects::PredicatedAccess {
    const llvm::Instruction *lowered;
    unsigned index;
  };

  struct Demand {
    const llvm::Instruction *lowered;
    llvm::Value *isViolated;
  };

  /// The first of the lowered instructions that stand for it.
  const llvm::Instruction *lowered = nullptr;
  llvm::SmallVector<Touch, 1> touches;
  llvm::SmallVector<Demand, 0> demands;
  bool isChecked = false;
  bool isGuard = false;
  bool isTrap = false;
  /// How many threads must run it, or skip it, as one: none, a warp or a warpgroup.
  unsigned togetherThreads = 0;
  bool readsOtherLanes = false;
  /// Whether a loop may repeat it until another thread has written.
  bool mayPoll = false;
  /// A barrier for the whole block.
  const llvm::CallBase *barrier = nullptr;
};

using Survey = llvm::DenseMap<const llvm::Instruction *, Meaning>;

/// Spells out the addresses in the copy of a kernel that is not lowered, and chooses what to check.
/// Notes in `program` what cannot be checked.
Survey survey(instrument::KernelCopy &copy, const llvm::Function &kernel,
              const llvm::Function &lowered, const Plan &plan, Program &program);

/// Notes the first instruction that lacks a check.
void noteGap(Program &program, const llvm::Instruction &lowered, const std::string &reason);

} // namespace kcheck::replay::gpu
