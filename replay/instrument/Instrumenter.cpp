#include "replay/instrument/Instrumenter.h"

#include "replay/instrument/Semantics.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace kcheck::instrument {
namespace {

Value *select(Builder &builder, Value *condition, Value *ifTrue, Value *ifFalse) {
  if (const auto *known = dyn_cast<ConstantInt>(condition))
    return known->isOne() ? ifTrue : ifFalse;
  return ifTrue == ifFalse ? ifTrue : builder.CreateSelect(condition, ifTrue, ifFalse);
}

/// Where the member at `indices` starts among the lanes of an aggregate.
size_t firstLane(ArrayRef<Lane> lanes, ArrayRef<unsigned> indices) {
  return count_if(lanes, [&](const Lane &lane) {
    return std::ranges::lexicographical_compare(lane.path, indices);
  });
}

auto inputsOf(Instruction &instruction) {
  auto *call = dyn_cast<CallBase>(&instruction);
  return call ? call->args() : instruction.operands();
}

} // namespace

KernelCopy::KernelCopy(const Function &kernel) {
  ValueToValueMapTy copies;
  const bool callsOthers = any_of(instructions(kernel), [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    return call && !call->isInlineAsm() && (!callee || !callee->isDeclaration());
  });
  module = CloneModule(*kernel.getParent(), copies, [&](const GlobalValue *global) {
    return callsOthers || global == &kernel || isa<GlobalVariable>(global);
  });
  function = cast<Function>(copies[&kernel]);
  for (const Instruction &instruction : instructions(kernel))
    originals[copies[&instruction]] = &instruction;
  for (const GlobalVariable &global : kernel.getParent()->globals())
    originals[copies[&global]] = &global;
  StripDebugInfo(*module);
}

KernelCopy::KernelCopy(KernelCopy &&) noexcept = default;
KernelCopy::~KernelCopy() = default;

Instrumenter::Instrumenter(KernelCopy &copy, const launch::Signature &signature,
                           IntegerType *taintType, bool hasTables)
    : copy(copy), function(*copy.function), signature(signature),
      layout(copy.module->getDataLayout()), objects(function, signature, hasTables),
      taintType(taintType) {}

void Instrumenter::need(Value *value) {
  SmallVector<Value *> pending{value};
  while (!pending.empty()) {
    auto *instruction = dyn_cast<Instruction>(pending.pop_back_val());
    if (instruction && needed.insert(instruction).second && isComputed(*instruction))
      append_range(pending, inputsOf(*instruction));
  }
}

void Instrumenter::rewrite() {
  std::vector<Instruction *> order;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    append_range(order, make_pointer_range(*block));

  std::vector<Instruction *> computed;
  for (Instruction *instruction : order) {
    Builder builder(instruction);
    if (!isComputed(*instruction)) {
      visit(builder, *instruction);
    } else if (isNeeded(*instruction)) {
      define(*instruction, propagate(builder, *instruction));
      computed.push_back(instruction);
    }
  }
  for (Instruction *instruction : computed)
    if (auto *phi = dyn_cast<PHINode>(instruction))
      finishPhi(*phi);

  // A replacement may itself be replaced, and then comes earlier in the list.
  for (const auto &[instruction, replacement] : reverse(replacements))
    if (!instruction->use_empty())
      instruction->replaceAllUsesWith(replacement ? replacement
                                                  : Constant::getNullValue(instruction->getType()));
  for (const auto &[instruction, replacement] : replacements)
    instruction->eraseFromParent();
  for (Instruction *instruction : computed)
    pinSemantics(*instruction);
}

void Instrumenter::replace(Instruction &instruction, Value *replacement) {
  replacements.emplace_back(&instruction, replacement);
}

Shadows Instrumenter::uniform(const Value &value, Value *taint) {
  const unsigned origin = objects.originOf(value);
  Constant *object = ConstantInt::get(Type::getInt32Ty(value.getContext()),
                                      origin == someObject ? noObject : origin);
  return Shadows(lanesOf(value.getType(), layout).size(), {taint, object});
}

Shadows Instrumenter::shadowsOf(Value *value) {
  if (const auto known = shadows.find(value); known != shadows.end())
    return known->second;
  Type *type = value->getType();
  if (!isa<Constant>(value) || (!type->isAggregateType() && !type->isVectorTy()))
    return uniform(*value, isa<UndefValue>(value) ? undefined() : clean());
  Builder folder(value->getContext());
  Shadows lanes;
  for (const Lane &lane : lanesOf(type, layout))
    lanes.push_back(shadowsOf(extractLane(folder, value, lane)).front());
  return lanes;
}

