#include "analyzer/frontend/ptx/Pointers.h"

#include "analyzer/effects/Space.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/SimplifyQuery.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/NoFolder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kcheck::frontend::ptx {
namespace {

using Builder = IRBuilder<NoFolder>;
using effects::Space;

/// A global address is its own generic address.
Space windowOf(const Type *pointer) {
  const Space space = effects::spaceOf(pointer);
  return space == effects::Global ? effects::Generic : space;
}

/// The model follows an address through shared memory as an integer.
bool touchesShared(const Instruction &access) {
  return getLoadStoreAddressSpace(&access) == effects::Shared;
}

/// What an integer is: a plain number, an address in one space, or made of several addresses. A
/// difference is of the last kind, since adding it may move a pointer to another object.
struct Kind {
  enum { Number, Address, Mixed } level = Number;
  Space space = effects::Generic;

  bool operator==(const Kind &) const = default;
};

class Recovery {
public:
  explicit Recovery(Function &function) : layout(function.getDataLayout()) {
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
      append_range(order, make_pointer_range(*block));
  }

  bool run() {
    for (bool grew = true; std::exchange(grew, false);)
      for (Instruction *instruction : order)
        if (const Kind kind = derive(*instruction); kind != kinds.lookup(instruction)) {
          kinds[instruction] = kind;
          grew = true;
        }
    for (Instruction *instruction : order)
      if (isAddress(instruction))
        pointers[instruction] = rebuild(*instruction);
    for (Instruction *instruction : order)
      if (auto *phi = dyn_cast<PHINode>(instruction); phi && isAddress(phi))
        connect(*phi);
    bool changed = false;
    for (Instruction *instruction : order)
      changed |= usePointers(*instruction);
    retireIntegers();
    return changed;
  }

private:
  bool isAddress(const Value *value) const { return kinds.lookup(value).level == Kind::Address; }

  Kind derive(const Instruction &instruction) const {
    const Type *type = instruction.getType();
    if (!type->isIntegerTy(32) && !type->isIntegerTy(64))
      return {};
    const auto in = [&](unsigned index) { return kinds.lookup(instruction.getOperand(index)); };
    const auto join = [](Kind a, Kind b) {
      return a == Kind() ? b : b == Kind() || a == b ? a : Kind{Kind::Mixed};
    };
    switch (instruction.getOpcode()) {
    case Instruction::PtrToInt: {
      Type *pointer = instruction.getOperand(0)->getType();
      return layout.getTypeSizeInBits(pointer) <= type->getIntegerBitWidth()
                 ? Kind{Kind::Address, windowOf(pointer)}
                 : Kind();
    }
    // Only the low 32 bits of a shared address count.
    case Instruction::Trunc:
    case Instruction::ZExt:
    case Instruction::SExt:
      return in(0).level == Kind::Mixed || in(0).space == effects::Shared ? in(0)
             : in(0) == Kind()                                            ? Kind()
                                                                          : Kind{Kind::Mixed};
    case Instruction::Add:
      return in(0) == Kind() ? in(1) : in(1) == Kind() ? in(0) : Kind{Kind::Mixed};
    case Instruction::Sub: return in(1) == Kind() ? in(0) : Kind{Kind::Mixed};
    case Instruction::Select: return join(in(1), in(2));
    case Instruction::PHI: {
      Kind all;
      for (const Value *input : instruction.operand_values())
        all = join(all, kinds.lookup(input));
      return all;
    }
    default: return {};
    }
  }

  PointerType *typeFor(const Instruction &address) const {
    return PointerType::get(address.getContext(), kinds.lookup(&address).space);
  }

  Value *pointerFor(Builder &builder, Value *integer, PointerType *type) {
    if (isAddress(integer))
      return pointers.lookup(integer);
    return match(integer, m_Zero()) && windowOf(type) == effects::Generic
               ? ConstantPointerNull::get(type)
               : builder.CreateIntToPtr(integer, type);
  }

