// Tensor maps that a kernel makes. Some threads clear 128 bytes of shared memory, one sets fields
// there with `tensormap.replace`, and a warp publishes them with `tensormap.cp_fenceproxy`.
//
// A copy's map is found by walking back from write to write. Each step must meet exactly one write,
// which every way passes unless it turns aside on the thread's index alone: such a write is made by
// the same threads in every block and round. The fields must be the same in all threads of a block,
// so the copying thread can compute them again. The walk misses what other warps write on their own
// ways. That is a race, unless some threads meet meanwhile, and then there must be no such write.
// model/Premises.h has the rest of the argument.

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/MapFields.h"
#include "analyzer/effects/Protocols.h"
#include "analyzer/effects/Sources.h"
#include "analyzer/effects/Table.h"
#include "analyzer/launch/TensorMap.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include <bitset>
#include <map>

using namespace llvm;

namespace kcheck::effects {
namespace {

constexpr int64_t mapBytes = launch::tensor_map::bytes;
constexpr unsigned mostThreads = 1024;

bool canRepeat(const Instruction &instruction) {
  if (const auto *call = dyn_cast<CallBase>(&instruction))
    return is_contained({CallKind::Pure, CallKind::Register}, classify(*call));
  return !isa<PHINode, AllocaInst, FreezeInst>(instruction) && !instruction.mayReadOrWriteMemory();
}

/// Unoptimised code computes an address anew for each use.
bool areEqual(const Value *a, const Value *b, unsigned depth = 0) {
  constexpr unsigned deepest = 10;
  const auto *first = dyn_cast<Instruction>(a), *second = dyn_cast<Instruction>(b);
  return a == b || (first && second && depth < deepest && canRepeat(*first) &&
                    first->isSameOperationAs(second) &&
                    all_of(
                        zip_equal(first->operand_values(), second->operand_values()),
                        [&](auto pair) {
                          return areEqual(std::get<0>(pair), std::get<1>(pair), depth + 1);
                        }));
}

/// What an address was converted from: casts between spaces, to integers and back.
Value *withoutCasts(Value *address) {
  while (isa<AddrSpaceCastInst, PtrToIntInst, IntToPtrInst, ZExtInst, TruncInst>(address) &&
         (address->getType()->isPointerTy() || address->getType()->getScalarSizeInBits() >= 32))
    address = cast<Instruction>(address)->getOperand(0);
  return address;
}

/// An address as a base and a constant.
struct Place {
  Place(Value *address, const DataLayout &layout) : base(withoutCasts(address)) {
    using namespace PatternMatch;
    while (true) {
      Value *inner = base;
      int64_t step = 0;
      if (const APInt *added = nullptr; match(base, m_Add(m_Value(inner), m_APInt(added))))
        step = added->getSExtValue();
      else
        inner = base->getType()->isPointerTy()
                    ? GetPointerBaseWithConstantOffset(base, step, layout)
                    : base;
      if (inner == base)
        return;
      base = withoutCasts(inner);
      offset += step;
    }
  }

  bool operator==(const Place &other) const {
    return offset == other.offset && areEqual(base, other.base);
  }

  Value *base;
  int64_t offset = 0;
};

/// A value that follows from the thread's index, in one thread of a block of one dimension.
Constant *inThread(Value *value, unsigned thread, unsigned depth = 0) {
  constexpr unsigned deepest = 10;
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction)
    return dyn_cast<ConstantInt>(value);
  if (const std::optional<Register> read = registerOf(*instruction))
    return read->kind == Register::Kind::ThreadIndex
               ? ConstantInt::get(value->getType(), read->axis == 0 ? thread : 0)
               : nullptr;
  if (depth == deepest || !isa<BinaryOperator, CastInst, CmpInst, SelectInst>(instruction))
    return nullptr;
  SmallVector<Constant *, 3> operands;
  for (Value *operand : instruction->operand_values())
    if (!operands.emplace_back(inThread(operand, thread, depth + 1)))
      return nullptr;
  return dyn_cast_or_null<ConstantInt>(
      ConstantFoldInstOperands(instruction, operands, instruction->getDataLayout()));
}

bool isForAllThreads(const Instruction &instruction) {
  const std::optional<Barrier> barrier = barrierOf(instruction);
  return barrier && barrier->isAligned && !barrier->count;
}

/// Whether warps that run different code may order their accesses by it.
bool mayMeetOtherWarps(const Instruction &instruction) {
  return barrierOf(instruction) ? !isForAllThreads(instruction)
                                : instruction.isAtomic() || instruction.isVolatile() ||
                                      StringRef(describe(instruction)).starts_with("mbarrier.");
}

class Search {
public:
  explicit Search(Emitter &ir)
      : ir(ir), layout(ir.module().getDataLayout()), sources(ir.function()) {}

