#pragma once

#include <llvm/IR/PassManager.h>

namespace kcheck::replay::gpu {

/// Gives a loop a copy without checks, which a thread takes if one test before the loop shows that
/// none of them can fail in any round. Any other thread runs the checks, and finds its fault there.
struct HoistChecks : llvm::PassInfoMixin<HoistChecks> {
  static llvm::PreservedAnalyses run(llvm::Function &function,
                                     llvm::FunctionAnalysisManager &analyses);
};

} // namespace kcheck::replay::gpu
