#include "analyzer/frontend/ElementReferences.h"

#include "analyzer/frontend/LocalUses.h"
#include "analyzer/frontend/Subscripts.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>
#include <llvm/IR/PatternMatch.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

/// Takes the address, the index, the array's size and the element's bytes, and returns the address.
/// Metadata of the same name holds Subscript::array.
constexpr StringLiteral referenceMark = "kcheck.reference";

bool isMark(const Value &value) {
  const auto *call = dyn_cast<CallInst>(&value);
  return call && call->getCalledOperand()->getName() == referenceMark;
}

/// A member or a subscript stays in the element; arithmetic on its address is a walk.
bool staysWithin(const GetElementPtrInst &step, uint64_t elementBytes) {
  if (const std::optional<int64_t> bytes = constantStep(step); bytes && step.getNumIndices() == 1)
    return static_cast<uint64_t>(*bytes) < elementBytes;
  return step.getNumIndices() > 1 &&
         PatternMatch::match(step.getOperand(1), PatternMatch::m_Zero());
}

bool touchesAtMost(const Use &pointer, uint64_t bytes) {
  const auto *user = cast<Instruction>(pointer.getUser());
  if (const auto *transfer = dyn_cast<MemIntrinsic>(user)) {
    const auto *length = dyn_cast<ConstantInt>(transfer->getLength());
    return length && !length->isZero() && length->getZExtValue() <= bytes;
  }
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(user))
    return pointer.getOperandNo() == 0;
  return (isa<LoadInst>(user) || (isa<StoreInst>(user) && pointer.getOperandNo() == 1)) &&
         user->getDataLayout().getTypeStoreSize(getLoadStoreType(user)) <= bytes;
}

/// The pointers into the element of one mark, each with the index that it stands for. Where a
/// choice takes another pointer, that is 0.
class Derived {
public:
  Derived(CallInst &mark, uint64_t elementBytes) : zero(IRBuilder<>(&mark).getInt64(0)) {
    indices[&mark] = mark.getArgOperand(1);
    for (size_t i = 0; i < indices.size(); ++i) {
      const auto [pointer, index] = indices.begin()[i];
      for (User *user : pointer->users())
        if (const auto *step = dyn_cast<GetElementPtrInst>(user);
            step ? staysWithin(*step, elementBytes) : isa<AddrSpaceCastInst>(user) || isMark(*user))
          indices.insert({user, index});
        else if (isa<PHINode, SelectInst>(user) && !indices.contains(user))
          indices[user] = twinOf(*cast<Instruction>(user));
    }
    for (const auto &[choice, twin] : twins)
      for (const Use &operand : choice->operands())
        if (Value *index = indices.lookup(operand))
          twin->setOperand(operand.getOperandNo(), index);
  }

  MapVector<Value *, Value *> indices;

private:
  Instruction *twinOf(Instruction &choice) {
    Instruction *twin = nullptr;
    if (auto *phi = dyn_cast<PHINode>(&choice)) {
      PHINode *made = PHINode::Create(zero->getType(), 2, "", choice.getIterator());
      for (BasicBlock *from : phi->blocks())
        made->addIncoming(zero, from);
      twin = made;
    } else {
      twin = SelectInst::Create(choice.getOperand(0), zero, zero, "", choice.getIterator());
    }
    return twins.emplace_back(&choice, twin).second;
  }

  Value *zero;
  SmallVector<std::pair<Instruction *, Instruction *>> twins;
};

void boundAccesses(CallInst &mark) {
  const auto number = [&](unsigned operand) {
    return cast<ConstantInt>(mark.getArgOperand(operand))->getZExtValue();
  };
  const uint64_t size = number(2), elementBytes = number(3);
  if (const auto *index = dyn_cast<ConstantInt>(mark.getArgOperand(1));
      index && index->getZExtValue() < size)
    return;
  // The first in each block stands for the others there.
  MapVector<std::pair<BasicBlock *, Value *>, Instruction *> accesses;
  for (const Derived derived(mark, elementBytes); const auto &[pointer, index] : derived.indices)
    for (const Use &use : pointer->uses())
      if (auto *user = cast<Instruction>(use.getUser()); touchesAtMost(use, elementBytes))
        if (Instruction *&first = accesses[{user->getParent(), index}];
            !first || user->comesBefore(first))
          first = user;
  const StringRef array =
      cast<MDString>(mark.getMetadata(referenceMark)->getOperand(0))->getString();
  for (const auto &[key, access] : accesses)
    Subscript{key.second, true, size, array}.requireBefore(*access)->setDebugLoc(
        mark.getDebugLoc());
}

} // namespace

Instruction *Subscript::requireBefore(Instruction &place) const {
  IRBuilder<NoFolder> builder(&place);
  Value *wide = builder.CreateIntCast(index, builder.getInt64Ty(), isSigned);
  Value *above = builder.CreateICmpSGE(wide, builder.getInt64(0));
  Value *below = builder.CreateICmpSLT(wide, builder.getInt64(size));
  LLVMContext &context = place.getContext();
  CallInst *requirement = builder.CreateAssumption(builder.CreateAnd(above, below));
  requirement->setMetadata(
      subscriptMetadata,
      MDNode::get(context, {MDString::get(context, array),
                            MDString::get(context, "0.." + std::to_string(size - 1))}));
  return requirement;
}

bool markReference(CallInst &index, const Subscript &subscript) {
  User *user = &index;
  while (!isa<GetElementPtrInst>(user) && user->hasOneUse() &&
         isa<CastInst, GetElementPtrInst>(user->user_back()))
    user = user->user_back();
  auto *address = dyn_cast<GetElementPtrInst>(user);
  if (!address || address->getAddressSpace() != 0 || !address->getNextNode())
    return false;
  IRBuilder<NoFolder> builder(address->getNextNode());
  builder.SetCurrentDebugLocation(index.getDebugLoc());
  Type *word = builder.getInt64Ty();
  CallInst *mark = builder.CreateCall(
      index.getModule()->getOrInsertFunction(referenceMark, address->getType(), address->getType(),
                                             word, word, word),
      {address, builder.CreateIntCast(subscript.index, word, subscript.isSigned),
       builder.getInt64(subscript.size),
       builder.getInt64(index.getDataLayout().getTypeAllocSize(address->getResultElementType()))});
  LLVMContext &context = index.getContext();
  mark->setMetadata(referenceMark, MDNode::get(context, MDString::get(context, subscript.array)));
  address->replaceUsesWithIf(mark, [&](const Use &use) { return use.getUser() != mark; });
  return true;
}

bool boundReferences(Function &function) {
  if (!function.getParent()->getFunction(referenceMark))
    return false;
  SmallVector<CallInst *> marks;
  for (Instruction &instruction : instructions(function))
    if (isMark(instruction))
      marks.push_back(cast<CallInst>(&instruction));
  for (CallInst *mark : marks) {
    boundAccesses(*mark);
    mark->replaceAllUsesWith(mark->getArgOperand(0));
    mark->eraseFromParent();
  }
  return !marks.empty();
}

} // namespace kcheck::frontend