  std::optional<MapFields> run(Value *address, unsigned axes) {
    const Place slot(address, layout);
    Instruction *publication = latestBefore(*ir.GetInsertPoint(), [&](const Instruction &each) {
      return publishesMap(each) && mayOverlap(each, slot);
    });
    if (!publication || placeOf(*publication) != slot || !sources.isSameInBlock(*slot.base))
      return std::nullopt;
    auto &read = *cast<Instruction>(publication->getOperand(firstDatum));
    makers.push_back(publication);
    if (mayBeReplaced(slot, *publication, *ir.GetInsertPoint()) || !collectSettings(read) ||
        mayBeReplaced(placeOf(read), *makers.back(), read))
      return std::nullopt;
    return fieldsFor(axes);
  }

private:
  static constexpr unsigned firstDatum = marker::Flags + 1;
  using Test = function_ref<bool(const Instruction &)>;

  Place placeOf(const Instruction &access) const {
    return {accessesOf(access).back().pointer, layout};
  }

  bool mayOverlap(const Instruction &instruction, const Place &map) const {
    const auto accesses = accessesOf(instruction);
    if (accesses.empty() || accesses.back().kind == AccessKind::Read)
      return false;
    const Place place = placeOf(instruction);
    if (const auto *bytes = dyn_cast<ConstantInt>(accesses.back().bytes);
        bytes && areEqual(place.base, map.base))
      return place.offset < map.offset + mapBytes &&
             map.offset < place.offset + bytes->getSExtValue();
    const Value *own = getUnderlyingObject(place.base, 0), *maps = getUnderlyingObject(map.base, 0);
    const auto isKnown = [](const Value *object) {
      const auto *global = dyn_cast<GlobalVariable>(object);
      return global ? !global->isDeclaration() : isa<Argument, AllocaInst>(object);
    };
    const auto isObject = [&](const Value *object) {
      return isKnown(object) || isa<GlobalVariable>(object);
    };
    // All the arrays in dynamic shared memory are one.
    return own == maps || !isObject(own) || !isObject(maps) || !(isKnown(own) || isKnown(maps));
  }

  /// The first that passes the test on each way back from a point. Ways end at the terminator of
  /// `limit`, and null stands for the kernel's start.
  static SmallSetVector<Instruction *, 4> walkBack(Instruction &point, Test test,
                                                   const BasicBlock *limit) {
    SmallSetVector<Instruction *, 4> found;
    SmallSetVector<BasicBlock *, 16> pending;
    const auto scan = [&](BasicBlock &block, BasicBlock::iterator end) {
      for (Instruction &each : reverse(make_range(block.begin(), end)))
        if (test(each)) {
          found.insert(&each);
          return;
        }
      if (block.isEntryBlock())
        found.insert(nullptr);
      pending.insert_range(predecessors(&block));
    };
    scan(*point.getParent(), point.getIterator());
    for (size_t i = 0; i < pending.size(); ++i) // NOLINT(modernize-loop-convert): it grows.
      if (pending[i] != limit)
        scan(*pending[i], pending[i]->end());
    return found;
  }

  Instruction *latestBefore(Instruction &point, Test test) const {
    const DominatorTree &tree = sources.dominators;
    const auto candidates = walkBack(point, test, nullptr);
    for (Instruction *write : candidates) {
      if (!write || !tree.isReachableFromEntry(write->getParent()))
        continue;
      if (tree.dominates(write, &point)) {
        if (candidates.size() == 1)
          return write;
        continue;
      }
      const BasicBlock *fork =
          tree.findNearestCommonDominator(write->getParent(), point.getParent());
      if (fork != point.getParent() &&
          all_of(Sources::between(*fork, *write->getParent()),
                 [&](const BasicBlock *block) {
                   return block != write->getParent() &&
                          sources.followsThreadAlone(*block->getTerminator());
                 }) &&
          walkBack(point, test, fork).getArrayRef() == ArrayRef(write))
        return write;
    }
    return nullptr;
  }

