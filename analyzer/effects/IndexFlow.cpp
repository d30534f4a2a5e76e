#include "analyzer/effects/IndexFlow.h"

#include "analyzer/effects/ClusterBarriers.h"
#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Members.h"
#include "analyzer/effects/PackedFields.h"
#include "analyzer/frontend/SignedShift.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/Analysis/PostDominators.h>

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

/// Which local or shared array a pointer may point into. Arrays that one value may point into, and
/// all those whose address is stored, count as one.
class Arrays {
public:
  explicit Arrays(const Function &function) : function(function) {
    classes.grow(firstOwn);
    for (const GlobalVariable &variable : function.getParent()->globals())
      if (variable.getAddressSpace() == Shared || variable.getAddressSpace() == Local)
        spread(variable, variable.isDeclaration() ? dynamicShared : fresh());
    for (const Argument &argument : function.args())
      if (argument.hasByValAttr())
        spread(argument, fresh());
    for (const Instruction &instruction : instructions(function))
      if (isa<AllocaInst>(instruction))
        spread(instruction, fresh());
    if (anyEscapes)
      for (const Instruction &instruction : instructions(function))
        if (mayBeStoredAddress(instruction))
          spread(instruction, escaped);
  }

  std::optional<unsigned> of(const Value *pointer) const {
    auto found = arrayOf.find(pointer);
    return found == arrayOf.end() ? std::nullopt : std::optional(classes.findLeader(found->second));
  }

private:
  static constexpr unsigned dynamicShared = 0, escaped = 1, firstOwn = 2;

  unsigned fresh() {
    classes.grow(++count);
    return count - 1;
  }

  bool mayBeStoredAddress(const Instruction &instruction) const {
    Type *type = instruction.getType();
    return type->isPointerTy() && spaceOf(type) != Global &&
           isa<LoadInst, IntToPtrInst, ExtractValueInst, ExtractElementInst, CallBase,
               AtomicRMWInst>(instruction) &&
           !arrayOf.contains(&instruction);
  }

  /// Whether the user's result may point where the operand does.
  static bool passesAddress(const Use &use) {
    const User *user = use.getUser();
    if (isa<GEPOperator>(user))
      return use.getOperandNo() == 0;
    if (auto *call = dyn_cast<CallBase>(user))
      return classify(*call) == CallKind::Pure || classify(*call) == CallKind::Shuffle;
    return !isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst, CmpInst, GlobalValue>(user);
  }

  static bool storesAddress(const Use &use) {
    if (isa<StoreInst>(use.getUser()))
      return use.getOperandNo() != StoreInst::getPointerOperandIndex();
    return isa<AtomicRMWInst, AtomicCmpXchgInst>(use.getUser()) && use.getOperandNo() != 0;
  }

  void spread(const Value &root, unsigned array) {
    SmallVector<const Value *> pending{&root};
    while (!pending.empty()) {
      const Value *value = pending.pop_back_val();
      if (auto [entry, isNew] = arrayOf.try_emplace(value, array); !isNew) {
        classes.join(entry->second, array);
        continue;
      }
      for (const Use &use : value->uses()) {
        auto *instruction = dyn_cast<Instruction>(use.getUser());
        if (instruction && instruction->getFunction() != &function)
          continue;
        if (storesAddress(use)) {
          anyEscapes = true;
          classes.join(array, escaped);
        } else if (passesAddress(use)) {
          pending.push_back(use.getUser());
        }
      }
    }
  }

  const Function &function;
  DenseMap<const Value *, unsigned> arrayOf;
  IntEqClasses classes;
  unsigned count = firstOwn;
  bool anyEscapes = false;
};

class Search {
public:
  Search(const Function &function, DenseSet<const Instruction *> &guards,
         DenseMap<const Value *, uint64_t> &feeding)
      : arrays(function), guards(guards), feeding(feeding) {
    findControllers(function);
    for (const Instruction &instruction : instructions(function))
      seed(instruction);
  }

  void run() {
    while (!values.empty() || !blocks.empty() || !arraysRead.empty()) {
      if (!values.empty()) {
        follow(*values.pop_back_val());
      } else if (!blocks.empty()) {
        for (const BasicBlock *controller : controllers.lookup(blocks.pop_back_val()))
          guard(*controller->getTerminator());
      } else {
        const auto [array, member, bits] = arraysRead.pop_back_val();
        for (const auto &[writer, written] : writers.lookup(array)) {
          if (!member.mayOverlap(written))
            continue;
          if (const auto *store = dyn_cast<StoreInst>(writer))
            feed(store->getValueOperand(), bits);
          else
            feedFromSources(*writer);
        }
      }
    }
  }

private:
  /// A block is controlled by a branch if it post-dominates a successor but not the branch.
  void findControllers(const Function &function) {
    PostDominatorTree tree(const_cast<Function &>(function));
    for (const BasicBlock &block : function) {
      if (succ_size(&block) < 2)
        continue;
      const DomTreeNode *join = tree.getNode(&block)->getIDom();
      for (const BasicBlock *successor : successors(&block))
        for (const DomTreeNode *node = tree.getNode(successor); node && node != join;
             node = node->getIDom())
          controllers[node->getBlock()].push_back(&block);
    }
  }

