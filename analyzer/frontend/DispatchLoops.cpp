#include "analyzer/frontend/DispatchLoops.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/NVPTXAddrSpace.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

using namespace llvm;

namespace kcheck::frontend {
namespace {

/// Null unless it is the barrier that waits for all threads, wherever they are.
const Value *numberOf(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call && call->getIntrinsicID() == Intrinsic::nvvm_barrier_cta_sync_all
             ? call->getArgOperand(0)
             : nullptr;
}

/// Whether it may arrive at that barrier in another form.
bool mayArriveOtherwise(const Instruction &instruction, const Value *number) {
  static const Regex barrier("(^|[^m])bar(rier)?(\\.cta)?\\.(sync|arrive|red)");
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call || numberOf(*call) == number)
    return false;
  if (const auto *code = dyn_cast<InlineAsm>(call->getCalledOperand()))
    return barrier.match(code->getAsmString());
  return call->getCalledOperand()->getName().starts_with("llvm.nvvm.barrier.cta.") &&
         (call->getArgOperand(0) == number || !isa<ConstantInt>(call->getArgOperand(0)));
}

class Dispatch {
public:
  Dispatch(Loop &loop, SwitchInst &choice, LoadInst &order)
      : loop(loop), header(*loop.getHeader()), choice(choice), order(order),
        layout(header.getDataLayout()) {}

  bool read() { return readAddress() && readLoop() && readOrders(); }

  void unroll() {
    Function &kernel = *header.getParent();
    BasicBlock *never = BasicBlock::Create(kernel.getContext(), "", &kernel), *next = never;
    new UnreachableInst(kernel.getContext(), never);
    for (const Orders &orders : reverse(rounds))
      next = copyRound(orders, next, never);
    loop.getLoopPredecessor()->getTerminator()->replaceSuccessorWith(&header, next);
    for (StoreInst *store : stores)
      store->setMetadata(ordersMetadata, MDNode::get(kernel.getContext(), {}));
    kernel.addFnAttr(dispatchesAttribute);
    EliminateUnreachableBlocks(kernel);
  }

private:
  /// By the number of the warp.
  using Orders = std::map<int64_t, uint64_t>;
  using Counts = MapVector<BasicBlock *, unsigned>;

  bool readAddress() {
    const unsigned bits = layout.getIndexTypeSizeInBits(order.getPointerOperandType());
    SmallMapVector<Value *, APInt, 4> scaled;
    APInt fixed(bits, 0);
    memory = order.getPointerOperand();
    for (; auto *element = dyn_cast<GEPOperator>(memory); memory = element->getPointerOperand())
      if (!element->collectOffset(layout, bits, scaled, fixed))
        return false;
    if (!isa<GlobalVariable>(memory) || scaled.size() != 1 || !scaled.front().second.isOne())
      return false;
    warp = scaled.front().first;
    firstByte = fixed.getSExtValue();
    return true;
  }

  unsigned arrivalsIn(const BasicBlock &block) const {
    return count_if(block, [&](const Instruction &each) { return numberOf(each) == number; });
  }

  /// How often a thread has arrived when it enters each block, unless that depends on its way.
  /// `follows` says which edges to follow.
  std::optional<Counts> countFrom(BasicBlock &start,
                                  function_ref<bool(const BasicBlock *)> follows) const {
    Counts counts;
    counts[&start] = 0;
    for (size_t i = 0; i < counts.size(); ++i) {
      const auto [block, before] = counts.begin()[i];
      const unsigned after = before + arrivalsIn(*block);
      for (BasicBlock *next : make_filter_range(successors(block), follows))
        if (counts.try_emplace(next, after).first->second != after)
          return std::nullopt;
    }
    return counts;
  }

  bool readLoop() {
    for (const Instruction &before : make_range(header.begin(), order.getIterator()))
      number = number ? number : numberOf(before);
    const auto escapes = [&](const Instruction &instruction) {
      return any_of(instruction.users(),
                    [&](const User *user) { return !loop.contains(cast<Instruction>(user)); });
    };
    SmallVector<BasicBlock *, 4> exits;
    loop.getExitBlocks(exits);
    if (!isa_and_nonnull<ConstantInt>(number) || arrivalsIn(header) != 1 ||
        !header.phis().empty() || !loop.getLoopPredecessor() || !loop.getLoopLatch() ||
        any_of(successors(&header), [](BasicBlock *next) { return !next->phis().empty(); }) ||
        any_of(exits, [](BasicBlock *exit) { return !exit->phis().empty(); }) ||
        any_of(loop.blocks(), [&](const BasicBlock *block) { return any_of(*block, escapes); }) ||
        any_of(instructions(*header.getParent()),
               [&](const Instruction &each) { return mayArriveOtherwise(each, number); }))
      return false;
    const auto counts = countFrom(
        header, [&](const BasicBlock *next) { return next != &header && loop.contains(next); });
    if (counts)
      period = counts->lookup(loop.getLoopLatch()) + arrivalsIn(*loop.getLoopLatch());
    // A second arrival keeps the next orders from overwriting these too soon.
    return period > 1;
  }

