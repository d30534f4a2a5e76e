#include "replay/gpu/GpuInstrumenter.h"

#include "replay/gpu/Endings.h"
#include "replay/gpu/FailedIndex.h"
#include "replay/gpu/Handover.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;
using namespace kcheck::instrument;

namespace kcheck::replay::gpu {
namespace {

constexpr const char *signallingRecorder = "kcheck_signalled_fault";

Function *declareEntry(Function &kernel, const launch::Signature &signature, const Plan &plan) {
  SmallVector<Type *> types(kernel.getFunctionType()->params());
  for (const launch::Parameter &parameter : signature.parameters)
    if (parameter.kind == launch::Parameter::Kind::Pointer)
      types.append(2, Type::getInt64Ty(kernel.getContext()));
  if (plan.signals)
    types.append(
        {PointerType::getUnqual(kernel.getContext()), Type::getInt64Ty(kernel.getContext())});
  Function *entry = Function::Create(FunctionType::get(kernel.getReturnType(), types, false),
                                     Function::ExternalLinkage, "", *kernel.getParent());
  entry->copyAttributesFrom(&kernel);
  // What the kernel claims about its pointers is what is being checked.
  for (unsigned i = 0; i < kernel.arg_size(); ++i) {
    if (kernel.getArg(i)->hasByValAttr())
      continue;
    for (const Attribute::AttrKind claim :
         {Attribute::Alignment, Attribute::NonNull, Attribute::Dereferenceable, Attribute::Range})
      entry->removeParamAttr(i, claim);
  }
  return entry;
}

SmallVector<Value *> boundsOf(Function &entry, size_t ownCount) {
  return SmallVector<Value *>(make_pointer_range(drop_begin(entry.args(), ownCount)));
}

/// Emits code that seldom runs. The builder then stands where it stood.
void emitIf(Builder &builder, Value *condition, function_ref<void(Builder &)> emit) {
  Instruction *next = &*builder.GetInsertPoint();
  Builder inside(SplitBlockAndInsertIfThen(
      condition, next, false, MDBuilder(builder.getContext()).createUnlikelyBranchWeights()));
  emit(inside);
  builder.SetInsertPoint(next);
}

} // namespace

GpuInstrumenter::GpuInstrumenter(KernelCopy &copy, const launch::Signature &signature,
                                 Survey meanings, const Plan &plan, Program &program)
    : Instrumenter(copy, signature, Type::getInt32Ty(copy.module->getContext())),
      meanings(std::move(meanings)), plan(plan), program(program),
      entry(declareEntry(function, signature, plan)),
      locator(objects, signature, layout, boundsOf(*entry, function.arg_size())) {}

const Meaning &GpuInstrumenter::meaningOf(const Instruction &instruction) const {
  const auto found = meanings.find(&instruction);
  return found == meanings.end() ? noMeaning : found->second;
}

void GpuInstrumenter::run() {
  program.parameterCount = signature.parameters.size();
  for (Instruction &instruction : instructions(function)) {
    const Meaning &meaning = meaningOf(instruction);
    if (!meaning.isChecked || frontend::parameterOf(signature, instruction))
      continue;
    if (meaning.isGuard)
      need(instruction.getOperand(0));
    for (const Meaning::Demand &demand : meaning.demands)
      need(demand.isViolated);
    for (const Meaning::Touch &touch : meaning.touches)
      for (Value *input : {touch.pointer, touch.bytes, touch.predicate})
        need(input);
  }
  // Faults name the variables of the lowered kernel.
  for (const Value *variable : objects.variables())
    program.variables.push_back(isa<AllocaInst>(variable)
                                    ? meaningOf(*cast<Instruction>(variable)).lowered
                                    : copy.originals.lookup(variable));
  addMirrors();
  handedOver = objectsHandedOver(function, meanings, objects);
  if (plan.race) {
    Builder builder(&function.front(), function.front().begin());
    interval = builder.CreateAlloca(builder.getInt32Ty());
    builder.CreateStore(builder.getInt32(0), interval);
  }

  rewrite();
  for (const auto &[instruction, phi] : results) {
    instruction->replaceAllUsesWith(phi);
    phi->setIncomingValue(0, instruction);
  }
  finishEntry();
  if (Function *recorder = copy.module->getFunction(signallingRecorder))
    endAtFirstFault(*entry, *recorder, meanings);
  shiftVariables(*copy.module);
}

void GpuInstrumenter::finishEntry() {
  entry->splice(entry->end(), &function);
  for (const auto [own, added] : zip(function.args(), entry->args()))
    own.replaceAllUsesWith(&added);
  entry->takeName(&function);
  function.replaceAllUsesWith(entry);
  function.eraseFromParent();
  copy.function = entry;

  // Arrays are allocated once only while they stand in the first block.
  BasicBlock &first = entry->front();
  for (Instruction &instruction : make_early_inc_range(instructions(*entry)))
    if (auto *local = dyn_cast<AllocaInst>(&instruction);
        local && isa<Constant>(local->getArraySize()) && local != &first.front())
      local->moveBefore(first.begin());
  if (plan.blocks.empty())
    return;
  Builder builder(&first, first.getFirstNonPHIOrDbgOrAlloca());
  Value *runs = builder.getFalse();
  for (const Index3 &block : plan.blocks)
    runs = builder.CreateOr(runs, isCurrent(builder, "kcheck_block", block));
  emitIf(builder, builder.CreateNot(runs), effects::emitExit);
}

bool GpuInstrumenter::isComputed(const Instruction &instruction) const {
  const Meaning &meaning = meaningOf(instruction);
  return meaning.touches.empty() && meaning.demands.empty() && !meaning.barrier &&
         !instruction.isTerminator() && !instruction.getType()->isVoidTy() &&
         !isa<AllocaInst, LoadInst>(instruction);
}

Value *GpuInstrumenter::isMadeUp(Builder &builder, Value *taint) {
  return builder.CreateICmpUGE(taint, madeUp());
}

Value *GpuInstrumenter::merge(Builder &builder, Value *left, Value *right) {
  return builder.CreateBinaryIntrinsic(Intrinsic::umax, left, right);
}

Value *GpuInstrumenter::mark(Builder &builder, const Instruction &site, Failure failure,
                             Value *failed, Value *taint) {
  const Meaning &meaning = meaningOf(site);
  if (!meaning.isChecked)
    return taint;
  const bool dividesByZero = failure == Failure::ZeroDivisor;
  Value *number = addSite(dividesByZero                  ? Fault::Kind::DivisionByZero
                          : failure == Failure::Overflow ? Fault::Kind::Overflow
                                                         : Fault::Kind::BrokenPromise,
                          meaning.lowered);
  Value *own = builder.CreateAdd(number, builder.getInt32(dividesByZero ? 1 + madeUpTaint : 1));
  // The first failure keeps the blame.
  return builder.CreateSelect(builder.CreateAnd(failed, builder.CreateIsNull(taint)), own, taint);
}

Value *GpuInstrumenter::addSite(Fault::Kind kind, const Instruction *lowered, unsigned access) {
  program.sites.push_back({kind, lowered, access});
  return ConstantInt::get(taintType, program.sites.size() - 1);
}

CallInst *GpuInstrumenter::call(Builder &builder, StringRef name, ArrayRef<Value *> arguments) {
  const auto types = map_to_vector(arguments, [](const Value *value) { return value->getType(); });
  return builder.CreateCall(
      copy.module->getOrInsertFunction(name, FunctionType::get(builder.getVoidTy(), types, false)),
      arguments);
}

void GpuInstrumenter::record(Builder &builder, SmallVector<Value *, 9> details) {
  if (plan.signals)
    details.append({entry->getArg(entry->arg_size() - 2), entry->getArg(entry->arg_size() - 1)});
  // The kernel never reads the records, so its own loads and stores may move past this.
  call(builder, plan.signals ? signallingRecorder : "kcheck_fault", details)
      ->setOnlyAccessesInaccessibleMemory();
}

Value *GpuInstrumenter::isCurrent(Builder &builder, StringRef name, const Index3 &index) {
  Value *current = builder.CreateCall(copy.module->getOrInsertFunction(name, builder.getInt64Ty()));
  return builder.CreateICmpEQ(current, builder.getInt64(packed(index)));
}

void GpuInstrumenter::report(Builder &builder, Value *site, Value *taint, bool failsItself) {
  Value *zero = builder.getInt64(0);
  record(builder, {site, taint, builder.getInt32(failsItself), builder.getInt32(noObject), zero,
                   zero, zero});
}

void GpuInstrumenter::visit(Builder &builder, Instruction &instruction) {
  const Meaning &meaning = meaningOf(instruction);
  if (frontend::parameterOf(signature, instruction))
    return;
  if (meaning.mayPoll)
    call(builder, "kcheck_poll", {});
  if (meaning.isChecked)
    for (const Meaning::Demand &demand : meaning.demands)
      visitDemand(builder, demand);

  if (!meaning.touches.empty()) {
    visitAccess(builder, instruction, meaning);
  } else if (meaning.isTrap) {
    const auto [isKnown, value, limit] = findFailedIndex(builder, instruction);
    record(builder, {addSite(Fault::Kind::Trap, meaning.lowered), clean(), builder.getInt32(1),
                     builder.getInt32(noObject), value,
                     builder.CreateZExt(isKnown, builder.getInt64Ty()), limit});
    effects::emitExit(builder);
    replace(instruction);
  } else if (meaning.isGuard && meaning.isChecked) {
    visitGuard(builder, instruction.getOperand(0));
  } else if (meaning.barrier) {
    visitBarrier(builder, *meaning.barrier);
  } else if (isa<UnreachableInst>(instruction)) {
    effects::emitExit(builder);
  } else if (isa<AssumeInst>(instruction)) {
    replace(instruction);
  }
}

void GpuInstrumenter::visitGuard(Builder &builder, Value *condition) {
  Value *taint = taintOf(builder, condition);
  if (isClean(taint))
    return;
  emitIf(builder, builder.CreateIsNotNull(taint), [&](Builder &tainted) {
    report(tainted, clean(), taint, false);
    emitIf(tainted, isMadeUp(tainted, taint), effects::emitExit);
  });
}

void GpuInstrumenter::visitDemand(Builder &builder, const Meaning::Demand &demand) {
  visitGuard(builder, demand.isViolated);
  Value *site = addSite(effects::requirementOf(*demand.lowered)->kind, demand.lowered);
  emitIf(builder, demand.isViolated, [&](Builder &violated) {
    report(violated, site, clean(), true);
    effects::emitExit(violated);
  });
}

Value *GpuInstrumenter::isForbidden(Builder &builder, const Meaning::Touch &touch, Value *object) {
  const effects::AccessRule rule = effects::ruleOf(*touch.lowered, touch.index);
  const auto forbids = [&](const Value *variable) {
    return rule.permission(effects::residenceOf(variable)) != effects::Permission::Allowed;
  };
  Value *forbidden = builder.getFalse();
  if (forbids(nullptr))
    forbidden = builder.CreateICmpULT(builder.CreateSub(object, builder.getInt32(firstArgument)),
                                      builder.getInt32(program.parameterCount));
  for (const auto [index, variable] : enumerate(objects.variables()))
    if (forbids(variable))
      forbidden = builder.CreateOr(
          builder.CreateICmpEQ(object, builder.getInt32(objects.firstVariable() + index)),
          forbidden);
  return forbidden;
}

void GpuInstrumenter::visitBarrier(Builder &builder, const CallBase &lowered) {
  if (interval) {
    Value *passed = builder.CreateLoad(builder.getInt32Ty(), interval);
    builder.CreateStore(builder.CreateAdd(passed, builder.getInt32(1)), interval);
    return;
  }
  const effects::Barrier barrier = *effects::barrierOf(lowered);
  auto *number = dyn_cast<ConstantInt>(barrier.number);
  if (plan.blocks.size() == 1 && number && barrier.isAligned)
    call(builder, "kcheck_meet", {addSite(Fault::Kind::BarrierDivergence, &lowered), number});
}

void GpuInstrumenter::watchRace(Builder &builder, const Meaning::Touch &touch,
                                const Location &location) {
  const Fault &race = *plan.race;
  for (const bool isOther : {false, true}) {
    if (touch.lowered != (isOther ? race.otherSite : race.site))
      continue;
    Value *begin = builder.getInt64(static_cast<uint64_t>(race.byteOffset));
    Value *end = builder.getInt64(static_cast<uint64_t>(race.byteOffset + race.accessBytes));
    Value *bytes = builder.CreateZExt(touch.bytes, builder.getInt64Ty());
    Value *hits = builder.CreateAnd(
        {touch.predicate, builder.CreateICmpULT(location.offset, end),
         builder.CreateICmpULT(begin, builder.CreateAdd(location.offset, bytes)),
         isCurrent(builder, "kcheck_block", isOther ? race.otherBlock : race.block),
         isCurrent(builder, "kcheck_thread", isOther ? race.otherThread : race.thread)});
    emitIf(builder, hits, [&](Builder &hit) {
      call(hit, "kcheck_touch",
           {hit.getInt32(isOther), hit.CreateLoad(hit.getInt32Ty(), interval)});
    });
  }
}

std::optional<GpuInstrumenter::Check> GpuInstrumenter::check(Builder &builder,
                                                             const Meaning::Touch &touch) {
  const uint64_t alignment = std::max<uint64_t>(touch.alignment, 1);
  std::optional<Location> location =
      locator.locate(builder, touch.pointer, shadowsOf(touch.pointer).front().object, alignment);
  if (!location && wasHandedOver(*touch.pointer, meanings))
    location = locator.locateByAddress(builder, touch.pointer, handedOver, alignment);
  if (!location) {
    noteGap(program, *touch.lowered, "its pointer derives from no known buffer");
    return std::nullopt;
  }
  if (plan.race)
    watchRace(builder, touch, *location);

  // The limit does not change in a loop, which leaves one comparison for each access.
  Value *bytes = builder.CreateZExt(touch.bytes, builder.getInt64Ty());
  Value *limit = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, location->objectBytes,
                                               builder.CreateSub(bytes, builder.getInt64(1)));
  Value *isOutside = builder.CreateICmpUGE(location->offset, limit);
  Value *isMisaligned =
      builder.CreateIsNotNull(builder.CreateAnd(location->alignedLike, alignment - 1));
  Value *forbidden = isForbidden(builder, touch, location->object);
  Value *taint = taintOf(builder, {touch.pointer, touch.bytes});
  Value *happens = builder.CreateAnd(touch.predicate, builder.CreateIsNotNull(bytes));
  Value *fails = builder.CreateLogicalAnd(
      happens,
      builder.CreateOr({isOutside, isMisaligned, forbidden, builder.CreateIsNotNull(taint)}));

