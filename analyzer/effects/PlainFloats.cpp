#include "analyzer/effects/PlainFloats.h"

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Table.h"

#include <llvm/ADT/APSInt.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

/// Single precision, and under LLVM also half.
bool isFlushable(const Value *value) {
  const Type *type = value->getType()->getScalarType();
  return type->isFloatTy() || type->isHalfTy();
}

/// The name without its "__nv_"; empty for any other instruction.
StringRef libdeviceName(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  StringRef name = call ? call->getCalledOperand()->getName() : "";
  return name.consume_front("__nv_") ? name : "";
}

/// Whether it becomes an instruction that has a `.ftz` form. A subnormal converts to the integer 0
/// either way.
bool canFlush(const Instruction &instruction) {
  if (const StringRef name = libdeviceName(instruction); !name.empty())
    return !name.contains("_as_") && !name.contains("ieee") && name != "copysignf" &&
           name != "signbitf";
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return call->getIntrinsicID() == Intrinsic::nvvm_sqrt_f ||
           (classify(*call) == CallKind::Pure && call->getType()->isFPOrFPVectorTy() &&
            call->getIntrinsicID() != Intrinsic::copysign);
  if (isa<FPExtInst, FPTruncInst>(instruction))
    return std::min(instruction.getType()->getScalarSizeInBits(),
                    instruction.getOperand(0)->getType()->getScalarSizeInBits()) == 32;
  return isa<BinaryOperator, UnaryOperator, FCmpInst>(instruction);
}

/// The `x` of `x * 1`, `x - 0` and the like, which an optimiser returns as it is.
Value *unchangedOperand(Instruction &instruction) {
  using namespace PatternMatch;
  Value *x = nullptr;
  const bool isIdentity = match(&instruction, m_c_FMul(m_Value(x), m_FPOne())) ||
                          match(&instruction, m_FDiv(m_Value(x), m_FPOne())) ||
                          match(&instruction, m_FSub(m_Value(x), m_PosZeroFP())) ||
                          match(&instruction, m_c_FAdd(m_Value(x), m_NegZeroFP())) ||
                          match(&instruction, m_FNeg(m_FNeg(m_Value(x))));
  return isIdentity && !isa<BinaryOperator, SIToFPInst, UIToFPInst>(x) ? x : nullptr;
}

bool isAbsolute(const Instruction &instruction) {
  using namespace PatternMatch;
  return match(&instruction, m_FAbs(m_Value())) || libdeviceName(instruction).starts_with("fabs");
}

/// Arithmetic in single precision or less yields one known NaN. These may instead pass an operand's
/// on, in a way that the PTX ISA leaves open.
bool mayYieldAnyNan(const Value *value) {
  SmallVector<const Value *> pending{value};
  SmallPtrSet<const Value *, 8> seen{value};
  while (!pending.empty()) {
    const auto *source = dyn_cast<Instruction>(pending.pop_back_val());
    if (!source || !source->getType()->isFPOrFPVectorTy())
      continue;
    if (isa<PHINode, SelectInst>(source)) {
      for (const Value *input : source->operands())
        if (seen.insert(input).second)
          pending.push_back(input);
    } else if (isa<UnaryOperator, FPExtInst, FPTruncInst>(source) || isAbsolute(*source) ||
               (source->getType()->getScalarType()->isDoubleTy() && canFlush(*source))) {
      return true;
    }
  }
  return false;
}

/// nvcc saturates a constant that is too large for an unsigned type, or folds it to something else,
/// depending on the expression around it.
bool overflowsAsConstant(const Instruction &instruction) {
  const auto *number =
      isa<FPToUIInst>(instruction) ? dyn_cast<ConstantFP>(instruction.getOperand(0)) : nullptr;
  APSInt result(std::max(instruction.getType()->getScalarSizeInBits(), 1U));
  bool isExact = false;
  return number && !number->isNegative() &&
         number->getValue().convertToInteger(result, APFloat::rmTowardZero, &isExact) ==
             APFloat::opInvalidOp;
}