  void seed(const Instruction &instruction) {
    for (const Access &access : accessesOf(instruction)) {
      feed(access.pointer);
      feed(access.bytes);
      matter(instruction.getParent());
      const std::optional<unsigned> array = arrays.of(access.pointer);
      if (!array)
        continue;
      if (access.kind != AccessKind::Read)
        writers[*array].emplace_back(&instruction, memberOf(access));
      Type *type = isa<LoadInst, StoreInst>(instruction) ? getLoadStoreType(&instruction) : nullptr;
      const bool isWord = type && type->isIntegerTy(8 * access.alignment);
      if (Type *&word = wordTypes.try_emplace(*array, type).first->second; !isWord || word != type)
        word = nullptr;
    }
    if (isa<UnreachableInst>(instruction))
      matter(instruction.getParent());
    // A vector's lanes are indexed like an array's elements.
    if (isa<InsertElementInst, ExtractElementInst>(instruction))
      if (const Value *lane = instruction.getOperand(instruction.getNumOperands() - 1);
          !isa<Constant>(lane)) {
        feed(lane);
        matter(instruction.getParent());
      }
    auto *call = dyn_cast<CallBase>(&instruction);
    if (!call)
      return;
    CallKind kind = classify(*call);
    bool operandsMatter =
        kind == CallKind::Unknown || kind == CallKind::Requirement || kind == CallKind::Convergence;
    const std::optional<Exchange> exchange = exchangeOf(*call);
    if (exchange)
      feed(exchange->mask);
    if (operandsMatter || exchange || kind == CallKind::Trap || kind == CallKind::Barrier ||
        waitsForCluster(*call))
      matter(call->getParent());
    if (operandsMatter)
      feedFromSources(*call);
  }

  /// Whether the key is new, or has gained bits.
  template <class Key>
  static bool addBits(DenseMap<Key, uint64_t> &known, Key key, uint64_t bits) {
    const auto [entry, isNew] = known.try_emplace(key, 0);
    const bool grows = (bits & ~entry->second) != 0;
    entry->second |= bits;
    return isNew || grows;
  }

  void feed(const Value *value, uint64_t bits = allBits) {
    if (isa<ConstantData, BasicBlock, Function>(value) || !addBits(feeding, value, bits))
      return;
    if (auto *instruction = dyn_cast<Instruction>(value))
      values.push_back(instruction);
  }

  /// Whether this block runs decides something.
  void matter(const BasicBlock *block) {
    if (mattering.insert(block).second)
      blocks.push_back(block);
  }

  void guard(const Instruction &terminator) {
    if (!guards.insert(&terminator).second)
      return;
    for (const Value *operand : terminator.operands())
      feed(operand);
    matter(terminator.getParent());
  }

  /// Its operands, and the contents of the arrays that it reads.
  void feedFromSources(const Instruction &instruction, std::optional<uint64_t> bits = {}) {
    for (const Use &operand : instruction.operands())
      feed(operand, bits ? bitsBehind(operand, *bits) : allBits);
    for (const Access &access : accessesOf(instruction))
      if (std::optional<unsigned> array = arrays.of(access.pointer);
          array && access.kind != AccessKind::Write) {
        const Member member = memberOf(access);
        const Part part{*array, member.variable, member.begin, member.end};
        if (addBits(feedingArrays, part, bits && wordTypes.lookup(*array) ? *bits : allBits))
          arraysRead.emplace_back(*array, member, feedingArrays.lookup(part));
      }
  }

  void follow(const Instruction &instruction) {
    feedFromSources(instruction, feeding.lookup(&instruction));
    if (auto *phi = dyn_cast<PHINode>(&instruction); phi && !phi->hasConstantValue())
      for (const BasicBlock *from : phi->blocks())
        matter(from);
    // The active mask depends on which lanes get there.
    if (auto *call = dyn_cast<CallBase>(&instruction))
      if (classify(*call) == CallKind::Warp)
        matter(call->getParent());
  }

  Arrays arrays;
  DenseSet<const Instruction *> &guards;
  DenseMap<const Value *, uint64_t> &feeding;
  DenseMap<const BasicBlock *, SmallVector<const BasicBlock *, 2>> controllers;
  DenseMap<unsigned, SmallVector<std::pair<const Instruction *, Member>, 0>> writers;
  DenseSet<const BasicBlock *> mattering;
  /// An array, and a Member of it.
  using Part = std::tuple<unsigned, const Value *, int64_t, int64_t>;
  DenseMap<Part, uint64_t> feedingArrays;
  /// The integer type of all accesses to an array, in which each bit keeps its place; else null.
  DenseMap<unsigned, Type *> wordTypes;
  SmallVector<const Instruction *> values;
  SmallVector<const BasicBlock *> blocks;
  SmallVector<std::tuple<unsigned, Member, uint64_t>, 0> arraysRead;
};

} // namespace

IndexFlow::IndexFlow(const Function &lowered) { Search(lowered, guards, feeding).run(); }

bool isSignedArithmetic(const Instruction &instruction) {
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction))
    return call->getIntrinsicID() == Intrinsic::abs &&
           cast<Constant>(call->getArgOperand(1))->isOneValue();
  return frontend::isSignedShift(instruction) ||
         (isa<OverflowingBinaryOperator>(instruction) && instruction.isBinaryOp() &&
          instruction.hasNoSignedWrap());
}

bool IndexFlow::mayOverflow(const Instruction &instruction) const {
  return isSignedArithmetic(instruction) && feeding.lookup_or(&instruction, allBits) != 0;
}

} // namespace kcheck::effects
