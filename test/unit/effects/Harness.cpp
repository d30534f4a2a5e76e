#include "Harness.h"

#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/ValueSymbolTable.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>

#include <cmath>

using namespace llvm;

namespace kcheck::effects::test {
namespace {

/// The one-operand float intrinsics that LLVM does not fold for every type or value.
Constant *foldUnary(Intrinsic::ID id, ConstantFP &operand) {
  APFloat value = operand.getValue();
  switch (id) {
  case Intrinsic::fabs: value.clearSign(); break;
  case Intrinsic::floor: value.roundToIntegral(RoundingMode::TowardNegative); break;
  case Intrinsic::ceil: value.roundToIntegral(RoundingMode::TowardPositive); break;
  case Intrinsic::trunc: value.roundToIntegral(RoundingMode::TowardZero); break;
  case Intrinsic::roundeven: value.roundToIntegral(RoundingMode::NearestTiesToEven); break;
  case Intrinsic::sqrt:
    return ConstantFP::get(operand.getType(), std::sqrt(value.convertToDouble()));
  default: return nullptr;
  }
  return ConstantFP::get(operand.getType(), value);
}

class Interpreter {
public:
  Interpreter(Function &function, const std::vector<uint64_t> &arguments, unsigned thread)
      : function(function), layout(function.getDataLayout()), thread(thread) {
    for (auto [parameter, bits] : zip_equal(function.args(), arguments))
      values[&parameter] = fromBits(APInt(64, bits), parameter.getType());
  }

  Trace run() {
    BasicBlock *block = &function.getEntryBlock(), *previous = nullptr;
    for (unsigned steps = 0; block && steps < 1000; ++steps) {
      SmallVector<std::pair<Value *, Constant *>> entering;
      for (PHINode &phi : block->phis())
        entering.emplace_back(&phi, valueOf(phi.getIncomingValueForBlock(previous)));
      for (auto [phi, value] : entering)
        values[phi] = value;
      for (Instruction &instruction : *block)
        if (!isa<PHINode>(instruction) && !instruction.isTerminator())
          execute(instruction);
      previous = std::exchange(block, successor(*block->getTerminator()));
    }
    return trace;
  }

  Constant *valueOf(Value *value) const {
    return isa<Constant>(value) ? cast<Constant>(value) : values.lookup(value);
  }

  void note(const Access &access, Lines &events) const {
    auto *bytes = dyn_cast_or_null<ConstantInt>(valueOf(access.bytes));
    if (bytes && bytes->isZero())
      return;
    const char *kinds[] = {"read ", "write ", "atomic "};
    events.push_back(kinds[static_cast<int>(access.kind)] + place(valueOf(access.pointer)) + " " +
                     (bytes ? std::to_string(bytes->getZExtValue()) : "?") + "/" +
                     std::to_string(access.alignment) + (access.asynchronous ? " async" : ""));
  }

private:
  Constant *fromBits(const APInt &bits, Type *type) const {
    APInt fitted = bits.zextOrTrunc(layout.getTypeSizeInBits(type));
    return ConstantFoldCastOperand(type->isPointerTy() ? Instruction::IntToPtr
                                                       : Instruction::BitCast,
                                   ConstantInt::get(type->getContext(), fitted), type, layout);
  }

  std::string place(Constant *pointer) const {
    int64_t offset = 0;
    while (auto *step = dyn_cast_or_null<ConstantExpr>(pointer)) {
      APInt distance(
          step->getType()->isPointerTy() ? layout.getIndexTypeSizeInBits(step->getType()) : 1, 0);
      auto *element = dyn_cast<GEPOperator>(step);
      if (step->getOpcode() == Instruction::Add)
        distance = step->getOperand(1)->getUniqueInteger();
      else if (element ? !element->accumulateConstantOffset(layout, distance) : !step->isCast())
        break;
      offset += distance.getSExtValue();
      pointer = step->getOperand(0);
    }
    return isa_and_nonnull<GlobalVariable>(pointer)
               ? pointer->getName().str() + "+" + std::to_string(offset)
               : "?";
  }

  BasicBlock *successor(Instruction &terminator) {
    if (auto *branch = dyn_cast<BranchInst>(&terminator)) {
      if (branch->isUnconditional())
        return branch->getSuccessor(0);
      auto *condition = dyn_cast_or_null<ConstantInt>(valueOf(branch->getCondition()));
      if (!condition)
        trace.events.emplace_back("undecided branch");
      return condition ? branch->getSuccessor(condition->isZero()) : nullptr;
    }
    Constant *result = terminator.getNumOperands() ? valueOf(terminator.getOperand(0)) : nullptr;
    if (auto *number = dyn_cast_or_null<ConstantFP>(result))
      trace.result = number->getValue().bitcastToAPInt().getZExtValue();
    if (auto *integer = dyn_cast_or_null<ConstantInt>(result))
      trace.result = integer->getZExtValue();
    return nullptr;
  }

  void execute(Instruction &instruction) {
    for (const Access &access : accessesOf(instruction))
      note(access, trace.events);
    values[&instruction] = compute(instruction);
  }

