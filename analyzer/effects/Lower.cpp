#include "analyzer/effects/CallExpander.h"
#include "analyzer/effects/Effects.h"
#include "analyzer/effects/IndexFlow.h"
#include "analyzer/effects/PlainFloats.h"
#include "analyzer/effects/Promises.h"
#include "analyzer/effects/Protocols.h"
#include "analyzer/frontend/Prepare.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

/// Whether an emitted instruction matters only through its result.
bool onlyComputes(const Instruction &instruction) {
  auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return !instruction.isTerminator() && !instruction.mayReadOrWriteMemory();
  CallKind kind = classify(*call);
  return kind == CallKind::Pure || kind == CallKind::Register || kind == CallKind::Opaque ||
         kind == CallKind::Arbitrary;
}

void replaceCall(Emitter &ir, CallInst &call, const Results &results) {
  if (!call.getType()->isStructTy()) {
    if (!results.empty())
      call.replaceAllUsesWith(results.front());
    return;
  }
  for (User *user : make_early_inc_range(call.users()))
    if (auto *field = dyn_cast<ExtractValueInst>(user); field && field->getNumIndices() == 1) {
      field->replaceAllUsesWith(results[field->getIndices().front()]);
      field->eraseFromParent();
    }
  if (call.use_empty())
    return;
  Value *whole = Constant::getNullValue(call.getType());
  for (auto [index, result] : enumerate(results))
    whole = ir.CreateInsertValue(whole, result, index);
  call.replaceAllUsesWith(whole);
}

/// libdevice tests the compiler's settings all over. Only the chosen side is ever compiled.
void foldSettings(ArrayRef<WeakVH> tests) {
  for (Value *value : tests) {
    auto *test = dyn_cast_or_null<ICmpInst>(value);
    if (!test || !all_of(test->operands(), IsaPred<ConstantInt>))
      continue;
    bool holds =
        ICmpInst::compare(cast<ConstantInt>(test->getOperand(0))->getValue(),
                          cast<ConstantInt>(test->getOperand(1))->getValue(), test->getPredicate());
    SmallVector<WeakVH> users(test->users());
    test->replaceAllUsesWith(ConstantInt::getBool(test->getContext(), holds));
    test->eraseFromParent();
    for (Value *user : users) {
      if (auto *branch = dyn_cast_or_null<BranchInst>(user)) {
        ConstantFoldTerminator(branch->getParent());
      } else if (auto *select = dyn_cast_or_null<SelectInst>(user);
                 select && isa<ConstantInt>(select->getCondition())) {
        bool first = cast<ConstantInt>(select->getCondition())->isOne();
        select->replaceAllUsesWith(first ? select->getTrueValue() : select->getFalseValue());
        select->eraseFromParent();
      }
    }
  }
}

bool asksForSetting(const CallInst &call) {
  StringRef name = call.getCalledOperand()->getName();
  return name == "__nvvm_reflect" || name == "llvm.nvvm.reflect";
}

bool copiesThroughMap(const CallInst *call) {
  const auto *code = dyn_cast<InlineAsm>(call->getCalledOperand());
  return code && code->getAsmString().contains("async.bulk.tensor");
}

/// The instructions that the values need, among those emitted; nothing if one of them cannot run
/// ahead of the original.
std::optional<DenseSet<Instruction *>> sliceFor(const Emitter &ir, SmallVector<Value *> pending) {
  DenseSet<Instruction *> fresh, needed;
  for (const Emitter::Emitted &entry : ir.emitted())
    fresh.insert(entry.instruction);
  while (!pending.empty()) {
    auto *instruction = dyn_cast<Instruction>(pending.pop_back_val());
    if (!fresh.contains(instruction) || !needed.insert(instruction).second)
      continue;
    auto *call = dyn_cast<CallBase>(instruction);
    if (call ? classify(*call) != CallKind::Pure && classify(*call) != CallKind::Register
             : !onlyComputes(*instruction))
      return std::nullopt;
    append_range(pending, instruction->operands());
  }
  return needed;
}

bool isUnknownCall(const Instruction &instruction) {
  auto *call = dyn_cast<CallBase>(&instruction);
  return call && classify(*call) == CallKind::Unknown;
}

/// No launch states the bytes of a struct parameter that lie in none of its leaves.
void forgetUnstatedBytes(Emitter &ir) {
  const auto isParameter = [](const Value *pointer) {
    const auto *argument = dyn_cast<Argument>(getUnderlyingObject(pointer));
    return argument && argument->hasByValAttr();
  };
  for (Instruction &instruction : make_early_inc_range(instructions(ir.function()))) {
    auto *load = dyn_cast<LoadInst>(&instruction);
    auto *copy = dyn_cast<MemTransferInst>(&instruction);
    if (load ? load->hasMetadata(frontend::parameterMetadata) ||
                   !isParameter(load->getPointerOperand())
             : !copy || !isParameter(copy->getRawSource()))
      continue;
    ir.startAt(instruction);
    if (load)
      load->replaceAllUsesWith(ir.arbitrary(load->getType()));
    else
      ir.CreateMemSet(copy->getRawDest(), ir.arbitrary(ir.getInt8Ty()), copy->getLength(),
                      copy->getDestAlign())
          ->copyMetadata(*copy);
    instruction.eraseFromParent();
  }
}