  Value *rebuild(Instruction &address) {
    Builder builder(&address);
    PointerType *type = typeFor(address);
    Value *first = address.getOperand(0);
    switch (address.getOpcode()) {
    case Instruction::PtrToInt:
      if (auto *cast = dyn_cast<AddrSpaceCastInst>(first);
          cast && first->getType() != type && cast->getSrcTy() == type)
        return cast->getOperand(0);
      return builder.CreateAddrSpaceCast(first, type);
    case Instruction::PHI: return builder.CreatePHI(type, address.getNumOperands());
    case Instruction::Select: {
      Value *yes = pointerFor(builder, address.getOperand(1), type);
      return builder.CreateSelect(first, yes, pointerFor(builder, address.getOperand(2), type));
    }
    case Instruction::Add:
    case Instruction::Sub: {
      const unsigned side = isAddress(first) ? 0 : 1;
      Value *base = pointers.lookup(address.getOperand(side)), *step = address.getOperand(1 - side);
      IRBuilder<> folding(&address);
      step = folding.CreateSExtOrTrunc(step, layout.getIndexType(type));
      if (address.getOpcode() == Instruction::Sub)
        step = folding.CreateNeg(step);
      return match(step, m_Zero()) ? base : builder.CreatePtrAdd(base, step);
    }
    default: return pointers.lookup(first);
    }
  }

  void connect(PHINode &integer) {
    auto *phi = cast<PHINode>(pointers.lookup(&integer));
    for (const auto [input, from] : zip_equal(integer.incoming_values(), integer.blocks())) {
      Builder builder(from->getTerminator());
      const int earlier = phi->getBasicBlockIndex(from);
      phi->addIncoming(earlier >= 0 ? phi->getIncomingValue(earlier)
                                    : pointerFor(builder, input, typeFor(integer)),
                       from);
    }
  }

  bool isWhole(const Value *address) const {
    return isAddress(address) && layout.getTypeSizeInBits(pointers.lookup(address)->getType()) ==
                                     address->getType()->getIntegerBitWidth();
  }

  bool isGeneric(const Value *value) const { return kinds.lookup(value) == Kind{Kind::Address}; }

  /// Compilers add with `or` where they know that the bits are free.
  bool isSum(const Instruction &either) const {
    for (const unsigned side : {0, 1}) {
      Value *address = either.getOperand(side), *other = either.getOperand(1 - side);
      if (!isAddress(address))
        continue;
      int64_t offset = 0;
      const Value *base =
          GetPointerBaseWithConstantOffset(pointers.lookup(address), offset, layout);
      const Align known = commonAlignment(base->getPointerAlignment(layout), offset);
      return computeKnownBits(other, layout).getMaxValue().ult(known.value()) ||
             haveNoCommonBitsSet(address, other, layout);
    }
    return false;
  }

  /// Null unless it has one.
  const Value *objectOf(const Value *address) const {
    SmallVector<const Value *, 2> objects;
    if (isAddress(address))
      getUnderlyingObjects(pointers.lookup(address), objects, nullptr, 0);
    return objects.size() == 1 ? objects.front() : nullptr;
  }

  /// A loop may reach a second array as `p + (b - a)`, where p walks over a. Replays and guards
  /// would take that for an address in a, but not `b + (p - a)`.
  Value *regrouped(Builder &builder, Instruction &sum) const {
    Value *walker = nullptr, *to = nullptr, *from = nullptr;
    if (!match(&sum, m_c_Add(m_Sub(m_Value(to), m_Value(from)), m_Value(walker))) ||
        !isAddress(to) || !objectOf(from) || objectOf(from) != objectOf(walker) ||
        objectOf(from) == objectOf(to))
      return nullptr;
    return builder.CreateAdd(to, builder.CreateSub(walker, from));
  }

  bool usePointers(Instruction &user) {
    Builder builder(&user);
    Value *first = user.getNumOperands() != 0 ? user.getOperand(0) : nullptr;
    if (isa<IntToPtrInst>(user) &&
        kinds.lookup(first) == Kind{Kind::Address, windowOf(user.getType())}) {
      retire(user, builder.CreateAddrSpaceCast(pointers.lookup(first), user.getType()));
      return true;
    }
    if (user.getOpcode() == Instruction::Or && isSum(user)) {
      retire(user, builder.CreateAdd(first, user.getOperand(1)));
      return true;
    }
    if (Value *sum = regrouped(builder, user))
      retire(user, sum);
    if (isa<StoreInst>(user) && isGeneric(first) && !touchesShared(user))
      user.setOperand(0, pointers.lookup(first));
    if (auto *test = dyn_cast<ICmpInst>(&user);
        test && !test->isSigned() && isGeneric(first) &&
        (isGeneric(user.getOperand(1)) || match(user.getOperand(1), m_Zero())))
      retire(user, builder.CreateICmp(test->getPredicate(), pointers.lookup(first),
                                      pointerFor(builder, user.getOperand(1), builder.getPtrTy())));
    return false;
  }

