#include "replay/gpu/FailedIndex.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kcheck::replay::gpu {
namespace {

/// Takes apart `index < 0 ? index + size : index`, in the forms that LLVM gives it.
bool countsFromTheEnd(Value *wrapped, Value *&index, Value *&size) {
  const auto isNegative = [](auto value) {
    return m_SpecificICmp(CmpInst::ICMP_SLT, value, m_Zero());
  };
  const auto sign =
      m_AShr(m_Deferred(index), m_SpecificInt(wrapped->getType()->getScalarSizeInBits() - 1));
  const auto sizeIfNegative =
      m_CombineOr(m_Select(isNegative(m_Deferred(index)), m_Value(size), m_Zero()),
                  m_c_And(sign, m_Value(size)));
  if (match(wrapped, m_Select(isNegative(m_Value(index)), m_c_Add(m_Deferred(index), m_Value(size)),
                              m_Deferred(index))) ||
      match(wrapped, m_c_Add(m_Value(index), sizeIfNegative)))
    return true;
  // For a power of two, the sign is moved to its place.
  const APInt *shift = nullptr, *bit = nullptr;
  return match(wrapped,
               m_c_Add(m_Value(index), m_And(m_LShr(m_Deferred(index), m_APInt(shift)),
                                             m_CombineAnd(m_Power2(bit), m_Value(size))))) &&
         *shift + bit->logBase2() == bit->getBitWidth() - 1;
}

/// The indices that LLVM has folded into one value, to test them together.
SmallVector<std::pair<Value *, unsigned>> mergedInto(Value *value, unsigned lane) {
  Value *left = nullptr, *right = nullptr;
  uint64_t element = 0;
  SmallVector<std::pair<Value *, unsigned>> parts;
  if (match(value, m_ExtractElt(m_Value(left), m_ConstantInt(element))))
    return {{left, element}};
  if (auto *shuffle = dyn_cast<ShuffleVectorInst>(value)) {
    const int source = shuffle->getMaskValue(lane);
    const int count = cast<FixedVectorType>(shuffle->getOperand(0)->getType())->getNumElements();
    return source < 0 ? parts
                      : decltype(parts){{shuffle->getOperand(source / count), source % count}};
  }
  // An index itself goes on to an address.
  if (!value->hasOneUse())
    return parts;
  if (match(value, m_CombineOr(m_Or(m_Value(left), m_Value(right)),
                               m_UMax(m_Value(left), m_Value(right)))))
    return {{left, lane}, {right, lane}};
  if (match(value, m_CombineOr(m_Intrinsic<Intrinsic::vector_reduce_or>(m_Value(left)),
                               m_Intrinsic<Intrinsic::vector_reduce_umax>(m_Value(left)))))
    for (unsigned i = 0; i < cast<FixedVectorType>(left->getType())->getNumElements(); ++i)
      parts.emplace_back(left, i);
  return parts;
}

class Search {
public:
  explicit Search(instrument::Builder &builder)
      : found{builder.getFalse(), builder.getInt64(0), builder.getInt64(0)}, builder(builder) {}

