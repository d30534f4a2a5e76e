#include "replay/cpu/CpuTarget.h"

#include "analyzer/frontend/Kernel.h"
#include "replay/cpu/CpuInstrumenter.h"
#include "replay/cpu/Floats.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;
using namespace kcheck::instrument;
using kcheck::effects::AccessKind;
using kcheck::effects::CallKind;

namespace kcheck::replay::cpu {
namespace {

bool isConditional(const Instruction &instruction) {
  return isa<BranchInst, SwitchInst>(instruction) && instruction.getNumSuccessors() > 1;
}

bool mayShare(unsigned left, unsigned right) {
  return left == right || left == someObject || right == someObject;
}

void addWritten(const Instruction &instruction, const Objects &objects,
                std::vector<unsigned> &written) {
  for (const effects::Access &access : effects::accessesOf(instruction)) {
    const unsigned object = objects.originOf(*access.pointer);
    if (access.kind != AccessKind::Read && !is_contained(written, object))
      written.push_back(object);
  }
}

/// Takes out of an instruction what depends on the GPU's data layout or rounding.
void makePortable(Instruction &instruction, const DataLayout &layout) {
  Builder builder(&instruction);
  instruction.dropUnknownNonDebugMetadata();
  for (Use &operand : instruction.operands())
    if (isa<UndefValue>(operand) && !isa<CallBase>(instruction))
      operand = Constant::getNullValue(operand->getType());

  Value *replacement = nullptr;
  if (auto *element = dyn_cast<GetElementPtrInst>(&instruction)) {
    if (!element->getSourceElementType()->isIntegerTy(8))
      replacement = builder.CreatePtrAdd(element->getPointerOperand(),
                                         emitGEPOffset(&builder, layout, element, true));
  } else if (isa<AddrSpaceCastInst>(instruction)) {
    Type *words = instruction.getType()->getWithNewType(builder.getInt64Ty());
    replacement = builder.CreateIntToPtr(builder.CreatePtrToInt(instruction.getOperand(0), words),
                                         instruction.getType());
  } else if (isa<PtrToAddrInst>(instruction)) {
    replacement = builder.CreatePtrToInt(instruction.getOperand(0), instruction.getType());
  } else if (auto *call = dyn_cast<IntrinsicInst>(&instruction)) {
    if (call->getIntrinsicID() == Intrinsic::fmuladd) {
      call->setCalledFunction(
          Intrinsic::getOrInsertDeclaration(call->getModule(), Intrinsic::fma, {call->getType()}));
    } else if (call->getIntrinsicID() == Intrinsic::ptrmask) {
      Value *mask = call->getArgOperand(1);
      Value *bits = builder.CreatePtrToInt(call->getArgOperand(0), mask->getType());
      replacement = builder.CreateIntToPtr(builder.CreateAnd(bits, mask), call->getType());
    }
  }
  if (replacement) {
    instruction.replaceAllUsesWith(replacement);
    instruction.eraseFromParent();
  } else if (isa<FPMathOperator>(instruction)) {
    instruction.copyFastMathFlags(FastMathFlags());
    pinNan(instruction);
  }
}

void keepOnly(Function &entry) {
  Module &module = *entry.getParent();
  for (NamedMDNode &node : make_early_inc_range(module.named_metadata()))
    node.eraseFromParent();
  module.setModuleInlineAsm("");
  for (Function &other : module)
    if (&other != &entry)
      other.deleteBody();
  for (GlobalValue &global : make_early_inc_range(module.global_values())) {
    const bool isCalled = any_of(global.users(), IsaPred<CallBase>);
    if (&global != &entry && !isCalled) {
      global.replaceAllUsesWith(Constant::getNullValue(global.getType()));
      global.eraseFromParent();
    }
  }
}

} // namespace

uint64_t addressOf(const Function &function) {
  return xxh3_64bits(function.getName()) | uint64_t{1} << 63;
}

CpuInstrumenter::CpuInstrumenter(KernelCopy &copy, const Function &lowered,
                                 const launch::Signature &signature, Program &program)
    : Instrumenter(copy, signature, Type::getInt64Ty(lowered.getContext()), true), flow(lowered),
      program(program) {
  Builder types(lowered.getContext());
  Type *pointer = types.getPtrTy(), *word = types.getInt64Ty();
  entry = Function::Create(
      FunctionType::get(types.getVoidTy(), {pointer, pointer, word, word, word}, false),
      Function::ExternalLinkage, entryName, *copy.module);
  entry->setDoesNotThrow();
}

void CpuInstrumenter::run(bool thorough) {
  isThorough = thorough;
  const std::vector<LoopState> loops =
      isThorough ? findLoopStates(function) : std::vector<LoopState>();
  std::vector<Site> rounds;
  for (const LoopState &loop : loops) {
    need(loop.round);
    for (PHINode *carried : loop.carried)
      need(carried);
    Site &site = rounds.emplace_back(Site{Site::Operation::Round, copy.original(*loop.headerEnd)});
    site.company = loop.company;
    site.polls = loop.polls;
    for (const Instruction *load : loop.loads)
      site.consulted.push_back(objects.originOf(*getLoadStorePointerOperand(load)));
  }
  slice();
  planBranches();
  for (Argument &argument : function.args())
    if (!frontend::parameterOf(signature, argument))
      define(argument, uniform(argument, madeUp()));

  std::vector<Instruction *> unneeded;
  for (Instruction &instruction : instructions(function))
    if (isComputed(instruction) && !isNeeded(instruction))
      unneeded.push_back(&instruction);
  for (Instruction *instruction : unneeded)
    replace(*instruction);
  rewrite();
  for (const auto [loop, site] : zip_equal(loops, rounds)) {
    program.sites.push_back(site);
    watchLoop(loop);
  }
  placeVariables();
  countSteps();
  finishEntry();
}

/// The loop's site is the last so far.
void CpuInstrumenter::watchLoop(const LoopState &loop) {
  BasicBlock *header = loop.round->getParent();
  Builder builder(header, header->getFirstInsertionPt());
  for (PHINode *carried : loop.carried)
    for (const auto [lane, shadow] : zip(lanesOf(carried->getType(), layout), shadowsOf(carried))) {
      Value *bits = toBits(builder, extractLane(builder, carried, lane), layout);
      for (unsigned at = 0; at < bits->getType()->getIntegerBitWidth(); at += 64)
        hook(builder, "carry", {at == 0 ? bits : builder.CreateLShr(bits, at), shadow.taint});
    }
  hook(builder, "round", {builder.getInt64(program.sites.size() - 1), loop.round});
}

void CpuInstrumenter::slice() {
  struct Touch {
    Instruction *instruction;
    unsigned storage;
  };
  std::vector<Touch> reads, writes;
  std::vector<CallBase *> meetings;
  std::vector<Instruction *> madeUpResults;
  for (Instruction &instruction : instructions(function)) {
    if (frontend::parameterOf(signature, instruction))
      continue;
    addWritten(instruction, objects, program.written);
    for (const effects::Access &access : effects::accessesOf(instruction)) {
      need(access.pointer);
      need(access.bytes);
      const Touch touch{&instruction, objects.storageClass(objects.originOf(*access.pointer))};
      const bool isUpdate = isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction);
      if (isUpdate || isa<LoadInst>(instruction) ||
          (isa<MemTransferInst>(instruction) && access.kind == AccessKind::Read))
        reads.push_back(touch);
      if (access.kind != AccessKind::Read && !isa<LoadInst>(instruction))
        writes.push_back(touch);
    }
    if (!passedOnBy(instruction).empty())
      madeUpResults.push_back(&instruction);
    if (isConditional(instruction))
      need(instruction.getOperand(0));
    auto *call = dyn_cast<CallBase>(&instruction);
    if (const std::optional<effects::Requirement> requirement = effects::requirementOf(instruction))
      need(requirement->condition);
    if (const std::optional<effects::Convergence> convergence =
            effects::convergenceOf(instruction)) {
      converges = true;
      for (Value *operand : convergence->same)
        need(operand);
    }
    if (const std::optional<effects::Barrier> barrier = effects::barrierOf(instruction)) {
      need(barrier->number);
      if (barrier->count)
        need(barrier->count);
      meetings.push_back(call);
    } else if (const std::optional<effects::Exchange> exchange = effects::exchangeOf(instruction)) {
      need(exchange->mask);
      meetings.push_back(call);
    }
  }