/// Unlike CloneFunction it shares the debug information, which costs more to copy than the code.
Function *copyOf(Function &kernel) {
  Function *copy = Function::Create(kernel.getFunctionType(), kernel.getLinkage(),
                                    kernel.getName() + ".lowered", kernel.getParent());
  copy->copyAttributesFrom(&kernel);
  copy->copyMetadata(&kernel, 0);
  ValueToValueMapTy copies;
  for (auto [argument, own] : zip_equal(kernel.args(), copy->args())) {
    own.setName(argument.getName());
    copies[&argument] = &own;
  }
  SmallVector<ReturnInst *> returns;
  CloneFunctionBodyInto(*copy, kernel, copies, RF_NoModuleLevelChanges, returns);
  return copy;
}

} // namespace

Function *lower(Function &kernel) {
  Function *lowered = copyOf(kernel);
  Emitter ir(*lowered, /*flat=*/false);
  unsigned originKind = ir.getContext().getMDKindID(marker::originMetadata);

  unsigned position = 0;
  for (Instruction &instruction : instructions(*lowered)) {
    auto *number = ConstantAsMetadata::get(ir.getInt32(position++));
    instruction.setMetadata(originKind, MDNode::get(ir.getContext(), number));
  }
  if (any_of(lowered->args(), std::mem_fn(&Argument::hasByValAttr)))
    forgetUnstatedBytes(ir);
  SmallVector<CallInst *> calls, copies;
  for (Instruction &instruction : instructions(*lowered))
    if (auto *call = dyn_cast<CallInst>(&instruction))
      (copiesThroughMap(call) ? copies : calls).push_back(call);
  // A copy looks at the lowered instructions that have made its tensor map.
  calls.append(copies);

  lowerPlainFloats(ir);
  CallExpander expander(ir);
  SmallVector<WeakVH> settingTests;
  const auto expand = [&](CallInst *call) {
    ir.startAt(*call);
    std::optional<Results> results = expander.expand(*call);
    if (!results)
      return;
    if (asksForSetting(*call))
      append_range(settingTests, call->users());
    replaceCall(ir, *call, *results);
    ir.eraseIf([](Instruction &each) { return each.use_empty() && onlyComputes(each); });
    for (const Emitter::Emitted &entry : ir.emitted())
      entry.instruction->setMetadata(originKind, call->getMetadata(originKind));
    call->eraseFromParent();
  };
  SmallVector<WeakVH> ranges;
  for (CallInst *call : calls)
    if (rangedValueOf(*call))
      ranges.emplace_back(call);
    else
      expand(call);
  foldSettings(settingTests);
  EliminateUnreachableBlocks(*lowered);
  separateRemoteAccesses(*lowered);
  markSpecialisedBarriers(*lowered);
  if (ranges.empty())
    return lowered;

  const IndexFlow flow(*lowered);
  for (Value *range : ranges)
    if (auto *call = cast_or_null<CallInst>(range)) {
      if (const Value *value = rangedValueOf(*call);
          !value || isa<Constant>(value) || flow.feeds(*value))
        expand(call);
      else
        call->eraseFromParent();
    }
  return lowered;
}

std::optional<Footprint> emitFootprint(Instruction &original) {
  Emitter ir(*original.getFunction(), /*flat=*/true);
  ir.startAt(original);
  auto *call = dyn_cast<CallInst>(&original);
  bool expanded = call && CallExpander(ir).expand(*call);
  const Emitter::Emitted itself{&original, nullptr};

  Footprint footprint;
  SmallVector<std::pair<Value *, Value *>, 1> required;
  SmallVector<Value *> used;
  bool known = true;
  for (auto [instruction, predicate] : expanded ? ir.emitted() : ArrayRef(itself)) {
    known &= !isUnknownCall(*instruction);
    for (const Access &access : accessesOf(*instruction)) {
      footprint.accesses.push_back({access, predicate ? predicate : ir.getTrue()});
      used.append({access.pointer, access.bytes, footprint.accesses.back().predicate});
    }
    if (const std::optional<Requirement> requirement = requirementOf(*instruction))
      required.emplace_back(predicate ? predicate : ir.getTrue(), requirement->condition);
  }
  for (auto [applies, holds] : required)
    footprint.violations.push_back(ir.CreateLogicalAnd(applies, ir.CreateNot(holds)));
  append_range(used, footprint.violations);
  std::optional<DenseSet<Instruction *>> needed = known ? sliceFor(ir, used) : std::nullopt;
  ir.eraseIf([&](Instruction &each) { return !needed || !needed->contains(&each); });
  return needed ? std::optional(footprint) : std::nullopt;
}

} // namespace kcheck::effects
