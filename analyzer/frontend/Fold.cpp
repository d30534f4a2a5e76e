// Tidies code using only what is true of every execution. An operation that overflows or divides by
// zero stays, even on constants, for the checks to find.

#include "analyzer/frontend/Prepare.h"
#include "analyzer/frontend/SignedShift.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// Whether an operation on constants keeps the promises of its flags.
bool keepsFlags(const Instruction &operation) {
  if (!operation.hasPoisonGeneratingFlags() && !isSignedShift(operation))
    return true;
  if (!isa<OverflowingBinaryOperator>(operation) || !isa<BinaryOperator>(operation))
    return false;
  using Checked = APInt (APInt::*)(const APInt &, bool &) const;
  const auto overflows = [&](Checked checked) {
    bool overflow = false;
    (void)(cast<ConstantInt>(operation.getOperand(0))->getValue().*
           checked)(cast<ConstantInt>(operation.getOperand(1))->getValue(), overflow);
    return overflow;
  };
  if (isSignedShift(operation))
    return !overflows(&APInt::sshl_ov) || !overflows(&APInt::ushl_ov);
  const auto fits = [&](Checked asSigned, Checked asUnsigned) {
    return !(operation.hasNoSignedWrap() && overflows(asSigned)) &&
           !(operation.hasNoUnsignedWrap() && overflows(asUnsigned));
  };
  switch (operation.getOpcode()) {
  case Instruction::Add: return fits(&APInt::sadd_ov, &APInt::uadd_ov);
  case Instruction::Sub: return fits(&APInt::ssub_ov, &APInt::usub_ov);
  case Instruction::Mul: return fits(&APInt::smul_ov, &APInt::umul_ov);
  default: return fits(&APInt::sshl_ov, &APInt::ushl_ov);
  }
}

Value *foldConstants(Instruction &operation) {
  if (!isa<BinaryOperator, CastInst, ICmpInst>(operation) ||
      !all_of(operation.operands(),
              [](const Value *operand) {
                return isa<ConstantInt>(operand) && operand->getType()->isIntegerTy();
              }) ||
      !keepsFlags(operation))
    return nullptr;
  Constant *result = ConstantFoldInstruction(&operation, operation.getDataLayout());
  return isa_and_nonnull<ConstantInt, ConstantFP, ConstantPointerNull>(result) ? result : nullptr;
}

Value *insertedElement(ExtractElementInst &extraction) {
  const auto *index = dyn_cast<ConstantInt>(extraction.getIndexOperand());
  if (!index || index->uge(extraction.getVectorOperandType()->getElementCount().getKnownMinValue()))
    return nullptr;
  Value *vector = extraction.getVectorOperand();
  while (auto *insertion = dyn_cast<InsertElementInst>(vector)) {
    const auto *at = dyn_cast<ConstantInt>(insertion->getOperand(2));
    if (!at)
      return nullptr;
    if (at->getLimitedValue() == index->getLimitedValue())
      return insertion->getOperand(1);
    vector = insertion->getOperand(0);
  }
  auto *constant = dyn_cast<Constant>(vector);
  return constant ? constant->getAggregateElement(index->getZExtValue()) : nullptr;
}

Value *roundTrip(CastInst &outer) {
  auto *inner = dyn_cast<CastInst>(outer.getOperand(0));
  if (!inner || inner->getSrcTy() != outer.getDestTy())
    return nullptr;
  const DataLayout &layout = outer.getDataLayout();
  // A bool is widened to be stored and narrowed when it is loaded.
  const bool restores = isa<TruncInst>(outer) && isa<ZExtInst>(inner) && !outer.hasNoSignedWrap();
  return restores || (inner->isNoopCast(layout) && outer.isNoopCast(layout)) ? inner->getOperand(0)
                                                                             : nullptr;
}

/// The 32-bit value that was packed into one half of a word, or null.
Value *packedHalf(Value *word, bool high, unsigned depth = 0) {
  using namespace PatternMatch;
  constexpr unsigned deepest = 6;
  Value *zero = ConstantInt::get(Type::getInt32Ty(word->getContext()), 0), *a = nullptr,
        *b = nullptr;
  if (depth++ == deepest)
    return nullptr;
  if (match(word, m_ZExtOrSExt(m_Value(a))) && a->getType() == zero->getType())
    return !high ? a : isa<ZExtInst>(word) ? zero : nullptr;
  if (match(word, m_Shl(m_Value(a), m_SpecificInt(32)))) {
    const auto &shift = *cast<Instruction>(word);
    const bool mayOverflow = (shift.hasNoSignedWrap() || isSignedShift(shift)) && !isa<SExtInst>(a);
    return !high ? zero : mayOverflow ? nullptr : packedHalf(a, false, depth);
  }
  if (match(word, m_Shr(m_Value(a), m_SpecificInt(32))))
    return high ? nullptr : packedHalf(a, true, depth);
  if (!match(word, m_Or(m_Value(a), m_Value(b))))
    return nullptr;
  a = packedHalf(a, high, depth);
  b = packedHalf(b, high, depth);
  return a == zero ? b : b == zero ? a : nullptr;
}

/// An index that shares a word with data must not be blamed for the data's overflow.
Value *unpacked(CastInst &conversion) {
  if (!isa<TruncInst>(conversion) || !conversion.getSrcTy()->isIntegerTy(64) ||
      !conversion.getDestTy()->isIntegerTy(32))
    return nullptr;
  Value *half = packedHalf(conversion.getOperand(0), false);
  return isa_and_nonnull<Constant>(half) ? nullptr : half;
}