  const auto isLocal = [&](unsigned storage) {
    return storage != someObject && storage >= objects.firstVariable() &&
           isa<AllocaInst>(objects.variables()[storage - objects.firstVariable()]);
  };
  SmallDenseSet<uint64_t> readStorage;
  for (bool grew = true; grew;) {
    for (const auto &[instruction, storage] : reads)
      if (isNeeded(*instruction) || keptWrites.contains(instruction))
        readStorage.insert(storage);
    const size_t before = writes.size() + meetings.size() + madeUpResults.size();
    std::erase_if(writes, [&](const Touch &write) {
      if (!(isThorough && !isLocal(write.storage)) &&
          none_of(readStorage, [&](uint64_t read) { return mayShare(read, write.storage); }))
        return false;
      keptWrites.insert(write.instruction);
      program.communicates |= !isLocal(write.storage);
      if (!isa<CallBase>(write.instruction) || isa<MemSetInst>(write.instruction))
        for (Value *operand : write.instruction->operand_values())
          need(operand);
      return true;
    });
    std::erase_if(meetings, [&](CallBase *meeting) {
      if (!isNeeded(*meeting))
        return false;
      program.communicates = true;
      for (Value *operand : meeting->args())
        need(operand);
      return true;
    });
    std::erase_if(madeUpResults, [&](Instruction *result) {
      if (!isNeeded(*result))
        return false;
      for (Value *operand : passedOnBy(*result))
        need(operand);
      return true;
    });
    grew = writes.size() + meetings.size() + madeUpResults.size() != before;
  }
}

