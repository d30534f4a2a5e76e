#include "analyzer/frontend/VariableUses.h"

#include "analyzer/frontend/Kernel.h"
#include "analyzer/frontend/Prepare.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// When an offset becomes known. A sum is known when the latest of its parts is.
enum class Known { AsZero, AsConstant, Perhaps, AtRunTime };

/// Whether a phi belongs to a loop like `for (i = 0; i < 8; ++i)` that nothing keeps rolled.
bool isInShortLoop(const PHINode &phi) {
  constexpr uint64_t longest = 64;
  const auto *branch = dyn_cast<BranchInst>(phi.getParent()->getTerminator());
  const auto *test =
      branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
  const auto *counter = test ? dyn_cast<PHINode>(test->getOperand(0)) : nullptr;
  const auto isSmall = [](const Value *value) {
    const auto *number = dyn_cast<ConstantInt>(value);
    return number && number->getValue().abs().ule(longest);
  };
  if (!counter || counter->getParent() != phi.getParent() || !isSmall(test->getOperand(1)) ||
      none_of(counter->incoming_values(), isSmall))
    return false;
  return any_of(phi.blocks(), [](const BasicBlock *from) {
    MDNode *loop = from->getTerminator()->getMetadata(LLVMContext::MD_loop);
    return loop && !findOptionMDForLoopID(loop, "llvm.loop.unroll.disable") &&
           !findOptionMDForLoopID(loop, "llvm.loop.unroll.count");
  });
}

Known whenKnown(const GetElementPtrInst &step) {
  if (step.hasAllZeroIndices())
    return Known::AsZero;
  Known known = Known::AsConstant;
  SmallSetVector<const Value *, 16> inputs(step.idx_begin(), step.idx_end());
  for (size_t i = 0; i < inputs.size(); ++i) { // NOLINT(modernize-loop-convert): it grows.
    if (isa<Argument>(inputs[i]))
      return Known::AtRunTime;
    const auto *instruction = dyn_cast<Instruction>(inputs[i]);
    if (!instruction)
      continue;
    if (const auto *load = dyn_cast<LoadInst>(instruction)) {
      const Value *source = getUnderlyingObject(load->getPointerOperand());
      if (!isa<AllocaInst>(source) && !isTrueConstant(*source))
        return Known::AtRunTime;
      known = Known::Perhaps;
    } else if (const auto *call = dyn_cast<CallBase>(instruction)) {
      // Without operands it reads a register.
      if (!isArbitrary(*call) && (call->arg_empty() || call->isInlineAsm()))
        return Known::AtRunTime;
      known = Known::Perhaps;
    } else if (const auto *phi = dyn_cast<PHINode>(instruction)) {
      if (isInShortLoop(*phi))
        inputs.insert(cast<BranchInst>(phi->getParent()->getTerminator())->getCondition());
      else
        known = Known::Perhaps;
    }
    inputs.insert_range(instruction->operand_values());
  }
  return known;
}

bool hasEffect(const Instruction &value) {
  SmallSetVector<const Instruction *, 16> users;
  users.insert(&value);
  for (size_t i = 0; i < users.size(); ++i) { // NOLINT(modernize-loop-convert): it grows.
    if (users[i]->mayHaveSideEffects() || users[i]->isTerminator())
      return true;
    for (const User *user : users[i]->users())
      users.insert(cast<Instruction>(user));
  }
  return false;
}

class Survey {
public:
  Survey(const Value &variable, const Function &function) : layout(function.getDataLayout()) {
    reach(variable, Known::AsZero);
    while (!pending.empty()) {
      const Value *pointer = pending.pop_back_val();
      for (const Use &use : pointer->uses())
        if (const auto *user = dyn_cast<Instruction>(use.getUser());
            user && user->getFunction() == &function)
          visit(use, *user, pointers.lookup(pointer));
    }
    const std::vector<uint64_t> shape = arrayLayout(variable).shape;
    // The only index into one element is as good as a constant.
    if (!shape.empty() && all_of(shape, [](uint64_t size) { return size == 1; }))
      uses.isIndexedAtRunTime = false;
    // A scalar that only ever gets a constant is replaced by it.
    const bool isScalar = shape.empty() && isOnlyAtStart;
    uses.staysWhole =
        isOpaque || (isRead && (uses.isIndexedAtRunTime ? isWritten : isScalar && getsVariable));
    uses.isIndexedAtRunTime |= isOpaque;
  }