/// The test that ends a walk over a local array.
Value *compareLocalPointers(ICmpInst &comparison) {
  Type *type = comparison.getOperand(0)->getType();
  if (!type->isPointerTy() || !comparison.isEquality())
    return nullptr;
  const DataLayout &layout = comparison.getDataLayout();
  APInt left(layout.getIndexTypeSizeInBits(type), 0);
  APInt right = left;
  const Value *base =
      comparison.getOperand(0)->stripAndAccumulateConstantOffsets(layout, left, true);
  if (!isa<AllocaInst>(base) ||
      base != comparison.getOperand(1)->stripAndAccumulateConstantOffsets(layout, right, true))
    return nullptr;
  return ConstantInt::getBool(comparison.getType(),
                              ICmpInst::compare(left, right, comparison.getPredicate()));
}

Value *simplified(Instruction &instruction) {
  if (auto *phi = dyn_cast<PHINode>(&instruction))
    return phi->hasConstantValue();
  if (auto *comparison = dyn_cast<ICmpInst>(&instruction))
    if (Value *known = compareLocalPointers(*comparison))
      return known;
  if (auto *select = dyn_cast<SelectInst>(&instruction)) {
    const auto *condition = dyn_cast<ConstantInt>(select->getCondition());
    return condition ? select->getOperand(condition->isOne() ? 1 : 2) : nullptr;
  }
  if (auto *extraction = dyn_cast<ExtractValueInst>(&instruction))
    return FindInsertedValue(extraction->getAggregateOperand(), extraction->getIndices());
  if (auto *extraction = dyn_cast<ExtractElementInst>(&instruction))
    return insertedElement(*extraction);
  if (auto *conversion = dyn_cast<CastInst>(&instruction))
    for (const auto undo : {roundTrip, unpacked})
      if (Value *original = undo(*conversion))
        return original;
  return foldConstants(instruction);
}

bool foldBranch(BasicBlock &block) {
  Instruction *exit = block.getTerminator();
  const auto *condition = isa<BranchInst, SwitchInst>(exit) && exit->getNumSuccessors() > 1
                              ? dyn_cast<ConstantInt>(exit->getOperand(0))
                              : nullptr;
  if (!condition)
    return false;
  auto *cases = dyn_cast<SwitchInst>(exit);
  const unsigned taken =
      cases ? cases->findCaseValue(condition)->getSuccessorIndex() : condition->isZero();
  for (unsigned i = 0; i < exit->getNumSuccessors(); ++i)
    if (i != taken)
      exit->getSuccessor(i)->removePredecessor(&block, true);
  BranchInst::Create(exit->getSuccessor(taken), exit->getIterator())
      ->setDebugLoc(exit->getDebugLoc());
  exit->eraseFromParent();
  return true;
}

/// A promise about a local's address would keep it in memory.
bool plainlyHolds(const AssumeInst &promise) {
  if (!PatternMatch::match(promise.getArgOperand(0), PatternMatch::m_One()))
    return false;
  return all_of(promise.bundle_op_infos(), [&](const CallBase::BundleOpInfo &info) {
    const OperandBundleUse bundle = promise.operandBundleFromBundleOpInfo(info);
    if (bundle.Inputs.empty() || !bundle.Inputs[0]->getType()->isPointerTy())
      return false;
    int64_t offset = 0;
    const auto *local = dyn_cast<AllocaInst>(
        GetPointerBaseWithConstantOffset(bundle.Inputs[0], offset, promise.getDataLayout()));
    const auto *bytes =
        bundle.Inputs.size() == 2 ? dyn_cast<ConstantInt>(bundle.Inputs[1]) : nullptr;
    return local && (bundle.getTagName() == "nonnull" ||
                     (bundle.getTagName() == "align" && bytes &&
                      bytes->getValue().ule(commonAlignment(local->getAlign(), offset).value())));
  });
}

bool isRemovable(const Instruction &instruction) {
  if (!instruction.use_empty())
    return false;
  if (const auto *promise = dyn_cast<AssumeInst>(&instruction))
    return plainlyHolds(*promise);
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction))
    return call->doesNotAccessMemory() &&
           call->getCalledFunction()->getName().starts_with("llvm.nvvm.read.ptx.sreg.");
  if (isa<CallBase>(instruction))
    return isArbitrary(instruction);
  return !instruction.isTerminator() && !instruction.mayReadOrWriteMemory() &&
         !instruction.isEHPad();
}

} // namespace

bool foldDefinedOperations(Function &function) {
  bool changed = false;
  for (bool branchesChanged = true; branchesChanged;) {
    changed |= EliminateUnreachableBlocks(function, nullptr, true);
    branchesChanged = false;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function)) {
      for (Instruction &instruction : make_early_inc_range(*block)) {
        Value *value = simplified(instruction);
        if (!value || value == &instruction || isa<UndefValue, ConstantExpr>(value))
          continue;
        instruction.replaceAllUsesWith(value);
        instruction.eraseFromParent();
        changed = true;
      }
      branchesChanged |= foldBranch(*block);
    }
    changed |= branchesChanged;
  }
  for (BasicBlock *block : post_order(&function))
    for (Instruction &instruction : make_early_inc_range(reverse(*block)))
      if (isRemovable(instruction)) {
        instruction.eraseFromParent();
        changed = true;
      }
  for (BasicBlock &block : make_early_inc_range(function))
    if (const BasicBlock *before = block.getSinglePredecessor();
        before && before->getSingleSuccessor())
      MergeBlockIntoPredecessor(&block);
  return changed;
}

} // namespace kcheck::frontend
