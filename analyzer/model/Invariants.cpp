#include "analyzer/model/Invariants.h"

#include "analyzer/model/Contents.h"
#include "analyzer/model/Handovers.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/SharedWriters.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::model {
namespace {

/// After one failure a load takes in what it met, after two it gives up the ends that still move,
/// and after three it assumes nothing. Nor does any load after the last round.
constexpr unsigned mostFailures = 3, lastRound = 4;

/// A term in the dims and scalars of an earlier model of the launch, in this one. Both make the
/// launch's variables first, and in one order.
Term inModel(KernelModel &model, Term term) {
  if (term.is(term::Kind::Variable)) {
    const LaunchTerms &launch = model.launch;
    Terms own(llvm::make_second_range(launch.dims));
    llvm::copy_if(launch.scalars, std::back_inserter(own), [](Term each) { return bool(each); });
    own.push_back(launch.running);
    for (const Term leaf : leavesOf(own))
      if (leaf.isLaunchConstant() && leaf->level == term->level)
        return leaf;
    return {};
  }
  Terms operands;
  for (const Term operand : term->operands)
    if (!operands.emplace_back(inModel(model, operand)))
      return {};
  if (!term.is(term::Kind::Sum))
    return operands.empty() ? model.store.truth(term.isTrue()) : rebuild(term, operands);
  term::Polynomial sum(model.store);
  sum.constant = term->constant;
  for (const auto &[operand, coefficient] : llvm::zip_equal(operands, term->coefficients))
    sum.add(operand, coefficient);
  return sum.term();
}

Terms inModel(KernelModel &model, const Terms &terms) {
  Terms copies;
  for (const Term term : terms)
    if (const Term copy = inModel(model, term); copy && !llvm::is_contained(copies, copy))
      copies.push_back(copy);
  return copies;
}

/// Of a counter that may go anywhere short of wrapping, in the given directions.
ValueBounds opened(ValueBounds bounds, bool rises, bool falls, unsigned width) {
  const Interval words = Interval::ofSigned(width);
  if (rises)
    bounds = {{bounds.range.lo, std::max(bounds.range.hi, words.hi)}, {}, bounds.lower, {}};
  if (falls)
    bounds = {{std::min(bounds.range.lo, words.lo), bounds.range.hi}, {}, {}, bounds.upper};
  return bounds;
}

} // namespace

std::optional<size_t> Invariants::currentAccess() const {
  if (machine.probing || model.accesses.empty() ||
      model.accesses.back().point.site != machine.point.site)
    return std::nullopt;
  return model.accesses.size() - 1;
}

void Invariants::noteCopy(const Cell &source) {
  if (const auto write = currentAccess();
      write && source.object.isNumber() &&
      model.objects[source.object->constant].kind == Object::Kind::Buffer)
    offers.noteCopy(*write, source);
}

void Invariants::noteOperand(Term operand) {
  // A choice of objects makes several accesses.
  for (size_t end = machine.probing ? 0 : model.accesses.size(); end > 0; --end) {
    const Point &point = model.accesses[end - 1].point;
    if (point.site != machine.point.site || point.iteration != machine.point.iteration)
      return;
    offers.noteOperand(end - 1, operand);
  }
}

ValueBounds Invariants::guess(const Claim &claim, unsigned object, Term initial) {
  const unsigned width = claim.words.width;
  const auto doubted = doubts.widened.find(claim.key());
  ValueBounds met{.range = {1, 0}};
  if (doubted != doubts.widened.end())
    met = {doubted->second.met.range,
           {},
           inModel(model, doubted->second.met.lower),
           inModel(model, doubted->second.met.upper)};

  auto found = machine.probing ? offers.toAnyLoadOf(object, claim.words)
                               : offers.to(*claim.access, claim.words);
  if (!found) {
    doubts.needsStores |= initial && offers.missesValues();
    return {.range = Interval::ofSigned(width)};
  }
  if (machine.probing && initial)
    found->list.push_back({machine.point.guard, initial});
  if (met.range.empty())
    return opened(boundsOf(model, found->list, width),
                  found->rises ||
                      (machine.probing && llvm::isa<llvm::AtomicRMWInst>(machine.point.site)),
                  found->falls, width);
  met.range = hull(met.range, boundsOf(model, found->list, width).range);
  keepLimits(model, found->list, width, met);
  return met;
}

