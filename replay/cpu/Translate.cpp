#include "replay/cpu/Bytecode.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Verifier.h>

using namespace llvm;

namespace kcheck::replay::cpu {
namespace {

using Opcode = Bytecode::Opcode;
using Operand = Bytecode::Operand;

/// 0 if no register holds the type.
unsigned bitsOf(const Type *type) {
  if (type->isPointerTy())
    return 64;
  const bool isScalar = type->isIntegerTy() || type->isFloatingPointTy();
  return isScalar && type->getScalarSizeInBits() <= 64 ? type->getScalarSizeInBits() : 0;
}

/// Narrower floats may only be passed on.
bool isComputable(const Type *type) {
  return type->isIntegerTy() || type->isFloatTy() || type->isDoubleTy();
}

std::optional<Opcode> arithmeticOf(unsigned opcode) {
  switch (opcode) {
  case Instruction::Add: return Opcode::Add;
  case Instruction::Sub: return Opcode::Subtract;
  case Instruction::Mul: return Opcode::Multiply;
  case Instruction::UDiv: return Opcode::Divide;
  case Instruction::URem: return Opcode::Remainder;
  case Instruction::SDiv: return Opcode::SignedDivide;
  case Instruction::SRem: return Opcode::SignedRemainder;
  case Instruction::Shl: return Opcode::ShiftLeft;
  case Instruction::LShr: return Opcode::ShiftRight;
  case Instruction::AShr: return Opcode::SignedShiftRight;
  case Instruction::And: return Opcode::And;
  case Instruction::Or: return Opcode::Or;
  case Instruction::Xor: return Opcode::Xor;
  case Instruction::FAdd: return Opcode::FloatAdd;
  case Instruction::FSub: return Opcode::FloatSubtract;
  case Instruction::FMul: return Opcode::FloatMultiply;
  case Instruction::FDiv: return Opcode::FloatDivide;
  default: return std::nullopt;
  }
}

Opcode overflowOf(const WithOverflowInst &call) {
  const bool isSigned = call.isSigned();
  if (call.getBinaryOp() == Instruction::Add)
    return isSigned ? Opcode::SignedSumOverflows : Opcode::SumOverflows;
  if (call.getBinaryOp() == Instruction::Sub)
    return isSigned ? Opcode::SignedDifferenceOverflows : Opcode::DifferenceOverflows;
  return isSigned ? Opcode::SignedProductOverflows : Opcode::ProductOverflows;
}

class Translator {
public:
  Translator(const Function &entry, ArrayRef<Symbol> hooks) : entry(entry), hooks(hooks) {}

  std::optional<Bytecode> run() {
    for (unsigned axis = 0; axis < 3; ++axis)
      registers[entry.getArg(2 + axis)] = axis;
    DenseMap<const BasicBlock *, uint32_t> starts;
    for (const BasicBlock &block : entry) {
      starts[&block] = code.operations.size();
      for (const Instruction &instruction : block)
        if (!translate(instruction) || hasFailed)
          return std::nullopt;
    }
    for (const auto &[jump, block] : jumps)
      code.operations[jump].target = starts.lookup(block);
    return std::move(code);
  }

private:
  /// Each value has a second register behind its own: for a phi's next value, for whether it has
  /// overflowed, or for a step on the way.
  uint32_t registerOf(const Value *value) {
    const auto [found, isNew] = registers.try_emplace(value, code.registers);
    code.registers += isNew ? 2 : 0;
    return found->second;
  }

  Operand number(uint64_t value) {
    code.constants.push_back(value);
    return 2 * code.constants.size() - 1;
  }

  Operand operand(const Value *value) {
    hasFailed |= bitsOf(value->getType()) == 0;
    if (hasFailed)
      return 0;
    if (isa<Instruction>(value) || (isa<Argument>(value) && registers.contains(value)))
      return 2 * registerOf(value);
    if (const auto *integer = dyn_cast<ConstantInt>(value))
      return number(integer->getZExtValue());
    if (const auto *real = dyn_cast<ConstantFP>(value))
      return number(real->getValueAPF().bitcastToAPInt().getZExtValue());
    if (const auto *address = dyn_cast<ConstantExpr>(value);
        address && address->getOpcode() == Instruction::IntToPtr)
      return operand(address->getOperand(0));
    hasFailed = !isa<ConstantPointerNull, UndefValue>(value);
    return number(0);
  }