  void retire(Instruction &instruction, Value *replacement) {
    replacements.emplace_back(&instruction, replacement);
  }

  void retireIntegers() {
    SmallVector<WeakTrackingVH> unused;
    for (Instruction *instruction : order) {
      if (!isAddress(instruction))
        continue;
      unused.append({instruction, pointers.lookup(instruction)});
      if (!isWhole(instruction) || isa<PtrToIntInst>(instruction))
        continue;
      Builder builder(instruction->getParent(), *instruction->getInsertionPointAfterDef());
      builder.SetCurrentDebugLocation(instruction->getDebugLoc());
      retire(*instruction,
             builder.CreatePtrToInt(pointers.lookup(instruction), instruction->getType()));
    }
    for (const auto &[instruction, replacement] : replacements) {
      instruction->replaceAllUsesWith(replacement);
      instruction->eraseFromParent();
    }
    for (const WeakTrackingVH &value : reverse(unused))
      if (auto *phi = dyn_cast_or_null<PHINode>(value))
        RecursivelyDeleteDeadPHINode(phi);
      else if (auto *instruction = dyn_cast_or_null<Instruction>(value);
               isa_and_nonnull<CastInst, GetElementPtrInst, SelectInst, BinaryOperator>(
                   instruction) &&
               instruction->use_empty())
        instruction->eraseFromParent();
  }

  const DataLayout &layout;
  std::vector<Instruction *> order;
  DenseMap<const Value *, Kind> kinds;
  DenseMap<const Value *, Value *> pointers;
  std::vector<std::pair<Instruction *, WeakTrackingVH>> replacements;
};

/// The operands whose address an integer may be, moved or rounded.
SmallVector<Value *, 2> carriersOf(Value &value) {
  Value *a = nullptr, *b = nullptr;
  if (auto *phi = dyn_cast<PHINode>(&value))
    return SmallVector<Value *, 2>(phi->incoming_values());
  if (match(&value, m_Add(m_Value(a), m_Value(b))) ||
      match(&value, m_Select(m_Value(), m_Value(a), m_Value(b))))
    return {a, b};
  if (match(&value, m_Sub(m_Value(a), m_Value())) ||
      match(&value, m_And(m_Value(a), m_Negative())) ||
      match(&value, m_Or(m_Value(a), m_ConstantInt())))
    return {a};
  return {};
}

/// Whether nothing shows how a 64-bit value was computed, or it is put together from halves.
bool isOpaque(const Value &value) {
  if (const auto *call = dyn_cast<CallInst>(&value))
    return call->isInlineAsm() || call->arg_size() != 0;
  return isa<Argument, LoadInst, ExtractValueInst, ExtractElementInst, BitCastInst, PtrToIntInst>(
             value) ||
         match(&value, m_c_Or(m_Shl(m_Value(), m_SpecificInt(32)), m_Value()));
}

bool isUsedAsNumber(const Value &value) {
  return any_of(value.users(), [](const User *user) {
    const auto *test = dyn_cast<ICmpInst>(user);
    return (test && test->isSigned()) ||
           is_contained({Instruction::Mul, Instruction::Shl, Instruction::SDiv},
                        cast<Instruction>(user)->getOpcode());
  });
}

class BaseFinder {
public:
  explicit BaseFinder(Function &function) : layout(function.getDataLayout()) {
    for (Argument &argument : function.args())
      spread(argument);
    for (Instruction &instruction : instructions(function)) {
      spread(instruction);
      if (auto *store = dyn_cast<StoreInst>(&instruction))
        if (const Cell cell = cellAt(store->getPointerOperand()); cell.first)
          stored[cell].push_back(store->getValueOperand());
      if (isa<IntToPtrInst>(instruction) && windowOf(instruction.getType()) == effects::Generic)
        addresses.insert(instruction.getOperand(0));
      // It may have become a pointer already.
      if (isa<LoadInst>(instruction) && instruction.getType()->isPointerTy())
        addresses.insert(&instruction);
    }
  }