  VariableUses uses;

private:
  void reach(const Value &pointer, Known offset) {
    const auto [entry, isNew] = pointers.try_emplace(&pointer, offset);
    if (isNew || entry->second < offset)
      pending.push_back(&pointer);
    entry->second = std::max(entry->second, offset);
  }

  void visit(const Use &use, const Instruction &user, Known offset) {
    const auto *store = dyn_cast<StoreInst>(&user);
    if (const auto *step = dyn_cast<GetElementPtrInst>(&user)) {
      isOnlyAtStart = false;
      reach(user, offset == Known::AtRunTime ? offset : std::max(offset, whenKnown(*step)));
    } else if (isa<AddrSpaceCastInst>(user)) {
      reach(user, offset);
    } else if (isa<PHINode, SelectInst>(user)) {
      uses.isOnlyWritten = false;
      reach(user, std::max(offset, Known::Perhaps));
    } else if (const auto *load = dyn_cast<LoadInst>(&user)) {
      read(user);
      access(offset, layout.getTypeStoreSize(load->getType()), load->getAlign());
    } else if (store && use.getOperandNo() == StoreInst::getPointerOperandIndex()) {
      write(user, !isa<Constant>(store->getValueOperand()));
      access(offset, layout.getTypeStoreSize(store->getValueOperand()->getType()),
             store->getAlign());
    } else if (const auto *transfer = dyn_cast<MemIntrinsic>(&user)) {
      if (&use == &transfer->getRawDestUse())
        write(user, false);
      else
        read(user);
      const auto *length = dyn_cast<ConstantInt>(transfer->getLength());
      uses.hasConstantOffsets &= length != nullptr;
      access(offset, length ? length->getLimitedValue() : 0,
             transfer->getParamAlign(use.getOperandNo()).valueOrOne());
    } else {
      uses.isOnlyWritten = uses.hasConstantOffsets = false;
      // An address that is stored may come back, once the optimiser has done away with its holder.
      if (store && offset != Known::AtRunTime)
        uses.mayBeRaisedTo = std::max(uses.mayBeRaisedTo, widestAccess);
      isOpaque |= !store && !isa<ICmpInst>(user) && hasEffect(user);
    }
  }

  void read(const Instruction &user) {
    uses.isOnlyWritten = false;
    isRead = isRead || hasEffect(user);
    isOpaque |= user.isVolatile();
  }

  void write(const Instruction &user, bool isVariable) {
    isWritten = true;
    getsVariable |= isVariable;
    isOpaque |= user.isVolatile();
    uses.isOnlyWritten &= !user.isVolatile() && !user.isAtomic();
  }

  void access(Known offset, uint64_t bytes, Align alignment) {
    const uint64_t needed = std::min(alignment.value(), widestAccess);
    uses.isIndexedAtRunTime |= offset == Known::AtRunTime;
    uses.hasConstantOffsets &= offset <= Known::AsConstant;
    if (offset != Known::AtRunTime)
      uses.mayBeRaisedTo = std::max(uses.mayBeRaisedTo, needed);
    if (offset == Known::AsZero && bytes == needed)
      uses.alignmentAtStart = std::max(uses.alignmentAtStart, needed);
  }

  const DataLayout &layout;
  DenseMap<const Value *, Known> pointers;
  SmallVector<const Value *> pending;
  bool isRead = false, isWritten = false, getsVariable = false, isOnlyAtStart = true;
  /// Its address goes where no optimiser follows.
  bool isOpaque = false;
};

} // namespace

VariableUses usesOf(const Value &variable, const Function &function) {
  return Survey(variable, function).uses;
}

} // namespace kcheck::frontend