  /// The constants that are stored right before an instruction.
  Orders storedBefore(Instruction &arrival) {
    constexpr int64_t mostWarps = 32;
    Orders orders;
    for (Instruction *at = arrival.getPrevNode(); at && !numberOf(*at); at = at->getPrevNode()) {
      auto *store = dyn_cast<StoreInst>(at);
      const auto *value = store ? dyn_cast<ConstantInt>(store->getValueOperand()) : nullptr;
      int64_t offset = 0;
      if (!value || !value->getType()->isIntegerTy(8) ||
          GetPointerBaseWithConstantOffset(store->getPointerOperand(), offset, layout) != memory ||
          offset < firstByte || offset >= firstByte + mostWarps)
        continue;
      orders.try_emplace(offset - firstByte, value->getZExtValue());
      stores.push_back(store);
    }
    return orders;
  }

  bool readOrders() {
    BasicBlock &entry = header.getParent()->getEntryBlock();
    const auto counts = countFrom(entry, [&](const BasicBlock *next) { return next != &header; });
    BasicBlock *before = loop.getLoopPredecessor();
    if (!counts || counts->lookup(before) + arrivalsIn(*before) != 0)
      return false;
    std::map<unsigned, Instruction *> starts;
    std::optional<unsigned> total;
    for (auto [block, count] : *counts) {
      for (Instruction &instruction : *block) {
        if (numberOf(instruction) != number)
          continue;
        if (count % period == 0 && !starts.try_emplace(count / period, &instruction).second)
          return false;
        ++count;
      }
      if (isa<ReturnInst>(block->getTerminator()) &&
          std::exchange(total, count).value_or(count) != count)
        return false;
    }
    for (Instruction *start : make_second_range(starts))
      rounds.push_back(storedBefore(*start));
    constexpr size_t mostRounds = 8;
    return !rounds.empty() && rounds.size() <= mostRounds &&
           none_of(rounds, [](const Orders &orders) { return orders.empty(); });
  }

  /// Returns the copy's header.
  BasicBlock *copyRound(const Orders &orders, BasicBlock *next, BasicBlock *never) {
    ValueToValueMapTy copies;
    SmallVector<BasicBlock *> blocks;
    for (BasicBlock *block : loop.blocks())
      copies[block] = blocks.emplace_back(CloneBasicBlock(block, copies, "", header.getParent()));
    remapInstructionsInBlocks(blocks, copies);
    const auto copyOf = [&](Value *value) {
      Value *copy = copies.lookup(value);
      return copy ? copy : value;
    };
    auto *start = cast<BasicBlock>(copyOf(&header));
    cast<BasicBlock>(copyOf(loop.getLoopLatch()))
        ->getTerminator()
        ->replaceSuccessorWith(start, next);

    // One test for each run of warps keeps those of a warpgroup going the same way.
    start->getTerminator()->eraseFromParent();
    IRBuilder<> builder(start);
    builder.SetCurrentDebugLocation(choice.getDebugLoc());
    const auto constant = [](Value *like, uint64_t value) {
      return ConstantInt::get(cast<IntegerType>(like->getType()), value);
    };
    for (auto run = orders.begin(); run != orders.end();) {
      const auto [first, code] = *run;
      int64_t warps = 0;
      while (run != orders.end() && run->first == first + warps && run->second == code) {
        ++run;
        ++warps;
      }
      Value *place = builder.CreateSub(copyOf(warp), constant(warp, first));
      BasicBlock *work = choice.findCaseValue(constant(&order, code))->getCaseSuccessor();
      BasicBlock *others = run == orders.end()
                               ? never
                               : BasicBlock::Create(start->getContext(), "", start->getParent());
      builder.CreateCondBr(builder.CreateICmpULT(place, constant(warp, warps)),
                           cast<BasicBlock>(copyOf(work)), others);
      builder.SetInsertPoint(others);
    }
    cast<Instruction>(copyOf(&order))->eraseFromParent();
    return start;
  }

  Loop &loop;
  BasicBlock &header;
  SwitchInst &choice;
  LoadInst &order;
  const DataLayout &layout;
  /// The order of a warp is at `memory + firstByte + warp`.
  Value *memory = nullptr, *warp = nullptr;
  int64_t firstByte = 0;
  /// Of the barrier, and how often a round passes it.
  const Value *number = nullptr;
  unsigned period = 0;
  std::vector<Orders> rounds;
  std::vector<StoreInst *> stores;
};

} // namespace

void unrollDispatchLoop(Function &kernel) {
  for (BasicBlock &block : kernel) {
    auto *choice = dyn_cast<SwitchInst>(block.getTerminator());
    auto *order = choice ? dyn_cast<LoadInst>(choice->getCondition()) : nullptr;
    if (!order || order->getParent() != &block || !order->getType()->isIntegerTy(8) ||
        !order->hasOneUse() || order->getPointerAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED ||
        is_contained(successors(&block), &block))
      continue;
    const DominatorTree dominators(kernel);
    const LoopInfo loops(dominators);
    if (!loops.isLoopHeader(&block) || loops.getLoopDepth(&block) != 1)
      continue;
    if (Dispatch dispatch(*loops.getLoopFor(&block), *choice, *order); dispatch.read())
      return dispatch.unroll();
  }
}

} // namespace kcheck::frontend