const ValueBounds *Invariants::claim(const Cell &pointer, llvm::Type *type) {
  const llvm::Instruction *site = machine.point.site;
  const unsigned width = type->isIntegerTy(1) ? 8 : type->getScalarSizeInBits();
  const std::optional<size_t> access = currentAccess();
  if (!pointer.object.isNumber() || !type->isIntegerTy() || width < 8 || width > 64 ||
      !std::has_single_bit(width) || (!access && !machine.probing))
    return nullptr;
  const unsigned index = pointer.object->constant;
  const Object &object = model.objects[index];
  Term initial;
  if (!object.isShared() && object.kind != Object::Kind::Local) {
    if (doubts.storesUndefined ||
        llvm::none_of(model.views, [&](const View &view) { return view.object == index; }))
      return nullptr;
    initial =
        readInitial(machine, index, pointer.bits, llvm::Type::getIntNTy(type->getContext(), width))
            .bits;
    if (access)
      offers.noteInitial(*access, width, initial);
  }
  // The lanes of a tensor compiler's vector are alike, and share one claim.
  Claim made{site, access, 0, {width}};
  if (!site->getType()->isVectorTy() || model.kernel.source.fromSource) {
    llvm::Type *address = site->getOperand(0)->getType();
    made.words.place =
        wrapInto(pointer.bits, Interval::ofSigned(machine.layout.getIndexTypeSizeInBits(address)))
            ->congruence;
    made.field = kcheck::floorMod(made.words.place.residue,
                                  machine.layout.getTypeStoreSize(site->getType()).getFixedValue());
  }
  const auto doubted = doubts.widened.find(made.key());
  if (doubts.rounds > lastRound || (object.isShared() && doubts.barriersDisagree) ||
      (doubted != doubts.widened.end() && doubted->second.failures >= mostFailures) ||
      !floorMod(pointer.bits, width / 8).isNumber(0))
    return nullptr;

  // The probes of a loop share one too.
  const auto isSame = [&](const Claim &claim) {
    return claim.site == site && claim.access == access && claim.words == made.words;
  };
  auto known = llvm::find_if(llvm::reverse(claims), isSame);
  if (known == claims.rend()) {
    made.bounds = guess(made, index, initial);
    claims.push_back(std::move(made));
    known = claims.rbegin();
  }
  // Loading an i1 from a byte with other bits is not defined.
  if (known->bounds.saysNothing(width) ||
      (type->isIntegerTy(1) && !known->bounds.range.within({0, 1})))
    return nullptr;
  return &known->bounds;
}

Term Invariants::valueWithin(const ValueBounds &bounds, const Cell &pointer, llvm::Type *type,
                             Reason why) {
  const unsigned index = pointer.object->constant, before = model.store.variableCount();
  const Object &object = model.objects[index];
  if (object.kind == Object::Kind::Local)
    return anyWithin(machine, bounds,
                     "the contents of the local variable '" + object.displayName + "'",
                     reason::localContents);
  const std::string what =
      machine.point.site->isAtomic() && !llvm::isa<llvm::LoadInst>(machine.point.site)
          ? "the result of an atomic operation"
          : "a value read from '" + object.displayName + "', which the kernel also writes";
  if (object.isShared())
    return anyWithin(machine, bounds, what, why);
  hasBoundedBuffer = true;
  // Without a step, the variable is the value, which a witness can put into the buffer.
  const Term value = anyWithin(machine, {bounds.range, {}, bounds.lower, bounds.upper}, what, why);
  for (const Term leaf : leavesOf(value))
    if (leaf.is(term::Kind::Variable) && leaf->level > before) {
      Approximation &origin = model.approximations[leaf];
      origin = {
          origin.site, origin.what, origin.reason, index, (type->getIntegerBitWidth() + 7) / 8,
          pointer.bits};
    }
  return value;
}

Term Invariants::read(const Cell &pointer, llvm::Type *type) {
  if (!pointer.object.isNumber())
    return {};
  const Object &object = model.objects[pointer.object->constant];
  const bool isRewritten = object.kind == Object::Kind::Local
                               ? model.kernel.flow.feeds(*machine.point.site)
                               : memory.isChanging(object.storage);
  const ValueBounds *bounds = isRewritten ? claim(pointer, type) : nullptr;
  return bounds ? machine.toType(valueWithin(*bounds, pointer, type, reason::writtenMemory), type)
                : Term();
}

