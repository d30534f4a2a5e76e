#pragma once

#include "analyzer/effects/Emitter.h"

namespace kcheck::effects {

/// Emits the requirements that an `llvm.assume` stands for: a compiler relies on it unchecked.
void requirePromise(Emitter &ir, llvm::CallInst &assume);

/// The integer whose range an `llvm.assume` states on behalf of an attribute; else null. If that
/// is only data, a broken promise leaves no more than the data undefined.
const llvm::Value *rangedValueOf(const llvm::CallInst &call);

/// What a flag of IR such as `nuw`, `exact` or `disjoint` promises of an instruction's operands.
/// Like `nsw`, it may be false where the result is not used.
enum class Flag { NoUnsignedWrap, NoSignedWrap, Exact, Disjoint, NonNegative, SameSign };

/// Those of an instruction of IR, without the `nsw` of isSignedArithmetic().
llvm::SmallVector<Flag, 2> flagsOf(const llvm::Instruction &instruction);
llvm::StringRef nameOf(Flag flag);

} // namespace kcheck::effects