class FloatLowering {
public:
  explicit FloatLowering(Emitter &ir)
      : ir(ir),
        plainFlushes(ir.function().getDenormalMode(APFloat::IEEEsingle()).outputsAreZero()) {
    const auto *flag =
        mdconst::dyn_extract_or_null<ConstantInt>(ir.module().getModuleFlag("nvvm-reflect-ftz"));
    libraryFlushes = flag && !flag->isZero();
  }

  void run() {
    SmallVector<Instruction *> work;
    for (Instruction &instruction : instructions(ir.function()))
      if (overflowsAsConstant(instruction))
        work.push_back(&instruction);
      else if (isa<BitCastInst>(instruction) ? mayYieldAnyNan(instruction.getOperand(0))
                                             : needsWork(instruction))
        work.push_back(&instruction);
    // Users first, so that each still sees the instructions that made its operands.
    for (Instruction *instruction : reverse(work))
      lower(*instruction);
  }

private:
  bool flushes(const Instruction &instruction) const {
    return (libdeviceName(instruction).empty() ? plainFlushes : libraryFlushes) &&
           canFlush(instruction);
  }

  static FastMathFlags licencesOf(const Instruction &instruction) {
    FastMathFlags flags;
    if (isa<FPMathOperator>(instruction))
      flags = instruction.getFastMathFlags();
    flags.setAllowContract(false);
    // The hardware orders the two zeros, and a compiler that folds them does not.
    if (const StringRef name = libdeviceName(instruction);
        (name.starts_with("fmin") || name.starts_with("fmax")) &&
        all_of(cast<CallInst>(instruction).args(), IsaPred<ConstantFP>))
      flags.setNoSignedZeros();
    return flags;
  }

  bool needsWork(Instruction &instruction) const {
    if (!isa<FPMathOperator, CallInst>(instruction))
      return false;
    return licencesOf(instruction).any() || unchangedOperand(instruction) ||
           ((plainFlushes || libraryFlushes) && flushes(instruction) &&
            (isFlushable(&instruction) || any_of(instruction.operand_values(), isFlushable)));
  }

  void lower(Instruction &instruction) {
    Value *unchanged = unchangedOperand(instruction);
    const bool flushing = flushes(instruction);
    ir.startAt(instruction);
    if (flushing)
      for (Use &operand : instruction.operands())
        if (isFlushable(operand))
          operand = flushed(operand);
    markOrigin(instruction);

    const SmallVector<Use *> uses(make_pointer_range(instruction.uses()));
    ir.startAt(instruction);
    ir.moveTo(instruction.getParent(), *instruction.getInsertionPointAfterDef());
    Value *result = &instruction;
    if (auto *bits = dyn_cast<BitCastInst>(&instruction))
      result = withAnyNan(*bits);
    if (overflowsAsConstant(instruction)) {
      ir.describeAs("a conversion of a constant that is too large");
      result = ir.opaque(instruction.getType());
    }
    if (flushing && isFlushable(result))
      result = flushSubnormal(ir, result);
    if (unchanged)
      result = ir.CreateSelect(isChangedByArithmetic(unchanged, flushing),
                               either(unchanged, result), result);
    result = licensed(instruction, result);
    markOrigin(instruction);
    for (Use *use : uses)
      use->set(result);
  }

  void markOrigin(const Instruction &instruction) {
    for (const Emitter::Emitted &entry : ir.emitted())
      entry.instruction->setMetadata(originKind, instruction.getMetadata(originKind));
  }

  Value *either(Value *a, Value *b) {
    ir.describeAs("a float operation that the compiler may simplify");
    return ir.CreateSelect(ir.opaque(ir.getInt1Ty()), a, b);
  }

  Value *flushed(Value *operand) {
    if (auto *source = dyn_cast<Instruction>(operand);
        source &&
        (isa<SIToFPInst, UIToFPInst>(source) || (flushes(*source) && !unchangedOperand(*source))))
      return operand;
    Value *result = flushSubnormal(ir, operand);
    // nvcc folds some operations on constants with flushing, and some without.
    return isa<Constant>(result) && result != operand ? either(operand, result) : result;
  }

