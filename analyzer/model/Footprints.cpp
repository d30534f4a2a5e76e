#include "analyzer/model/Footprints.h"

#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/OtherLane.h"
#include "analyzer/term/Evaluator.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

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

unsigned fixedThreadCount(const LaunchTerms &launch) {
  const Term threads = threadsPerBlock(launch);
  const bool isFixed = llvm::all_of(launch.block, [](Term size) { return size.isNumber(); });
  return isFixed && threads->range.within({1, launch.architecture.maxThreads}) ? threads->constant
                                                                               : 0;
}

llvm::SmallVector<std::pair<Term, Int>, 3> indicesOf(const LaunchTerms &launch, unsigned thread) {
  llvm::SmallVector<std::pair<Term, Int>, 3> indices;
  for (const auto &[index, size] : llvm::zip_equal(launch.threadIndex, launch.block)) {
    if (!index.isNumber())
      indices.emplace_back(index, thread % unsigned(size->constant));
    thread /= unsigned(size->constant);
  }
  return indices;
}

bool dependsOnThreadAlone(Term term, Term count) {
  return (term->roles & ~(term::ThreadIndex | (count ? term::Counter : 0))) == 0 &&
         llvm::all_of(leavesOf(term),
                      [&](Term leaf) { return leaf == count || leaf->roles == term::ThreadIndex; });
}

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
      !dependsOnThreadAlone(access.offset, count) || fixedThreadCount(launch) == 0)
    return touches;
  const unsigned threads = fixedThreadCount(launch);
  const Term place = placeOf(access);
  constexpr Int mostRounds = 1024;
  term::Evaluator evaluate;
  for (unsigned thread = 0; thread < threads; ++thread) {
    for (const auto &[variable, value] : indicesOf(launch, thread))
      evaluate.set(variable, value);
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
  return possible[index] = touches.isComplete
                               ? bytesOf(index, touches)
                               : bytesInRange(index, model.accesses[index].point.guard);
}

std::vector<llvm::BitVector> Footprints::mayTouchByWarp(size_t index) {
  const Touches &touches = possibleTouches(index);
  std::vector<llvm::BitVector> warps;
  for (Int first = 0; first < fixedThreadCount(model.launch); first += launch::warpSize) {
    const Interval lanes{first, first + launch::warpSize - 1};
    Touches own;
    llvm::copy_if(touches.list, std::back_inserter(own.list),
                  [&](const Touch &touch) { return lanes.contains(touch.thread); });
    warps.push_back(touches.isComplete
                        ? bytesOf(index, own)
                        : bytesInRange(index, both(model.accesses[index].point.guard,
                                                   inRange(threadNumber(model.launch), lanes))));
  }
  return warps;
}

llvm::BitVector Footprints::bytesInRange(size_t index, Term guard) {
  const Access &access = model.accesses[index];
  llvm::BitVector bytes(sizeOf(model, access));
  const auto context = model.prover.under(guard);
  if (context->contradictory())
    return bytes;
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
