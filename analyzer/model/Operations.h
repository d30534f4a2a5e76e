#pragma once

#include "analyzer/model/Machine.h"

namespace llvm {
class CallBase;
class CastInst;
} // namespace llvm

namespace kcheck::model {

// What instructions compute, one lane at a time. Operands are at most 64 bits wide. A result
// without bits is not modelled.

Cell integerOperation(Machine &machine, const llvm::Instruction &instruction, const Cell &a,
                      const Cell &b);
/// Whether two words plainly have no bit in common.
bool shareNoBit(Machine &machine, Term a, Term b);
/// Records that the operands may break a flag such as `nuw`, and returns the result's taint.
unsigned checkFlags(Machine &machine, const llvm::Instruction &instruction,
                    llvm::ArrayRef<Cell> operands, unsigned taint);
/// The remainder that belongs to a division instruction.
Term remainderOf(Machine &machine, const llvm::Instruction &division, Term a, Term b);
Term comparison(Machine &machine, const llvm::CmpInst &instruction, const Cell &a, const Cell &b);
Cell conversion(Machine &machine, const llvm::CastInst &instruction, const Cell &value);
Term integerIntrinsic(Machine &machine, const llvm::CallBase &call, llvm::ArrayRef<Term> operands);

Term floatArithmetic(Machine &machine, const llvm::Instruction &instruction,
                     llvm::ArrayRef<Term> operands);
/// Of a call that effects::elementaryOf() knows; null for any other.
Term elementaryFunction(Machine &machine, const llvm::Instruction &call, Term operand);
/// Recognises the select that a `.ftz` instruction is lowered to; null for any other.
Term asFlushToZero(Term condition, Term ifTiny, Term otherwise);
Term floatToInteger(Machine &machine, Term value, const llvm::Type *from, unsigned width,
                    bool isSigned);

} // namespace kcheck::model