void CpuInstrumenter::planBranches() {
  const PostDominatorTree postDominators(function);
  for (BasicBlock &block : function) {
    const Instruction &terminator = *block.getTerminator();
    if (!isConditional(terminator))
      continue;
    auto &[site, end] = branches[&terminator];
    site.operation = Site::Operation::Branch;
    site.isGuard = flow.isGuard(*copy.original(terminator));
    const std::optional<Region> region = skippableRegion(block, postDominators);
    if (!region)
      continue;
    site.isSkippable = true;
    end = region->end;
    for (const BasicBlock *inside : region->blocks) {
      for (const Instruction &instruction : *inside) {
        addWritten(instruction, objects, site.clobbered);
        const auto *call = dyn_cast<CallBase>(&instruction);
        site.skipsConvergence |= effects::convergenceOf(instruction).has_value();
        site.orders |= instruction.isAtomic() || instruction.isVolatile() ||
                       (call && effects::classify(*call) == CallKind::Ordering);
      }
    }
  }
}

void CpuInstrumenter::placeVariables() {
  // Shared addresses are small, as on a GPU, since kernels keep them in 32 bits and mask them.
  constexpr uint64_t sharedAlignment = 1024;
  uint64_t nextShared = sharedAlignment;
  // Their low bits are those that ptxas gives them, where that is known.
  const auto shiftOf = [](const Value &variable) {
    return frontend::placementOf(variable).offset.value_or(0) % sharedAlignment;
  };
  for (const Value *variable : objects.variables()) {
    const uint64_t index = program.variables.size();
    program.variables.push_back(
        {copy.originals.lookup(variable), ((index + 1) << 24) + shiftOf(*variable)});
    if (isShared(*variable) && !isDynamicShared(*variable)) {
      program.variables.back().address = nextShared + shiftOf(*variable);
      nextShared +=
          alignTo(shiftOf(*variable) + sizeOf(*variable, layout).value_or(0) + 1, sharedAlignment);
    }
  }
  for (const auto [value, variable] : zip(objects.variables(), program.variables)) {
    if (isDynamicShared(*value))
      variable.address = nextShared + shiftOf(*value);
    value->replaceAllUsesWith(
        ConstantExpr::getIntToPtr(ConstantInt::get(taintType, variable.address), value->getType()));
    if (auto *local = dyn_cast<AllocaInst>(value))
      local->eraseFromParent();
  }
  for (Function &other : *copy.module)
    other.replaceUsesWithIf(
        ConstantExpr::getIntToPtr(ConstantInt::get(taintType, addressOf(other)), other.getType()),
        [](const Use &use) { return !isa<CallBase>(use.getUser()); });
}

void CpuInstrumenter::countSteps() {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
  FindFunctionBackedges(function, backEdges);
  SmallPtrSet<const BasicBlock *, 8> headers;
  for (const auto &[latch, header] : backEdges)
    headers.insert(header);
  for (BasicBlock &block : function) {
    if (headers.contains(&block)) {
      Builder builder(&block, block.getFirstInsertionPt());
      hook(builder, "step", {});
    }
  }
}

void CpuInstrumenter::finishEntry() {
  entry->splice(entry->end(), &function);
  Builder builder(&entry->front(), entry->front().getFirstInsertionPt());
  for (Argument &argument : function.args()) {
    const std::optional<unsigned> index = frontend::parameterOf(signature, argument);
    argument.replaceAllUsesWith(index ? parameter(builder, *index, argument.getType())
                                      : Constant::getNullValue(argument.getType()));
  }
  EliminateUnreachableBlocks(*entry);

  // Unoptimised code gives each value at most a few stack slots of its own.
  constexpr uint64_t hookStackBytes = 64UL * 1024, slotsPerValue = 4;
  program.stackBytes = hookStackBytes;
  for (Instruction &instruction : make_early_inc_range(instructions(*entry))) {
    if (instruction.getType()->isSized())
      program.stackBytes +=
          slotsPerValue * alignTo(layout.getTypeAllocSize(instruction.getType()), 16);
    if (auto *exit = dyn_cast<ReturnInst>(&instruction); exit && exit->getReturnValue())
      ReplaceInstWithInst(exit, ReturnInst::Create(exit->getContext()));
    else
      makePortable(instruction, layout);
  }
  keepOnly(*entry);
}

std::unique_ptr<Module> instrumentForCpu(const Function &lowered,
                                         const launch::Signature &signature, Variant variant,
                                         Program &program) {
  for (const auto [index, parameter] : enumerate(signature.parameters))
    if (parameter.kind == launch::Parameter::Kind::Pointer)
      program.pointerParameters.push_back(index);
  KernelCopy copy(lowered);
  applyFloatReading(*copy.function, variant.floats);
  closeLoops(*copy.function);
  CpuInstrumenter(copy, lowered, signature, program).run(variant.isThorough);
  return std::move(copy.module);
}

} // namespace kcheck::replay::cpu