  /// Looks for why one lane of a condition is `truth`. `counts` says whether that is to blame.
  void blame(Value *condition, unsigned lane, bool truth, Value *counts) {
    constexpr unsigned mostVisits = 512;
    if (++visits > mostVisits)
      return;
    Value *left = nullptr, *right = nullptr;
    CmpPredicate predicate;
    uint64_t other = 0;
    if (match(condition, m_Not(m_Value(left))))
      return blame(left, lane, !truth, counts);
    if (match(condition, m_Freeze(m_Value(left))))
      return blame(left, lane, truth, counts);
    if (match(condition, m_ExtractElt(m_Value(left), m_ConstantInt(other))))
      return blame(left, other, truth, counts);

    Value *actual = laneOf(condition, lane);
    counts = builder.CreateAnd(counts, truth ? actual : builder.CreateNot(actual));
    if (match(condition, m_CombineOr(m_LogicalAnd(m_Value(left), m_Value(right)),
                                     m_LogicalOr(m_Value(left), m_Value(right))))) {
      blame(left, lane, truth, counts);
      blame(right, lane, truth, counts);
    } else if (match(condition, m_Intrinsic<Intrinsic::vector_reduce_or>(m_Value(left))) ||
               match(condition, m_Intrinsic<Intrinsic::vector_reduce_and>(m_Value(left)))) {
      blameLanes(left, truth, counts);
    } else if (match(condition, m_ICmp(predicate, m_BitCast(m_Value(left)), m_Value(right))) &&
               left->getType()->isIntOrIntVectorTy(1)) {
      const bool isEqual = (predicate == CmpInst::ICMP_EQ) == truth;
      blameLanes(left, match(right, m_Zero()) != isEqual, counts);
    } else if (match(condition, m_ICmp(predicate, m_Value(left), m_Value(right))) &&
               left->getType()->isIntOrIntVectorTy()) {
      blameComparison(truth ? CmpInst::Predicate(predicate)
                            : CmpInst::getInversePredicate(predicate),
                      left, right, lane, counts);
    }
  }

  FailedIndex found;

private:
  void blameLanes(Value *conditions, bool truth, Value *counts) {
    if (const auto *type = dyn_cast<FixedVectorType>(conditions->getType()))
      for (unsigned lane = 0; lane < type->getNumElements(); ++lane)
        blame(conditions, lane, truth, counts);
  }

  /// `left predicate right` is what went wrong.
  void blameComparison(CmpInst::Predicate predicate, Value *left, Value *right, unsigned lane,
                       Value *counts) {
    // A mask is passed by being less, and a range test is failed by being more.
    Value *limit = nullptr;
    if (ICmpInst::isGE(predicate))
      limit = widened(right, lane);
    else if (ICmpInst::isGT(predicate) && isa<Constant>(right))
      limit = builder.CreateAdd(widened(right, lane), builder.getInt64(1));
    blameIndex(left, lane, limit, counts);
    blameIndex(right, lane, nullptr, counts);
  }

  /// Without a limit, only an index that counts from the end tells its own.
  void blameIndex(Value *tested, unsigned lane, Value *limit, Value *counts) {
    Value *index = nullptr, *size = nullptr;
    if (countsFromTheEnd(tested, index, size)) {
      limit = widened(size, lane);
    } else if (const auto parts = mergedInto(tested, lane); !parts.empty()) {
      for (const auto &[part, itsLane] : parts)
        blameIndex(part, itsLane, limit, counts);
      return;
    } else {
      index = tested;
    }
    if (limit)
      note(builder.CreateAnd(counts, builder.CreateICmpUGE(widened(tested, lane), limit)),
           widened(index, lane), limit);
  }

  void note(Value *counts, Value *value, Value *limit) {
    found = {builder.CreateOr(counts, found.isKnown),
             builder.CreateSelect(counts, value, found.value),
             builder.CreateSelect(counts, limit, found.limit)};
  }

  /// What a thread did not need may be poison.
  Value *laneOf(Value *value, unsigned lane) {
    return builder.CreateFreeze(
        value->getType()->isVectorTy() ? builder.CreateExtractElement(value, lane) : value);
  }

  Value *widened(Value *value, unsigned lane) {
    return builder.CreateSExtOrTrunc(laneOf(value, lane), builder.getInt64Ty());
  }

  instrument::Builder &builder;
  unsigned visits = 0;
};

} // namespace

FailedIndex findFailedIndex(instrument::Builder &builder, Instruction &trap) {
  Search search(builder);
  BasicBlock *from = trap.getParent()->getSinglePredecessor();
  if (auto *branch = from ? dyn_cast<BranchInst>(from->getTerminator()) : nullptr;
      branch && branch->isConditional())
    search.blame(branch->getCondition(), 0, branch->getSuccessor(0) == trap.getParent(),
                 builder.getTrue());
  return search.found;
}

} // namespace kcheck::replay::gpu
