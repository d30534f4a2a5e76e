#include "analyzer/effects/Promises.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/frontend/Prepare.h"
#include "analyzer/frontend/Promises.h"
#include "analyzer/frontend/Subscripts.h"
#include "analyzer/support/Assert.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

StringRef textAt(const CallInst &assume, unsigned index) {
  const MDNode *node = assume.getMetadata(frontend::promiseMetadata);
  const auto *text = node && index < node->getNumOperands()
                         ? dyn_cast_or_null<MDString>(node->getOperand(index))
                         : nullptr;
  return text ? text->getString() : "";
}

/// The operands are the pointer, the alignment, and perhaps an offset to take from the pointer.
void requireAlignment(Emitter &ir, ArrayRef<Use> operands) {
  Type *word = ir.getInt64Ty();
  Value *address = ir.castTo(Instruction::PtrToInt, operands[0], word);
  if (operands.size() > 2)
    address = ir.CreateSub(address, ir.CreateSExtOrTrunc(operands[2], word));
  Value *bytes = ir.CreateZExtOrTrunc(operands[1], word);
  const auto *known = dyn_cast<ConstantInt>(bytes);
  Value *rest = ir.CreateAnd(address, ir.CreateSub(bytes, ir.getInt64(1)));
  const std::string need = "an offset of 0 from a " +
                           (known ? std::to_string(known->getZExtValue()) + "-byte " : "") +
                           "boundary";
  ir.require({ir.CreateIsNull(rest), rest, FaultKind::Misaligned, need});
}

void requireBundle(Emitter &ir, const OperandBundleUse &bundle) {
  const StringRef tag = bundle.getTagName();
  const ArrayRef<Use> operands = bundle.Inputs;
  if (operands.empty() || !operands[0]->getType()->isPointerTy())
    return;
  const bool hasNumber = operands.size() > 1 && operands[1]->getType()->isIntegerTy();
  const Space space = spaceOf(operands[0]->getType());
  if (tag == "align" && hasNumber)
    requireAlignment(ir, operands);
  else if (tag == "dereferenceable" && hasNumber)
    // It lets the compiler read those bytes ahead of any guard.
    ir.touch(marker::Reads, operands[0], operands[1], 1);
  else if (tag == "nonnull" && (space == Generic || space == Global))
    ir.require({ir.CreateIsNotNull(operands[0]), nullptr, FaultKind::BrokenPromise,
                "a pointer that is not null"});
}

void requireSubscript(Emitter &ir, Value *condition, const MDNode &texts) {
  using namespace PatternMatch;
  Value *index = nullptr;
  match(condition, m_And(m_Value(), m_ICmp(m_Value(index), m_Value())));
  ir.describeAs(cast<MDString>(texts.getOperand(0))->getString());
  ir.require(
      {condition, index, FaultKind::Subscript, cast<MDString>(texts.getOperand(1))->getString()});
}

} // namespace

void requirePromise(Emitter &ir, CallInst &assume) {
  if (const MDNode *texts = assume.getMetadata(frontend::subscriptMetadata);
      texts && texts->getNumOperands() == 2 && all_of(texts->operands(), [](const MDOperand &text) {
        return isa_and_nonnull<MDString>(text.get());
      }))
    return requireSubscript(ir, assume.getArgOperand(0), *texts);
  const StringRef name = textAt(assume, 0);
  for (unsigned i = 0; i < assume.getNumOperandBundles(); ++i) {
    const OperandBundleUse bundle = assume.getOperandBundleAt(i);
    ir.describeAs(!name.empty()                    ? name
                  : bundle.getTagName() == "align" ? "assume_aligned"
                                                   : bundle.getTagName());
    requireBundle(ir, bundle);
  }
  ir.describeAs(name.empty() ? "assume" : name);
  auto *ranged = const_cast<Value *>(rangedValueOf(assume));
  const std::string need = ranged ? "a value in " + textAt(assume, 1).str() : "a true condition";
  ir.require({assume.getArgOperand(0), ranged, FaultKind::BrokenPromise, need});
}

const Value *rangedValueOf(const CallInst &call) {
  using namespace PatternMatch;
  if (!isa<AssumeInst>(call) || textAt(call, 1).empty())
    return nullptr;
  const Value *condition = call.getArgOperand(0), *value = nullptr;
  match(condition, m_Or(m_Value(), m_Value(condition)));
  return match(condition, m_ICmp(m_Sub(m_Value(value), m_Value()), m_Value())) ? value : nullptr;
}

SmallVector<Flag, 2> flagsOf(const Instruction &instruction) {
  SmallVector<Flag, 2> flags;
  // Clang's are not nvcc's.
  if (!instruction.hasPoisonGeneratingFlags() ||
      instruction.getModule()->getNamedMetadata(frontend::compiledMetadata))
    return flags;
  if (isa<OverflowingBinaryOperator, TruncInst>(instruction) && instruction.hasNoUnsignedWrap())
    flags.push_back(Flag::NoUnsignedWrap);
  if (isa<TruncInst>(instruction) && instruction.hasNoSignedWrap())
    flags.push_back(Flag::NoSignedWrap);
  if (isa<PossiblyExactOperator>(instruction))
    flags.push_back(Flag::Exact);
  if (isa<PossiblyDisjointInst>(instruction))
    flags.push_back(Flag::Disjoint);
  if (isa<PossiblyNonNegInst>(instruction))
    flags.push_back(Flag::NonNegative);
  if (isa<ICmpInst>(instruction) && instruction.getOperand(0)->getType()->isIntOrIntVectorTy())
    flags.push_back(Flag::SameSign);
  return flags;
}

StringRef nameOf(Flag flag) {
  switch (flag) {
  case Flag::NoUnsignedWrap: return "nuw";
  case Flag::NoSignedWrap: return "nsw";
  case Flag::Exact: return "exact";
  case Flag::Disjoint: return "disjoint";
  case Flag::NonNegative: return "nneg";
  case Flag::SameSign: return "samesign";
  }
  KCHECK_UNREACHABLE("every flag has a name");
}

} // namespace kcheck::effects