  /// Returns the result as an operand.
  Operand emit(Opcode opcode, unsigned bits, uint32_t target, std::array<Operand, 3> operands) {
    code.operations.push_back({opcode, static_cast<uint8_t>(bits), target, operands});
    return 2 * target;
  }

  Operand compare(CmpInst::Predicate predicate, const Value *left, const Value *right,
                  uint32_t target) {
    if (ICmpInst::isGT(predicate) || ICmpInst::isLE(predicate))
      std::swap(left, right);
    const Operand result = emit(ICmpInst::isEquality(predicate) ? Opcode::Equal
                                : ICmpInst::isSigned(predicate) ? Opcode::SignedLess
                                                                : Opcode::Less,
                                bitsOf(left->getType()), target, {operand(left), operand(right)});
    if (predicate == CmpInst::ICMP_NE || ICmpInst::isGE(predicate) || ICmpInst::isLE(predicate))
      emit(Opcode::Xor, 1, target, {result, number(1)});
    return result;
  }

  void jumpIfEqual(Operand left, Operand right, const BasicBlock *block) {
    jumps.emplace_back(code.operations.size(), block);
    emit(Opcode::Jump, 64, 0, {left, right});
  }

  bool translateTerminator(const Instruction &terminator) {
    const BasicBlock *block = terminator.getParent();
    for (const BasicBlock *next : successors(block))
      for (const PHINode &phi : next->phis())
        emit(Opcode::Copy, 64, registerOf(&phi) + 1,
             {operand(phi.getIncomingValueForBlock(block))});
    // The machine has stopped a thread before it gets to `unreachable`.
    if (isa<ReturnInst, UnreachableInst>(terminator)) {
      emit(Opcode::Return, 64, 0, {});
      return true;
    }
    if (const auto *choice = dyn_cast<SwitchInst>(&terminator)) {
      for (const auto &option : choice->cases())
        jumpIfEqual(operand(choice->getCondition()), operand(option.getCaseValue()),
                    option.getCaseSuccessor());
    } else if (const auto *branch = dyn_cast<BranchInst>(&terminator); !branch) {
      return false;
    } else if (branch->isConditional()) {
      jumpIfEqual(operand(branch->getCondition()), number(0), branch->getSuccessor(1));
    }
    jumpIfEqual(0, 0, terminator.getSuccessor(0));
    return true;
  }

  bool translateCall(const CallInst &call) {
    const uint32_t result = registerOf(&call);
    if (const auto *checked = dyn_cast<WithOverflowInst>(&call)) {
      const unsigned bits = bitsOf(checked->getLHS()->getType());
      const std::array operands{operand(checked->getLHS()), operand(checked->getRHS()), Operand()};
      emit(*arithmeticOf(checked->getBinaryOp()), bits, result, operands);
      emit(overflowOf(*checked), bits, result + 1, operands);
      return true;
    }
    if (const auto *extreme = dyn_cast<MinMaxIntrinsic>(&call)) {
      const Value *left = extreme->getLHS(), *right = extreme->getRHS();
      emit(Opcode::Select, 64, result,
           {compare(extreme->getPredicate(), left, right, result + 1), operand(left),
            operand(right)});
      return true;
    }
    if (call.getIntrinsicID() == Intrinsic::fma) {
      emit(Opcode::FloatFusedMultiplyAdd, bitsOf(call.getType()), result,
           {operand(call.getOperand(0)), operand(call.getOperand(1)), operand(call.getOperand(2))});
      return isComputable(call.getType());
    }
    const Function *callee = call.getCalledFunction();
    const auto *hook = find_if(
        hooks, [&](const Symbol &each) { return callee && callee->getName() == each.name; });
    if (hook == hooks.end() || call.arg_size() > 1 + Bytecode::Call::mostArguments)
      return false;
    Bytecode::Call made{hook->address, result, call.arg_size() - 1};
    for (const auto [place, argument] : zip(made.arguments, drop_begin(call.args())))
      place = operand(argument);
    emit(Opcode::Call, 64, code.calls.size(), {});
    code.calls.push_back(made);
    return true;
  }