  // A predicate is a guard: it counts whether or not the access happens.
  if (Value *guardTaint = taintOf(builder, touch.predicate); !isClean(guardTaint)) {
    fails = builder.CreateOr(fails, builder.CreateIsNotNull(guardTaint));
    taint = join(builder, guardTaint, builder.CreateSelect(happens, taint, clean()));
  }
  Value *failures = builder.CreateSelect(
      happens,
      builder.CreateOr(builder.CreateZExt(isOutside, taintType),
                       builder.CreateShl(builder.CreateZExt(isMisaligned, taintType), 1)),
      clean());
  // An address in the wrong space cannot be measured against its object.
  failures =
      builder.CreateSelect(builder.CreateAnd(happens, forbidden), builder.getInt32(4), failures);
  Value *site = addSite(Fault::Kind::OutOfBounds, touch.lowered, touch.index);
  addSite(Fault::Kind::Misaligned, touch.lowered, touch.index);
  if (forbidden != builder.getFalse())
    addSite(Fault::Kind::InvalidOperand, touch.lowered, touch.index);
  return Check{
      fails,
      {site, taint, failures, location->object, location->offset, bytes, location->objectBytes}};
}

void GpuInstrumenter::visitAccess(Builder &builder, Instruction &instruction,
                                  const Meaning &meaning) {
  SmallVector<Check, 2> checks;
  if (meaning.isChecked)
    for (const Meaning::Touch &touch : meaning.touches)
      if (std::optional<Check> made = check(builder, touch))
        checks.push_back(std::move(*made));
  Shadows lanes = uniform(instruction, clean());
  if (checks.empty())
    mirror(instruction, lanes);
  else
    suppress(instruction, checks, meaning.togetherThreads != 0, lanes);
  define(instruction, lanes);
}