Term Invariants::readAtomically(const Cell &pointer, llvm::Type *type, Term operand) {
  noteOperand(operand);
  const bool isLocal = !pointer.object.isNumber() ||
                       model.objects[pointer.object->constant].kind == Object::Kind::Local;
  const ValueBounds *claimed = isLocal ? nullptr : claim(pointer, type);
  if (!claimed)
    return {};
  // The bounds also hold of what an addition leaves.
  ValueBounds bounds = *claimed;
  const Term step = offers.stepOf(*machine.point.site, operand);
  const Interval steps = step ? machine.range(step) : Interval{-1, 1};
  const Interval left = intersect(bounds.range, bounds.range + -steps);
  if (step && !left.empty() && (steps.lo >= 0 || steps.hi <= 0) &&
      bounds.range.within(Interval::ofSigned(type->getIntegerBitWidth()))) {
    const bool rises = steps.lo >= 0;
    Terms &limits = rises ? bounds.upper : bounds.lower;
    if (!step.isNumber())
      limits.push_back(step.number(rises ? bounds.range.hi : bounds.range.lo));
    for (Term &limit : limits)
      limit = limit - step;
    bounds.range = left;
  }
  const unsigned before = model.store.variableCount();
  Term value = valueWithin(bounds, pointer, type, reason::atomicResult);
  if (machine.range(value).lo < bounds.range.lo)
    value = maximum(value, value.number(bounds.range.lo));
  if (const auto access = currentAccess()) {
    offers.noteResult(*access, value);
    // What only one thread of a block computes has one value in the block.
    if (llvm::all_of(model.launch.threadIndex,
                     [&](Term index) { return machine.range(index).isPoint(); }))
      for (const Term leaf : leavesOf(value))
        if (leaf.is(term::Kind::Variable) && leaf->level > before)
          machine.markUniform(leaf);
  }
  return value;
}

bool Invariants::confirm(const Claim &claim, size_t access) {
  ValueBounds met{.range = Interval::ofSigned(claim.words.width)};
  try {
    const auto found = offers.to(access, claim.words);
    doubts.needsStores |=
        !found && offers.missesValues() && !model.objects[model.accesses[access].object].isShared();
    if (found && !found->rises && !found->falls) {
      if (llvm::all_of(found->list, [&](const Offer &offer) {
            return obeys(model, offer, claim.words.width, claim.bounds);
          }))
        return true;
      met = boundsOf(model, found->list, claim.words.width);
      met.lower.append(claim.bounds.lower);
      met.upper.append(claim.bounds.upper);
      keepLimits(model, found->list, claim.words.width, met);
    } else if (doubts.needsStores && !machine.options.followStores) {
      return false;
    }
  } catch (const IntOverflow &) { // NOLINT(bugprone-empty-catch): nothing is proved.
  }

  Doubts::Widened &widened = doubts.widened[claim.key()];
  if (widened.failures == 0 || widened.round != doubts.rounds) {
    widened = {.met = met, .failures = widened.failures + 1, .round = doubts.rounds};
  } else {
    widened.met.range = hull(widened.met.range, met.range);
    llvm::erase_if(widened.met.lower, [&](Term l) { return !llvm::is_contained(met.lower, l); });
    llvm::erase_if(widened.met.upper, [&](Term l) { return !llvm::is_contained(met.upper, l); });
  }
  const Interval claimed = claim.bounds.range;
  widened.met.range = hull(widened.met.range, claimed);
  if (widened.failures > 1)
    widened.met = opened(widened.met, met.range.hi > claimed.hi, met.range.lo < claimed.lo,
                         claim.words.width);
  return false;
}

bool Invariants::confirm() {
  if (hasBoundedBuffer && doubts.storesUndefined)
    return false;
  std::optional<bool> barriersAgree;
  bool allHold = true;
  for (const Claim &claim : claims) {
    if (claim.bounds.saysNothing(claim.words.width))
      continue;
    const size_t first = claim.access.value_or(0),
                 end = claim.access ? first + 1 : model.accesses.size();
    for (size_t access = first; access < end; ++access) {
      if (model.accesses[access].point.site != claim.site)
        continue;
      if (model.objects[model.accesses[access].object].isShared()) {
        if (!barriersAgree)
          barriersAgree = agreesOnBarriers(model);
        if (!*barriersAgree && !std::exchange(doubts.barriersDisagree, true))
          return false;
        if (!*barriersAgree) {
          doubts.widened[claim.key()].failures = mostFailures;
          allHold = false;
          continue;
        }
      }
      allHold &= confirm(claim, access);
    }
  }
  doubts.rounds += !allHold;
  return allHold;
}

} // namespace kcheck::model