Value *Instrumenter::join(Builder &builder, Value *left, Value *right) {
  if (isClean(left) || left == right)
    return right;
  return isClean(right) ? left : merge(builder, left, right);
}

Value *Instrumenter::taintOf(Builder &builder, ArrayRef<Value *> values) {
  Value *taint = clean();
  for (Value *value : values)
    for (const Shadow &lane : shadowsOf(value))
      taint = join(builder, taint, lane.taint);
  return taint;
}

Shadows Instrumenter::propagate(Builder &builder, Instruction &instruction) {
  Shadows lanes;
  if (auto *phi = dyn_cast<PHINode>(&instruction))
    lanes = startPhi(builder, *phi);
  else if (auto *bitCast = dyn_cast<BitCastInst>(&instruction))
    lanes = regroupLanes(builder, *bitCast);
  else if (isa<SelectInst, ExtractElementInst, InsertElementInst, ShuffleVectorInst,
               ExtractValueInst, InsertValueInst>(instruction))
    lanes = moveLanes(builder, instruction);
  else
    lanes = computeLanes(builder, instruction);

  if (const unsigned origin = objects.originOf(instruction); origin != someObject)
    for (Shadow &lane : lanes)
      lane.object = builder.getInt32(origin);
  return lanes;
}

Shadows Instrumenter::startPhi(Builder &builder, PHINode &phi) {
  Shadows lanes = uniform(phi, nullptr);
  for (Shadow &lane : lanes) {
    lane.taint = builder.CreatePHI(taintType, phi.getNumIncomingValues());
    if (objects.originOf(phi) == someObject)
      lane.object = builder.CreatePHI(builder.getInt32Ty(), phi.getNumIncomingValues());
  }
  return lanes;
}

void Instrumenter::finishPhi(PHINode &phi) {
  const Shadows lanes = shadowsOf(&phi);
  for (const auto [input, block] : zip(phi.incoming_values(), phi.blocks())) {
    for (const auto [lane, incoming] : zip(lanes, shadowsOf(input))) {
      cast<PHINode>(lane.taint)->addIncoming(incoming.taint, block);
      if (auto *object = dyn_cast<PHINode>(lane.object))
        object->addIncoming(incoming.object, block);
    }
  }
}

Shadow Instrumenter::choose(Builder &builder, Value *condition, Value *conditionTaint,
                            Shadow ifTrue, Shadow ifFalse) {
  Value *taint = select(builder, condition, ifTrue.taint, ifFalse.taint);
  Value *object = select(builder, condition, ifTrue.object, ifFalse.object);
  if (isClean(conditionTaint))
    return {taint, object};
  // A made-up condition may have chosen an arm that a GPU does not.
  if (!isClean(taint))
    taint = select(builder, isMadeUp(builder, conditionTaint), clean(), taint);
  return {join(builder, conditionTaint, taint), object};
}

Shadows Instrumenter::moveLanes(Builder &builder, Instruction &instruction) {
  const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  const auto indexIs = [&](Value *index, size_t lane) {
    return builder.CreateICmpEQ(builder.CreateZExtOrTrunc(index, builder.getInt64Ty()),
                                builder.getInt64(lane));
  };
  const Shadow missing{undefined(), builder.getInt32(noObject)};
  const Shadows first = shadowsOf(operand(0));
  Shadows result;

  if (isa<SelectInst>(instruction)) {
    const Shadows ifTrue = shadowsOf(operand(1)), ifFalse = shadowsOf(operand(2));
    const auto conditions = lanesOf(operand(0)->getType(), layout);
    for (size_t i = 0; i < ifTrue.size(); ++i) {
      const size_t c = conditions.size() == 1 ? 0 : i;
      result.push_back(choose(builder, extractLane(builder, operand(0), conditions[c]),
                              first[c].taint, ifTrue[i], ifFalse[i]));
    }
  } else if (isa<ExtractElementInst>(instruction)) {
    Value *indexTaint = taintOf(builder, operand(1));
    result = {missing};
    for (size_t i = 0; i < first.size(); ++i)
      result[0] = choose(builder, indexIs(operand(1), i), indexTaint, first[i], result[0]);
  } else if (isa<InsertElementInst>(instruction)) {
    Value *indexTaint = taintOf(builder, operand(2));
    const Shadow element = shadowsOf(operand(1)).front();
    for (size_t i = 0; i < first.size(); ++i)
      result.push_back(choose(builder, indexIs(operand(2), i), indexTaint, element, first[i]));
  } else if (const auto *shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) {
    Shadows both = first;
    append_range(both, shadowsOf(operand(1)));
    for (const int source : shuffle->getShuffleMask())
      result.push_back(source < 0 ? missing : both[source]);
  } else if (const auto *extract = dyn_cast<ExtractValueInst>(&instruction)) {
    const size_t start = firstLane(lanesOf(operand(0)->getType(), layout), extract->getIndices());
    append_range(result, ArrayRef(first).slice(start, lanesOf(extract->getType(), layout).size()));
  } else {
    const size_t start = firstLane(lanesOf(instruction.getType(), layout),
                                   cast<InsertValueInst>(instruction).getIndices());
    result = first;
    llvm::copy(shadowsOf(operand(1)), result.begin() + start);
  }
  return result;
}