  /// The index of the slot that a pointer names, if it does.
  std::optional<uint64_t> slotAt(const Value *pointer) const {
    if (pointer == entry.getArg(1))
      return 0;
    const auto *element = dyn_cast<GetElementPtrInst>(pointer);
    if (!element || element->getPointerOperand() != entry.getArg(1))
      return std::nullopt;
    return cast<ConstantInt>(element->getOperand(1))->getZExtValue() / sizeof(uint64_t);
  }

  bool translate(const Instruction &instruction) {
    if (instruction.isTerminator())
      return translateTerminator(instruction);
    if (const auto *call = dyn_cast<CallInst>(&instruction))
      return translateCall(*call);
    const unsigned bits = bitsOf(instruction.getType());
    if (bits == 0)
      return false;
    const uint32_t result = registerOf(&instruction);
    const auto input = [&](unsigned index) { return operand(instruction.getOperand(index)); };
    const auto extended = [&](unsigned index) {
      return emit(Opcode::SignExtend, bitsOf(instruction.getOperand(index)->getType()), result + 1,
                  {input(index)});
    };
    switch (instruction.getOpcode()) {
    case Instruction::PHI: emit(Opcode::Copy, bits, result, {2 * (result + 1)}); return true;
    case Instruction::SExt: emit(Opcode::Copy, bits, result, {extended(0)}); return true;
    case Instruction::ZExt:
    case Instruction::Trunc:
    case Instruction::BitCast:
    case Instruction::PtrToInt:
    case Instruction::IntToPtr:
    case Instruction::Freeze: emit(Opcode::Copy, bits, result, {input(0)}); return true;
    case Instruction::Select:
      emit(Opcode::Select, bits, result, {input(0), input(1), input(2)});
      return true;
    case Instruction::ICmp:
      compare(cast<ICmpInst>(instruction).getPredicate(), instruction.getOperand(0),
              instruction.getOperand(1), result);
      return true;
    case Instruction::FCmp: {
      const Type *type = instruction.getOperand(0)->getType();
      emit(Opcode::FloatCompare, bitsOf(type), result,
           {input(0), input(1), number(cast<FCmpInst>(instruction).getPredicate())});
      return isComputable(type);
    }
    case Instruction::FNeg:
      emit(Opcode::Xor, bits, result, {input(0), number(uint64_t{1} << (bits - 1))});
      return true;
    case Instruction::GetElementPtr:
      if (!cast<GetElementPtrInst>(instruction).getSourceElementType()->isIntegerTy(8) ||
          instruction.getNumOperands() != 2)
        return false;
      if (!slotAt(&instruction))
        emit(Opcode::Add, bits, result,
             {input(0),
              bitsOf(instruction.getOperand(1)->getType()) == 64 ? input(1) : extended(1)});
      return true;
    case Instruction::Load: {
      const std::optional<uint64_t> slot = slotAt(instruction.getOperand(0));
      emit(Opcode::Slot, bits, result, {number(slot.value_or(0))});
      return slot.has_value();
    }
    case Instruction::ExtractValue: {
      const auto &part = cast<ExtractValueInst>(instruction);
      const Value *pair = part.getAggregateOperand();
      emit(Opcode::Copy, bits, result, {2 * (registerOf(pair) + part.getIndices().front())});
      return isa<WithOverflowInst>(pair);
    }
    default:
      const std::optional<Opcode> opcode = arithmeticOf(instruction.getOpcode());
      if (opcode)
        emit(*opcode, bits, result, {input(0), input(1)});
      return opcode && isComputable(instruction.getType());
    }
  }

  const Function &entry;
  ArrayRef<Symbol> hooks;
  Bytecode code;
  DenseMap<const Value *, uint32_t> registers;
  std::vector<std::pair<size_t, const BasicBlock *>> jumps;
  /// Whether an operand was one that bytecode lacks.
  bool hasFailed = false;
};

} // namespace

std::optional<Bytecode> translate(const Function &entry, ArrayRef<Symbol> hooks) {
  std::optional<Bytecode> code = Translator(entry, hooks).run();
  return code && !verifyFunction(entry) ? std::move(code) : std::nullopt;
}

} // namespace kcheck::replay::cpu
