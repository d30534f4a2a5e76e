#include "analyzer/model/Views.h"

#include "analyzer/model/LoweredKernel.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <numeric>

namespace kcheck::model {
namespace {

/// Whether it turns what may be a buffer's address into an integer.
bool makesIntegers(const llvm::Function &function) {
  return llvm::any_of(llvm::instructions(function), [](const llvm::Instruction &instruction) {
    const auto *cast = llvm::dyn_cast<llvm::PtrToIntInst>(&instruction);
    return cast && cast->getPointerAddressSpace() <= effects::Global &&
           !llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(
               llvm::getUnderlyingObject(cast->getPointerOperand()));
  });
}

} // namespace

std::vector<size_t> likelyOrder(llvm::ArrayRef<Term> strides) {
  term::Substitution typical;
  for (const Term leaf : term::leavesOf(strides))
    if (leaf.is(term::Kind::Variable))
      typical.set(leaf, leaf.number(std::clamp<Int>(4099, leaf->range.lo, leaf->range.hi)));
  std::vector<size_t> order(strides.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) {
    return std::pair(typical(strides[i])->range.greatestMagnitude(), ~i);
  });
  return order;
}

Term hasElements(const Object &view) {
  Terms positive;
  for (const Term size : view.shape)
    positive.push_back(nonNegative(size - 1));
  return allOf(*view.start->store, positive);
}

Runs::Runs(KernelModel &model, const Object &view)
    : begin(view.span().first), bytes(model.store.number(view.elementBytes)) {
  const Term occupied = hasElements(view);
  for (const size_t index : likelyOrder(view.strides)) {
    const Term size = view.shape[index];
    const Term stride = maximum(view.strides[index], -view.strides[index]) * Int(view.elementBytes);
    if (size.isNumber(1) || stride.isNumber(0))
      continue;
    if (axes.empty() && model.prover.proves(occupied, lessEqual(stride, bytes), 0))
      bytes = bytes + (size - 1) * stride;
    else if (!axes.empty() && stride == axes.front().size * axes.front().stride)
      axes.front().size = axes.front().size * size;
    else
      axes.insert(axes.begin(), {size, stride});
  }
}

Terms Runs::waysToHold(Term offset, Term length) const {
  // Any steps along the axes will do if they are in range, so they can be guessed.
  enum class Guess { AsWritten, Quotient, Clamped };
  llvm::SmallVector<Guess, 2> guesses{Guess::Quotient};
  Term span = bytes;
  for (const auto &[size, stride] : llvm::reverse(axes)) {
    if (!stride.isNumber())
      guesses = {Guess::AsWritten, Guess::Quotient};
    else if (lessThan(stride, span).isTrue())
      guesses = {Guess::Quotient, Guess::Clamped};
    span = span + (size - 1) * stride;
  }
  Terms ways;
  for (const Guess guess : guesses) {
    Terms conditions;
    Term rest = offset - begin;
    for (const auto &[size, stride] : axes) {
      const Term steps = guess == Guess::AsWritten  ? term::longDivision(rest, stride).quotient
                         : guess == Guess::Quotient ? floorDiv(rest, stride)
                                                    : minimum(floorDiv(rest, stride), size - 1);
      rest = guess == Guess::Quotient ? floorMod(rest, stride) : rest - steps * stride;
      conditions.append({nonNegative(steps), lessThan(steps, size)});
    }
    conditions.append({nonNegative(rest), lessEqual(rest + length, bytes)});
    if (const Term way = allOf(*offset->store, conditions); !llvm::is_contained(ways, way))
      ways.push_back(way);
  }
  return ways;
}

llvm::SmallVector<unsigned, 2> viewsBehind(const KernelModel &model, const Access &access) {
  llvm::SmallVector<unsigned, 2> views{access.object};
  for (const auto &[index, other] : llvm::enumerate(model.objects.all()))
    if (other.isExposed && other.storage == access.object && index != access.object)
      views.push_back(index);
  if (views.size() == 1)
    return views;
  llvm::SmallSetVector<const llvm::Value *, 16> sources;
  sources.insert(effects::accessesOf(*access.point.site)[access.index].pointer);
  llvm::SmallVector<unsigned, 2> named;
  bool wasInteger = false;
  for (size_t i = 0; i < sources.size(); ++i) { // NOLINT(modernize-loop-convert): it grows.
    const llvm::Value &source = *sources[i];
    wasInteger |= llvm::isa<llvm::IntToPtrInst>(source);
    if (const auto parameter = frontend::parameterOf(model.kernel.source.signature, source)) {
      if (llvm::is_contained(views, model.objects.ofArgument(*parameter)))
        named.push_back(model.objects.ofArgument(*parameter));
    } else if (const auto *step = llvm::dyn_cast<llvm::GetElementPtrInst>(&source)) {
      sources.insert(step->getPointerOperand());
    } else if (llvm::isa<llvm::LoadInst>(source)) {
      if (source.getType()->isPointerTy() && makesIntegers(model.kernel.function))
        return views;
    } else if (const auto *computed = llvm::dyn_cast<llvm::Instruction>(&source)) {
      sources.insert_range(computed->operand_values());
    }
  }
  if (!wasInteger)
    return {access.object};
  return named.empty() ? views : named;
}

} // namespace kcheck::model