  Value *isChangedByArithmetic(Value *number, bool flushing) {
    if (!flushing)
      return ir.CreateFCmpUNO(number, number);
    Type *type = number->getType();
    return ir.CreateFCmpULT(ir.CreateUnaryIntrinsic(Intrinsic::fabs, number),
                            ConstantFP::get(type, APFloat::getSmallestNormalized(
                                                      type->getScalarType()->getFltSemantics())));
  }

  Value *withAnyNan(BitCastInst &bits) {
    Value *number = bits.getOperand(0);
    Type *type = number->getType(),
         *word = type->getWithNewType(ir.getIntNTy(type->getScalarSizeInBits()));
    ir.describeAs("a float operation on NaN");
    const APInt quiet = APFloat::getQNaN(type->getScalarType()->getFltSemantics()).bitcastToAPInt();
    Value *nan = ir.CreateOr(ir.opaque(word), ConstantInt::get(word, quiet));
    if (auto *source = dyn_cast<Instruction>(number); source && isAbsolute(*source))
      nan =
          ir.CreateAnd(nan, ConstantInt::get(word, APInt::getSignedMaxValue(quiet.getBitWidth())));
    return ir.CreateBitCast(
        ir.CreateSelect(ir.CreateFCmpUNO(number, number), nan, ir.CreateBitCast(&bits, word)),
        bits.getType());
  }

  /// The result, where the fast-math flags leave it defined.
  Value *licensed(Instruction &instruction, Value *result) {
    const FastMathFlags flags = licencesOf(instruction);
    Type *type = result->getType();
    if (flags.none() || !(type->isFPOrFPVectorTy() || isa<FCmpInst>(instruction)))
      return result;
    ir.describeAs("a float operation with fast-math flags");
    if (flags.allowReassoc() && isa<BinaryOperator>(instruction))
      return ir.opaque(type, result);
    const bool divides = instruction.getOpcode() == Instruction::FDiv;
    instruction.setHasApproxFunc(divides ? flags.approxFunc() || flags.allowReciprocal()
                                         : flags.approxFunc() && isa<CallInst>(instruction));
    if (flags.noSignedZeros() && type->isFPOrFPVectorTy())
      result = ir.CreateSelect(ir.CreateFCmpOEQ(result, ConstantFP::getZero(type)),
                               either(ConstantFP::getZero(type), ConstantFP::getZero(type, true)),
                               result);
    if (!flags.noNaNs() && !flags.noInfs())
      return result;
    const auto isRuledOut = !flags.noInfs()  ? CmpInst::FCMP_UNO
                            : flags.noNaNs() ? CmpInst::FCMP_UEQ
                                             : CmpInst::FCMP_OEQ;
    SmallVector<Value *, 4> numbers{&instruction};
    if (!isa<PHINode, SelectInst>(instruction))
      append_range(numbers, instruction.operand_values());
    for (Value *number : numbers) {
      Type *own = number->getType();
      if (own->isFPOrFPVectorTy() && own->getWithNewType(type->getScalarType()) == type)
        result = ir.CreateSelect(ir.CreateFCmp(isRuledOut,
                                               ir.CreateUnaryIntrinsic(Intrinsic::fabs, number),
                                               ConstantFP::getInfinity(own)),
                                 ir.opaque(type), result);
    }
    return result;
  }

  Emitter &ir;
  const unsigned originKind = ir.getContext().getMDKindID(marker::originMetadata);
  bool plainFlushes, libraryFlushes;
};

} // namespace

void lowerPlainFloats(Emitter &ir) { FloatLowering(ir).run(); }

BareFloat bareFloat(const Value &value) {
  using namespace PatternMatch;
  BareFloat bare{&value, false};
  for (const Value *inner = nullptr;; bare.value = inner) {
    if (match(bare.value, m_FNeg(m_Value(inner))))
      bare.isNegated = !bare.isNegated;
    else if (!match(bare.value,
                    m_Select(m_Value(), m_FMul(m_Value(inner), m_AnyZeroFP()), m_Deferred(inner))))
      return bare;
  }
}

} // namespace kcheck::effects
