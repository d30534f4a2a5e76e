#include "analyzer/effects/LiveLanes.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

namespace kcheck::effects {

llvm::Value *emitLacksLanes(llvm::IRBuilderBase &builder) {
  llvm::Value *all = builder.getInt32(~0U);
  return builder.CreateICmpNE(
      builder.CreateIntrinsic(llvm::Intrinsic::nvvm_vote_ballot_sync, {all, builder.getTrue()}),
      all);
}

} // namespace kcheck::effects