  /// Whether another warp may be told to write a map between one of its makers and its use.
  bool mayBeReplaced(const Place &map, Instruction &first, Instruction &use) const {
    const DominatorTree &tree = sources.dominators;
    SmallPtrSet<Instruction *, 4> intervals;
    walkBack(
        use,
        [&](const Instruction &each) {
          if (mayMeetOtherWarps(each))
            intervals.insert_range(
                walkBack(const_cast<Instruction &>(each), isForAllThreads, nullptr));
          return &each == &first;
        },
        tree.dominates(&first, &use)
            ? nullptr
            : tree.findNearestCommonDominator(first.getParent(), use.getParent()));
    return !intervals.empty() && any_of(instructions(ir.function()), [&](Instruction &write) {
      return !is_contained(makers, &write) && mayOverlap(write, map) &&
             any_of(walkBack(write, isForAllThreads, nullptr),
                    [&](Instruction *start) { return intervals.contains(start); });
    });
  }

  /// Whether a thread is known to turn aside before it gets to a block.
  bool misses(const BasicBlock *block, unsigned thread) const {
    for (const DomTreeNode *node = sources.dominators.getNode(block); node; node = node->getIDom())
      if (const BasicBlock *before = node->getBlock()->getSinglePredecessor())
        if (const auto *branch = dyn_cast<BranchInst>(before->getTerminator());
            branch && branch->isConditional())
          if (const Constant *taken = inThread(branch->getCondition(), thread);
              taken && branch->getSuccessor(taken->isNullValue()) != node->getBlock())
            return true;
    return false;
  }

  /// Whether the threads that make a write zero all of the map between them.
  bool clears(Instruction &write, const Place &map) const {
    const auto *fill = dyn_cast<MemSetInst>(&write);
    const auto *zero = dyn_cast_or_null<Constant>(fill                    ? fill->getValue()
                                                  : isa<StoreInst>(write) ? write.getOperand(0)
                                                                          : nullptr);
    const auto *bytes = dyn_cast<ConstantInt>(accessesOf(write).back().bytes);
    if (!zero || !zero->isNullValue() || !bytes)
      return false;
    Place first = placeOf(write);
    SmallMapVector<Value *, APInt, 4> scaled;
    if (auto *element = dyn_cast<GEPOperator>(first.base); !areEqual(first.base, map.base)) {
      APInt fixed(element ? layout.getIndexTypeSizeInBits(element->getType()) : 1, 0);
      if (!element || !element->collectOffset(layout, fixed.getBitWidth(), scaled, fixed))
        return false;
      const int64_t outer = first.offset + fixed.getSExtValue();
      first = Place(element->getPointerOperand(), layout);
      first.offset += outer;
    }
    std::bitset<mapBytes> cleared;
    for (unsigned thread = 0; thread < mostThreads && !cleared.all(); ++thread) {
      if (misses(write.getParent(), thread))
        continue;
      int64_t start = first.offset - map.offset;
      for (const auto &[index, scale] : scaled) {
        const Constant *steps = inThread(index, thread);
        if (!steps)
          return false;
        start += cast<ConstantInt>(steps)->getSExtValue() * scale.getSExtValue();
      }
      for (int64_t at = std::max<int64_t>(start, 0);
           at < std::min(start + bytes->getSExtValue(), mapBytes); ++at)
        cleared.set(at);
    }
    return cleared.all() && areEqual(first.base, map.base);
  }

  bool collectSettings(Instruction &read) {
    const Place draft = placeOf(read);
    const auto writesDraft = [&](const Instruction &each) { return mayOverlap(each, draft); };
    for (Instruction *write = &read; (write = latestBefore(*write, writesDraft));) {
      makers.push_back(write);
      const std::optional<std::string> field = mapFieldSetBy(*write);
      if (!field)
        return clears(*write, draft);
      if (placeOf(*write) != draft)
        return false;
      const auto *axis = cast<ConstantInt>(write->getOperand(firstDatum + 1));
      settings.try_emplace({*field, axis->getZExtValue()}, write->getOperand(firstDatum));
    }
    return false;
  }