  Constant *compute(Instruction &instruction) {
    Type *type = instruction.getType();
    if (isa<LoadInst>(instruction))
      return fromBits(APInt::getSplat(256, APInt(8, 0x81)), type);
    auto *call = dyn_cast<CallBase>(&instruction);
    if (call && classify(*call) != CallKind::Pure)
      return computeCall(*call);
    SmallVector<Constant *> operands;
    for (Value *operand : instruction.operands())
      operands.push_back(valueOf(operand));
    if (isa<SelectInst>(instruction) && isa_and_nonnull<ConstantInt>(operands[0]))
      return operands[operands[0]->isOneValue() ? 1 : 2];
    if (instruction.mayReadOrWriteMemory() || is_contained(operands, nullptr))
      return nullptr;
    // LLVM's folder, unlike its back end for PTX, lets a signalling NaN win.
    if (call && is_contained({Intrinsic::minnum, Intrinsic::maxnum}, call->getIntrinsicID()) &&
        (operands[0]->isNaN() || operands[1]->isNaN()))
      return operands[operands[0]->isNaN() ? 1 : 0];
    if (auto *number = call ? dyn_cast<ConstantFP>(operands[0]) : nullptr)
      if (Constant *folded = foldUnary(call->getIntrinsicID(), *number))
        return folded;
    return ConstantFoldInstOperands(&instruction, operands, layout);
  }

  Constant *computeCall(CallBase &call) {
    StringRef name = call.getCalledOperand()->getName();
    auto event = [&](const char *kind, const std::string &what) {
      trace.events.push_back(kind + what);
    };
    switch (classify(call)) {
    case CallKind::Register:
      // Blocks are 16 x 8 x 1.
      return ConstantInt::get(call.getType(), name.ends_with(".tid.x")    ? thread % 16
                                              : name.ends_with(".tid.y")  ? thread / 16
                                              : name.ends_with(".ntid.x") ? 16
                                              : name.ends_with(".ntid.y") ? 8
                                                                          : 0);
    case CallKind::Unknown: event("unknown ", describe(call)); break;
    case CallKind::Trap: event("trap ", describe(call)); break;
    case CallKind::Requirement:
      if (const Requirement requirement = *requirementOf(call);
          isa_and_nonnull<ConstantInt>(valueOf(requirement.condition)) &&
          valueOf(requirement.condition)->isZeroValue())
        event("needs ", requirement.need.str());
      break;
    case CallKind::Ordering: event("ordering ", describe(call)); break;
    case CallKind::Barrier: event("barrier ", spell(call)); break;
    case CallKind::Shuffle: event("shuffle ", spell(call)); break;
    case CallKind::Warp: event("warp ", spell(call)); break;
    default: break;
    }
    return nullptr;
  }

  std::string spell(CallBase &call) const {
    std::string text =
        call.getCalledOperand()
            ->getName()
            .rsplit(exchangeOf(call) && exchangeOf(call)->lane ? "shuffle." : "nvvm.")
            .second.str();
    for (Value *argument : call.args()) {
      auto *number = dyn_cast_or_null<ConstantInt>(valueOf(argument));
      text += " " + (number ? std::to_string(number->getZExtValue()) : "?");
    }
    return text;
  }

  Function &function;
  const DataLayout &layout;
  unsigned thread;
  DenseMap<Value *, Constant *> values;
  Trace trace;
};

void expectValid(const Function &function) {
  std::string problems;
  raw_string_ostream stream(problems);
  EXPECT_FALSE(verifyFunction(function, &stream)) << problems;
}

} // namespace

Lowered::Lowered(const std::string &ir, const std::string &layout) {
  std::string whole = "target datalayout = \"" + layout +
                      "\"\n"
                      "@g = external addrspace(1) global [0 x i8], align 256\n"
                      "@s = external addrspace(3) global [0 x i8], align 16\n" +
                      ir;
  SMDiagnostic error;
  module = parseAssemblyString(whole, error, context);
  if (!module)
    throw std::invalid_argument(error.getMessage().str() + " in " + error.getLineContents().str());
  original = module->getFunction("k");
  lowered = lower(*original);
  expectValid(*lowered);
}

Trace Lowered::run(const std::vector<uint64_t> &arguments, unsigned thread) const {
  return Interpreter(*lowered, arguments, thread).run();
}

std::optional<Lines> Lowered::predict(const std::vector<uint64_t> &arguments, unsigned thread) {
  std::vector<PredicatedAccess> all;
  for (Instruction &instruction : make_early_inc_range(instructions(*original))) {
    auto footprint = emitFootprint(instruction);
    if (!footprint)
      return std::nullopt;
    append_range(all, footprint->accesses);
  }
  expectValid(*original);
  EXPECT_EQ(original->size(), 1U);
  Interpreter interpreter(*original, arguments, thread);
  interpreter.run();
  Lines events;
  for (const PredicatedAccess &access : all)
    if (interpreter.valueOf(access.predicate)->isOneValue())
      interpreter.note(access, events);
  return events;
}

const Value &Lowered::value(StringRef name) const {
  const Value *found = lowered->getValueSymbolTable()->lookup(name);
  if (!found)
    throw std::invalid_argument("no value named " + name.str());
  return *found;
}

std::string Lowered::text() const {
  std::string printed;
  raw_string_ostream(printed) << *lowered;
  return printed;
}

std::string assemblyFunction(const std::string &ptx, unsigned resultBits,
                             const std::vector<unsigned> &sourceBits) {
  auto letter = [](unsigned bits) {
    return bits == 1 ? "b" : bits == 16 ? "h" : bits == 32 ? "r" : "l";
  };
  std::string type = "i" + std::to_string(resultBits), parameters, escaped;
  std::string constraints = std::string("=") + letter(resultBits);
  for (auto [index, bits] : enumerate(sourceBits)) {
    parameters += (index ? ", i" : "i") + std::to_string(bits) + " %a" + std::to_string(index);
    constraints += std::string(",") + letter(bits);
  }
  raw_string_ostream stream(escaped);
  printEscapedString(ptx, stream);
  return "define " + type + " @k(" + parameters + ") {\n %r = call " + type + " asm \"" + escaped +
         "\", \"" + constraints + "\"(" + parameters + ")\n ret " + type + " %r\n}";
}

} // namespace kcheck::effects::test
