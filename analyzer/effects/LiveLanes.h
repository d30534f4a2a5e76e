#pragma once

namespace llvm {
class IRBuilderBase;
class Value;
} // namespace llvm

namespace kcheck::effects {

/// Whether a lane of the warp has exited. All the others must execute it.
llvm::Value *emitLacksLanes(llvm::IRBuilderBase &builder);

} // namespace kcheck::effects