Shadows Instrumenter::regroupLanes(Builder &builder, BitCastInst &cast) {
  const Shadows inputs = shadowsOf(cast.getOperand(0));
  Shadows result = uniform(cast, clean());
  for (size_t i = 0; i < result.size(); ++i) {
    const size_t start = i * inputs.size() / result.size();
    for (size_t j = start; j * result.size() < (i + 1) * inputs.size(); ++j)
      result[i].taint = join(builder, result[i].taint, inputs[j].taint);
    if (start * result.size() == i * inputs.size())
      result[i].object = inputs[start].object;
  }
  return result;
}

Shadows Instrumenter::computeLanes(Builder &builder, Instruction &instruction) {
  const auto lanes = lanesOf(instruction.getType(), layout);
  Shadows result = uniform(instruction, clean());
  SmallVector<Shadows, 3> inputs;
  for (Value *input : inputsOf(instruction)) {
    inputs.push_back(shadowsOf(input));
    if (inputs.back().size() != lanes.size() || instruction.getType()->isAggregateType())
      inputs.back().assign(lanes.size(), {taintOf(builder, input), inputs.back().empty()
                                                                       ? builder.getInt32(noObject)
                                                                       : inputs.back()[0].object});
  }

  const Derivation derivation =
      objects.originOf(instruction) == someObject ? derivationOf(instruction) : Derivation::None;
  for (size_t i = 0; i < lanes.size(); ++i) {
    auto &[taint, object] = result[i];
    for (const Shadows &input : inputs)
      taint = join(builder, taint, input[i].taint);
    // A clean operand that settles an `and` or an `or` of conditions hides the other.
    if (const unsigned opcode = instruction.getOpcode();
        (opcode == Instruction::And || opcode == Instruction::Or) &&
        instruction.getType()->isIntOrIntVectorTy(1) && !isClean(taint))
      for (const unsigned side : {0, 1}) {
        Value *settles =
            builder.CreateICmpEQ(extractLane(builder, instruction.getOperand(side), lanes[i]),
                                 builder.getInt1(opcode == Instruction::Or));
        Value *isSound = builder.CreateICmpEQ(inputs[side][i].taint, clean());
        taint = select(builder, builder.CreateAnd(isSound, settles), clean(), taint);
      }

    if (derivation == Derivation::First) {
      object = inputs[0][i].object;
    } else if (derivation != Derivation::None) {
      Value *left = inputs[0][i].object, *right = inputs[1][i].object;
      Value *none = builder.getInt32(noObject);
      Value *leftIsPlain = builder.CreateIsNull(left), *rightIsPlain = builder.CreateIsNull(right);
      object = select(builder, rightIsPlain, left,
                      derivation == Derivation::Either ? select(builder, leftIsPlain, right, none)
                                                       : none);
    }

    const auto flags = effects::flagsOf(instruction);
    if (!canOverflow(instruction) && flags.empty())
      continue;
    Value *left = extractLane(builder, instruction.getOperand(0), lanes[i]);
    Value *right = isa<BinaryOperator, ICmpInst>(instruction)
                       ? extractLane(builder, instruction.getOperand(1), lanes[i])
                       : nullptr;
    const auto markIf = [&, &taint = taint](Failure failure, Value *failed) {
      if (failed != builder.getFalse())
        taint = mark(builder, instruction, failure, failed, taint);
    };
    if (canOverflow(instruction))
      markIf(Failure::Overflow, emitOverflows(builder, instruction, left, right));
    if (instruction.isIntDivRem())
      markIf(Failure::ZeroDivisor, builder.CreateIsNull(right));
    for (const effects::Flag flag : flags)
      markIf(Failure::BrokenFlag, emitBreaks(builder, flag, instruction, left, right));
  }
  return result;
}

} // namespace kcheck::instrument
