#include "analyzer/model/Footprints.h"

#include "analyzer/model/LoweredKernel.h"
#include "analyzer/term/Evaluator.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

bool dependsOnThreadAlone(Term term, Term count = {}) {
  return (term->roles & ~(term::ThreadIndex | (count ? term::Counter : 0))) == 0 &&
         llvm::all_of(leavesOf(term),
                      [&](Term leaf) { return leaf == count || leaf->roles == term::ThreadIndex; });
}

/// Bytes past it are a fault of their own.
Int sizeOf(const KernelModel &model, const Access &access) {
  return std::clamp<Int>(model.objects[access.object].bytes->range.hi, 0, pow2(20));
}

Term placeOf(const Access &access) {
  return wrapInto(access.offset, Interval::ofSigned(access.addressBits));
}

void mark(llvm::BitVector &bytes, Int first, Int count) {
  const Int size = bytes.size();
  bytes.set(std::clamp<Int>(first, 0, size), std::clamp<Int>(first + count, 0, size));
}

} // namespace

Term repetitionOf(const KernelModel &model, const Access &store, const Point &barrier) {
  const Iteration &own = model.iterations[store.point.iteration];
  const bool repeats =
      own.loop && encloses(model, summarisedAround(model, own.parent), barrier.iteration) &&
      llvm::none_of(model.barriers,
                    [&](const Point &any) { return own.loop->contains(any.site); }) &&
      own.count.is(term::Kind::Variable) && own.loop->getExitingBlock() == own.loop->getHeader() &&
      store.point.site->getParent() != own.loop->getHeader();
  return repeats ? own.count : Term();
}

const Footprints::Touches &Footprints::enumerate(size_t index, Term taken, Term count) {
  const auto [entry, isNew] = enumerated.try_emplace({index, taken->id, bool(count)});
  Touches &touches = entry->second;
  const Access &access = model.accesses[index];
  const LaunchTerms &launch = model.launch;
  if (!isNew || !access.bytes.isNumber() || !dependsOnThreadAlone(taken, count) ||
      !dependsOnThreadAlone(access.offset, count) ||
      !llvm::all_of(launch.block, [](Term size) { return size.isNumber(); }))
    return touches;
  const Int width = launch.block[0]->constant, height = launch.block[1]->constant;
  const Int threads =
      std::min<Int>(width * height * launch.block[2]->constant, launch.architecture.maxThreads);
  const Term place = placeOf(access);
  constexpr Int mostRounds = 1024;
  term::Evaluator evaluate;
  for (unsigned thread = 0; thread < threads; ++thread) {
    evaluate.set(launch.threadIndex[0], thread % unsigned(width));
    evaluate.set(launch.threadIndex[1], thread / unsigned(width) % unsigned(height));
    evaluate.set(launch.threadIndex[2], thread / unsigned(width * height));
    for (Int round = 0; round <= (count ? std::min(count->range.hi, mostRounds) : 0); ++round) {
      if (count)
        evaluate.set(count, round);
      if (evaluate(taken) == 0)
        break;
      touches.list.push_back({evaluate(place), thread});
    }
  }
  touches.isComplete = !count;
  return touches;
}

const Footprints::Touches &Footprints::touchesBefore(size_t index, const Point &barrier) {
  static const Touches none;
  const Access &access = model.accesses[index];
  const bool isOnce =
      encloses(model, summarisedAround(model, access.point.iteration), barrier.iteration);
  const Term count = isOnce ? Term() : repetitionOf(model, access, barrier);
  if (!isOnce && !count)
    return none;
  // The rounds of a repetition are tried in turn, which settles that the thread has stayed in it.
  Terms conditions = conjuncts(count ? access.point.guard : access.point.reach);
  const Terms common = conjuncts(count ? barrier.guard : barrier.reach);
  llvm::erase_if(conditions, [&](Term part) { return llvm::is_contained(common, part); });
  return enumerate(index, allOf(model.store, conditions), count);
}

const Footprints::Touches &Footprints::possibleTouches(size_t index) {
  Terms conditions = conjuncts(model.accesses[index].point.guard);
  llvm::erase_if(conditions, [](Term part) { return !dependsOnThreadAlone(part); });
  return enumerate(index, allOf(model.store, conditions), {});
}

llvm::BitVector Footprints::bytesOf(size_t index, const Touches &touches) const {
  const Access &access = model.accesses[index];
  llvm::BitVector bytes(sizeOf(model, access));
  for (const Touch &touch : touches.list)
    mark(bytes, touch.offset, access.bytes->constant);
  return bytes;
}

llvm::BitVector Footprints::surelyTouched(size_t index, const Point &barrier) {
  return bytesOf(index, touchesBefore(index, barrier));
}

const llvm::BitVector &Footprints::mayTouch(size_t index) {
  if (const auto found = possible.find(index); found != possible.end())
    return found->second;
  const Touches &touches = possibleTouches(index);
  llvm::BitVector &bytes = possible[index] = bytesOf(index, touches);
  if (touches.isComplete)
    return bytes;

  const Access &access = model.accesses[index];
  const auto context = model.prover.under(access.point.guard);
  const Term place = context->simplify(placeOf(access));
  const Int length = std::clamp<Int>(context->range(access.bytes).hi, 0, bytes.size());
  const Interval starts = intersect(context->range(place), {-length, Int(bytes.size())});
  const auto [step, residue] = place->congruence;
  if (starts.empty())
    return bytes;
  if (step <= length)
    mark(bytes, starts.lo, starts.hi - starts.lo + length);
  else
    for (Int at = starts.lo + kcheck::floorMod(residue - starts.lo, step); at <= starts.hi;
         at += step)
      mark(bytes, at, length);
  return bytes;
}

bool Footprints::staysInThread(size_t first, size_t second) {
  const Touches &ours = possibleTouches(first), &theirs = possibleTouches(second);
  if (!ours.isComplete || !theirs.isComplete)
    return false;
  constexpr int nobody = -1, several = -2;
  std::vector<int> owners(sizeOf(model, model.accesses[first]), nobody);
  const auto ownersAt = [&](const Touch &touch, size_t access) {
    const auto place = [&](Int at) {
      return owners.begin() + std::clamp<Int>(at, 0, owners.size());
    };
    return llvm::make_range(place(touch.offset),
                            place(touch.offset + model.accesses[access].bytes->constant));
  };
  for (const Touch &touch : ours.list)
    for (int &owner : ownersAt(touch, first))
      owner = owner == nobody ? int(touch.thread) : several;
  return llvm::all_of(theirs.list, [&](const Touch &touch) {
    return llvm::all_of(ownersAt(touch, second),
                        [&](int owner) { return owner == nobody || owner == int(touch.thread); });
  });
}

} // namespace kcheck::model