void GpuInstrumenter::suppress(Instruction &instruction, ArrayRef<Check> checks, bool isCollective,
                               Shadows &lanes) {
  Builder builder(&instruction);
  Value *fails =
      builder.CreateOr(map_to_vector(checks, [](const Check &each) { return each.fails; }));
  if (isCollective)
    fails = effects::emitAnyLane(builder, fails);
  Instruction *failed = nullptr, *passed = nullptr;
  SplitBlockAndInsertIfThenElse(fails, &instruction, &failed, &passed,
                                MDBuilder(builder.getContext()).createUnlikelyBranchWeights());
  BasicBlock *after = instruction.getParent();
  instruction.moveBefore(passed->getIterator());
  instruction.dropPoisonGeneratingAnnotations();
  mirror(instruction, lanes);
  builder.SetInsertPoint(failed);
  for (const Check &each : checks)
    emitIf(builder, each.fails, [&](Builder &own) { record(own, each.details); });
  if (lanes.empty())
    return;

  builder.SetInsertPoint(after, after->begin());
  const auto either = [&](Value *ifPassed, Value *ifFailed) {
    PHINode *phi = builder.CreatePHI(ifPassed->getType(), 2);
    phi->addIncoming(ifPassed, passed->getParent());
    phi->addIncoming(ifFailed, failed->getParent());
    return phi;
  };
  Constant *zero = Constant::getNullValue(instruction.getType());
  results.emplace_back(&instruction, either(zero, zero));
  Value *taint = either(clean(), madeUp());
  for (Shadow &lane : lanes) {
    lane.taint = taint;
    if (!isa<Constant>(lane.object))
      lane.object = either(lane.object, builder.getInt32(noObject));
  }
}

} // namespace kcheck::replay::gpu
