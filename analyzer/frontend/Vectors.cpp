#include "analyzer/frontend/Vectors.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

unsigned lanesOf(const Value &value) {
  const auto *type = dyn_cast<FixedVectorType>(value.getType());
  return type && type->isIntOrIntVectorTy() ? type->getNumElements() : 0;
}

Value *reduce(IRBuilder<> &builder, Intrinsic::ID reduction, Value *vector) {
  const unsigned opcode = getArithmeticReductionInstruction(reduction);
  Value *result = builder.CreateExtractElement(vector, uint64_t{0});
  for (uint64_t index = 1; index < lanesOf(*vector); ++index) {
    Value *lane = builder.CreateExtractElement(vector, index);
    result =
        opcode == Instruction::ICmp
            ? builder.CreateBinaryIntrinsic(getMinMaxReductionIntrinsicOp(reduction), result, lane)
            : builder.CreateBinOp(static_cast<Instruction::BinaryOps>(opcode), result, lane);
  }
  return result;
}

Value *unfoldReduction(IRBuilder<> &builder, Instruction &instruction) {
  using namespace Intrinsic;
  auto *call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call ||
      !is_contained({vector_reduce_add, vector_reduce_mul, vector_reduce_and, vector_reduce_or,
                     vector_reduce_xor, vector_reduce_smin, vector_reduce_smax, vector_reduce_umin,
                     vector_reduce_umax},
                    call->getIntrinsicID()) ||
      lanesOf(*call->getArgOperand(0)) == 0)
    return nullptr;
  return reduce(builder, call->getIntrinsicID(), call->getArgOperand(0));
}

/// "No lane" and "every lane" are spelt as comparisons of the mask's bits.
Value *unfoldMaskTest(IRBuilder<> &builder, Instruction &instruction) {
  CmpPredicate predicate;
  Value *mask = nullptr;
  const APInt *bits = nullptr;
  if (!match(&instruction, m_ICmp(predicate, m_BitCast(m_Value(mask)), m_APInt(bits))) ||
      !ICmpInst::isEquality(predicate) || lanesOf(*mask) != bits->getBitWidth() ||
      !mask->getType()->isIntOrIntVectorTy(1) || instruction.getType()->isVectorTy() ||
      !(bits->isZero() || bits->isAllOnes()))
    return nullptr;
  Value *reduced = reduce(
      builder, bits->isZero() ? Intrinsic::vector_reduce_or : Intrinsic::vector_reduce_and, mask);
  return bits->isZero() == (predicate == ICmpInst::ICMP_EQ) ? builder.CreateNot(reduced) : reduced;
}

/// Triton builds a wgmma descriptor so, from a start address and the constant rest.
Value *unfoldJoinedWord(IRBuilder<> &builder, Instruction &instruction) {
  Value *pair = nullptr;
  if (!match(&instruction, m_BitCast(m_Value(pair))) || lanesOf(*pair) != 2 ||
      !instruction.getType()->isIntegerTy(64))
    return nullptr;
  Value *low = findScalarElement(pair, 0);
  const auto *high = dyn_cast_or_null<ConstantInt>(findScalarElement(pair, 1));
  if (!low || !high)
    return nullptr;
  return builder.CreateOr(builder.CreateZExt(low, instruction.getType()), high->getZExtValue()
                                                                              << 32);
}

} // namespace

void unfoldAcrossLanes(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (!isa<IntrinsicInst, ICmpInst, BitCastInst>(instruction))
      continue;
    IRBuilder<> builder(&instruction);
    for (const auto unfold : {unfoldReduction, unfoldMaskTest, unfoldJoinedWord})
      if (Value *scalar = unfold(builder, instruction)) {
        instruction.replaceAllUsesWith(scalar);
        instruction.eraseFromParent();
        break;
      }
  }
}

} // namespace kcheck::frontend