  SetVector<Value *> run(bool onlyCertain) {
    SetVector<Value *> bases;
    for (size_t i = 0; i < addresses.size(); ++i) { // NOLINT(modernize-loop-convert): it grows.
      Value *value = addresses[i];
      auto *load = dyn_cast<LoadInst>(value);
      if (value->getType()->isIntegerTy(64) &&
          (isa<Argument>(value) || (load && !load->isAtomic() && !touchesShared(*load))))
        bases.insert(value);
      if (load)
        addresses.insert_range(stored.lookup(cellAt(load->getPointerOperand())));
      SmallVector<Value *, 2> carriers = carriersOf(*value);
      if (match(value, m_Add(m_Value(), m_Value()))) {
        const Chance first = chances.lookup(carriers[0]), second = chances.lookup(carriers[1]);
        carriers = first == second || (onlyCertain && !isSmall(*carriers[first > second]))
                       ? SmallVector<Value *, 2>()
                       : SmallVector<Value *, 2>{carriers[first < second]};
      }
      addresses.insert_range(carriers);
    }
    return bases;
  }

private:
  /// That an integer is an address.
  enum class Chance { None, Slight, Fair, Certain };
  /// A place in a local variable, as where a debug build keeps its parameters.
  using Cell = std::pair<const Value *, int64_t>;

  Cell cellAt(const Value *pointer) const {
    int64_t offset = 0;
    const Value *base = GetPointerBaseWithConstantOffset(pointer, offset, layout);
    return isa<AllocaInst>(base) ? Cell(base, offset) : Cell();
  }

  /// It allows for an index of 32 bits into large elements.
  bool isSmall(const Value &term) const { return ComputeMaxSignificantBits(&term, layout) <= 40; }

  void spread(Value &root) {
    if (!root.getType()->isIntegerTy(64) || !isOpaque(root) || isa<IntrinsicInst>(root))
      return;
    const Chance chance = isa<PtrToIntInst>(root) ? Chance::Certain
                          : isUsedAsNumber(root)  ? Chance::Slight
                                                  : Chance::Fair;
    for (SmallVector<Value *> pending{&root}; !pending.empty();) {
      Value *value = pending.pop_back_val();
      if (Chance &known = chances[value]; known < chance) {
        known = chance;
        copy_if(value->users(), std::back_inserter(pending),
                [&](User *user) { return is_contained(carriersOf(*user), value); });
      }
    }
  }

  const DataLayout &layout;
  DenseMap<const Value *, Chance> chances;
  DenseMap<Cell, SmallVector<Value *, 2>> stored;
  SetVector<Value *> addresses;
};

} // namespace

bool recoverPointers(Function &function) { return Recovery(function).run(); }

SetVector<Value *> findBases(Function &function) { return BaseFinder(function).run(false); }

SetVector<Value *> findCertainBases(Function &function) { return BaseFinder(function).run(true); }

void showElements(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *step = dyn_cast<GetElementPtrInst>(&instruction);
    const Value *base = step ? getUnderlyingObject(step, 0) : nullptr;
    if (!base || step->hasAllConstantIndices() ||
        !(isa<AllocaInst>(base) || (isa<Argument>(base) && cast<Argument>(base)->hasByValAttr())))
      continue;
    constexpr uint64_t largest = 4096;
    Builder builder(step);
    Value *bytes = step->getOperand(1), *index = nullptr;
    uint64_t size = 0;
    if (!match(bytes, m_Mul(m_Value(index), m_ConstantInt(size))) || size == 0 || size > largest) {
      const unsigned zeros =
          std::min(computeKnownBits(bytes, function.getDataLayout()).countMinTrailingZeros(),
                   Log2_64(largest));
      size = uint64_t{1} << zeros;
      if (!match(bytes, m_Shl(m_Value(index), m_SpecificInt(zeros))))
        index = zeros == 0 ? bytes : builder.CreateAShr(bytes, zeros);
    }
    step->replaceAllUsesWith(builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), size),
                                               step->getPointerOperand(), index));
    step->eraseFromParent();
  }
}

void loadAsPointer(LoadInst &load) {
  Builder builder(&load);
  LoadInst *pointer = builder.CreateAlignedLoad(builder.getPtrTy(), load.getPointerOperand(),
                                                load.getAlign(), load.isVolatile());
  pointer->copyMetadata(load);
  load.replaceAllUsesWith(builder.CreatePtrToInt(pointer, load.getType()));
  load.eraseFromParent();
}

} // namespace kcheck::frontend::ptx
