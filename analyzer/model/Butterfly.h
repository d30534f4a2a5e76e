#pragma once

#include <llvm/ADT/SmallVector.h>

namespace llvm {
class Instruction;
class LoopInfo;
} // namespace llvm

namespace kcheck::model {

/// The shuffles of a reduction such as `v = max(v, __shfl_xor_sync(~0U, v, d))` for d = 16 down
/// to 1, if the instruction is its result. That is equal in all lanes if a whole warp executes
/// them.
llvm::SmallVector<const llvm::Instruction *, 5> butterflyBehind(const llvm::Instruction &result,
                                                                const llvm::LoopInfo &loops);

} // namespace kcheck::model
