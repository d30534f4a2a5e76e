#pragma once

#include "analyzer/effects/Promises.h"
#include "replay/instrument/Lanes.h"

namespace kcheck::instrument {

/// Whether the instruction can overflow as signed, or divide by zero.
bool canOverflow(const llvm::Instruction &instruction);

/// Whether it overflows on these scalars. An absolute value has no right one.
llvm::Value *emitOverflows(Builder &builder, const llvm::Instruction &instruction,
                           llvm::Value *left, llvm::Value *right);

/// Whether these scalars break one of its flags. A conversion has no right one.
llvm::Value *emitBreaks(Builder &builder, effects::Flag flag, const llvm::Instruction &instruction,
                        llvm::Value *left, llvm::Value *right);

/// Stands in for an uninitialised value: not zero and too large for an index, whatever the width.
llvm::Constant *provokingValue(llvm::Type *type, const llvm::DataLayout &layout);

/// Gives what LLVM leaves undefined the result that a GPU computes, so that no back end can fold
/// a fault away or trap on it. May replace the instruction, and then erases it.
void pinSemantics(llvm::Instruction &instruction);

} // namespace kcheck::instrument