  /// The same value in this thread; null if it has no way to compute it.
  Value *recomputed(Value *value) {
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || sources.dominators.dominates(instruction, &*ir.GetInsertPoint()))
      return value;
    if (Value *known = copies.lookup(value))
      return known;
    if (!canRepeat(*instruction))
      return nullptr;
    SmallVector<Value *, 4> operands;
    for (Value *operand : instruction->operand_values())
      if (!operands.emplace_back(recomputed(operand)))
        return nullptr;
    Instruction *copy = instruction->clone();
    for (const auto [index, operand] : enumerate(operands))
      copy->setOperand(index, operand);
    return copies[value] = ir.Insert(copy);
  }

  Value *setting(const std::string &field, unsigned axis = 0) {
    const auto found = settings.find({field, axis});
    Value *value = found != settings.end() && sources.isSameInBlock(*found->second)
                       ? recomputed(found->second)
                       : nullptr;
    isComplete &= value != nullptr;
    return value ? value : ir.getInt64(0);
  }

  /// Of a field that takes an immediate. A cleared map has 0 in those.
  uint64_t code(const std::string &field) const {
    const auto found = settings.find({field, 0});
    const auto *number =
        found == settings.end() ? ir.getInt32(0) : dyn_cast<ConstantInt>(found->second);
    return number ? number->getLimitedValue() : ~uint64_t{0};
  }

  /// In a block too small to hold all makers the fields are others, so no replay may rely on these.
  Value *hiddenWithoutMakers(Value *address) {
    unsigned thread = 0;
    for (const Instruction *write : makers) {
      unsigned first = 0;
      while (first < mostThreads && misses(write->getParent(), first))
        ++first;
      thread = std::max(thread, first);
    }
    return thread == 0
               ? address
               : ir.choose(ir.CreateICmpUGT(specialRegister(ir, "%ntid.x"), ir.getInt32(thread)),
                           address, ir.opaque(address->getType()));
  }

  std::optional<MapFields> fieldsFor(unsigned axes) {
    constexpr uint64_t elementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
    constexpr uint64_t swizzles[] = {0, 32, 64, 128};
    const uint64_t type = code("elemtype"), swizzle = code("swizzle_mode");
    if (type >= std::size(elementBytes) || swizzle >= std::size(swizzles) ||
        code("interleave_layout") != 0 || code("swizzle_atomicity") != 0 ||
        code("rank") >= launch::tensor_map::highestRank)
      return std::nullopt;
    MapFields fields{ir.reinterpret(setting("global_address"), ir.getPtrTy(Global)),
                     ir.getInt64(code("rank") + 1), ir.getInt64(swizzles[swizzle])};
    if (auto *integer = dyn_cast<IntToPtrInst>(fields.address))
      if (auto *pointer = dyn_cast<PtrToIntInst>(integer->getOperand(0)))
        fields.address = pointer->getOperand(0);
    fields.address = hiddenWithoutMakers(fields.address);
    fields.makers = makers;
    const auto number = [&](const char *field, unsigned axis) {
      return ir.CreateSExt(setting(field, axis), ir.getInt64Ty());
    };
    for (unsigned axis = 0; axis < axes; ++axis) {
      // With too many coordinates, only the rank is of interest.
      const unsigned own = std::min<unsigned>(axis, code("rank"));
      fields.extents.push_back(number("global_dim", own));
      fields.strides.push_back(own == 0 ? ir.getInt64(elementBytes[type])
                                        : number("global_stride", own - 1));
      fields.sides.push_back(number("box_dim", own));
      isComplete &= number("element_stride", own) == ir.getInt64(1);
    }
    return isComplete ? std::optional(fields) : std::nullopt;
  }

  Emitter &ir;
  const DataLayout &layout;
  const Sources sources;
  /// The latest value of each field, by its name and axis.
  std::map<std::pair<std::string, uint64_t>, Value *> settings;
  /// The publication, the settings and the clearing, the latest first.
  std::vector<Instruction *> makers;
  DenseMap<Value *, Value *> copies;
  bool isComplete = true;
};

} // namespace

std::optional<MapFields> readMadeMap(Emitter &ir, Value *address, unsigned axes) {
  // Inline PTX with a label ahead leaves a block open.
  if (!all_of(ir.function(), [](const BasicBlock &block) { return block.getTerminator(); }))
    return std::nullopt;
  return Search(ir).run(address, axes);
}

} // namespace kcheck::effects
