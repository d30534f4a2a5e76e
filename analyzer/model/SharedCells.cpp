#include "analyzer/model/SharedCells.h"

#include "analyzer/model/Handovers.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/SharedWriters.h"
#include "analyzer/term/Evaluator.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

/// Stands for the threads of a write whose cells are not known.
constexpr unsigned anyThread = ~0U;
/// Of a loop whose stores are listed one by one.
constexpr Int mostRounds = 64;

Term without(Term condition, Term given) {
  Terms rest;
  std::ranges::set_difference(conjuncts(condition), conjuncts(given), std::back_inserter(rest),
                              term::olderThan);
  return allOf(*condition->store, rest);
}

/// The count of the loop that lies directly around an access, or null.
Term ownCount(const KernelModel &model, const Access &access) {
  const Term count = model.iterations[access.point.iteration].count;
  return count && count.is(term::Kind::Variable) ? count : Term();
}

} // namespace

const std::optional<SharedCells::Touches> &SharedCells::touchesOf(size_t write) {
  const auto [entry, isNew] = touches.try_emplace(write);
  const Access &access = model.accesses[write];
  Term count = ownCount(model, access);
  if (count && count->range.hi > mostRounds)
    count = {};
  if (!isNew || !access.bytes.isNumber() || !dependsOnThreadAlone(access.offset, count))
    return entry->second;
  Terms conditions = conjuncts(access.point.guard);
  llvm::erase_if(conditions, [&](Term part) { return !dependsOnThreadAlone(part, count); });
  const Term taken = allOf(model.store, conditions),
             place = wrapInto(access.offset, Interval::ofSigned(access.addressBits));
  Touches found;
  term::Evaluator evaluate;
  for (unsigned thread = 0; thread < fixedThreadCount(model.launch); ++thread) {
    for (const auto &[index, value] : indicesOf(model.launch, thread))
      evaluate.set(index, value);
    for (Int round = 0; round <= (count ? count->range.hi : 0); ++round) {
      if (count)
        evaluate.set(count, round);
      if (evaluate(taken) != 0)
        found.emplace(evaluate(place), Touch{thread, round});
    }
  }
  return entry->second = std::move(found);
}

class SharedCells::Walk {
public:
  Walk(SharedCells &cells, const Load &load, InThread in)
      : cells(cells), model(cells.model), load(load), read(model.accesses[load.access]), in(in) {}

  Contents run() {
    for (size_t other = model.accesses.size(); other-- > 0;)
      if (writesStorageOf(model, model.accesses[other], read))
        collect(other);
    for (const Write &write : writes) {
      const Access &access = model.accesses[write.access];
      if (access.asynchronous || effects::mayReachOtherBlocks(*access.point.site) ||
          write.access == load.access)
        return {};
      if (write.access > load.access
              ? !meeting(load.access, load.thread, write.access, write.thread)
              : !isOverwritten(write) && !addCandidate(write))
        return {};
    }
    if (!sure || !llvm::all_of(writes, [&](const Write &write) { return keepsItsRound(write); }))
      return {};

    Term word = candidates[*sure].word;
    for (const Candidate &candidate : llvm::reverse(candidates))
      word = select(candidate.wins, candidate.word, word);
    const Write &first = candidates.front().write;
    if (candidates.size() > 1 || !isOnce(model.accesses[first.access]))
      return {word};
    return {word, Writer{first.access, size_t(first.within / (load.width / 8)), first.thread}};
  }

private:
  struct Write {
    size_t access;
    unsigned thread;
    Int round;
    /// Where the cell lies among the bytes that it writes.
    Int within;
  };
  struct Candidate {
    Write write;
    Term wins, word;
    /// That it lands after all older stores which are not ordered before it.
    Term isLast;
  };

  /// The newest first.
  void collect(size_t other) {
    const Int bytes = load.width / 8;
    const std::optional<Touches> &touches = cells.touchesOf(other);
    if (!touches) {
      const llvm::BitVector &touched = cells.footprints.mayTouch(other);
      if (load.offset < 0 || load.offset + bytes > touched.size() ||
          touched.find_first_in(load.offset, load.offset + bytes) >= 0)
        writes.push_back({other, anyThread, 0, 0});
      return;
    }
    const size_t first = writes.size();
    for (const auto &[offset, touch] :
         llvm::make_range(touches->upper_bound(load.offset - model.accesses[other].bytes->constant),
                          touches->lower_bound(load.offset + bytes)))
      writes.push_back({other, touch.thread, touch.round, load.offset - offset});
    std::ranges::sort(llvm::drop_begin(writes, first), std::greater(),
                      [](const Write &write) { return std::pair(write.round, write.thread); });
  }

  /// A point that the earlier thread gets to after its access, and before the later one's.
  const Point *meeting(size_t earlier, unsigned one, size_t later, unsigned other) const {
    const Access &from = model.accesses[earlier], &to = model.accesses[later];
    for (size_t barrier = from.barriersBefore; barrier < to.barriersBefore; ++barrier)
      if (separates(model, model.barriers[barrier], to.point))
        return &model.barriers[barrier];
    if (one == anyThread || other == anyThread)
      return nullptr;
    if (one == other)
      return &to.point;
    return one / launch::warpSize == other / launch::warpSize
               ? warpBarrierBetween(model, earlier, later)
               : nullptr;
  }

  bool isOverwritten(const Write &write) const {
    const Write *newer = sure ? &candidates[*sure].write : nullptr;
    return newer && meeting(write.access, write.thread, newer->access, newer->thread);
  }

  bool isOnce(const Access &store) const {
    return encloses(model, summarisedAround(model, store.point.iteration), read.point.iteration);
  }

  /// The word that a store in a loop writes in one round, which the thread must be sure to get to.
  Term inRound(const Write &write, const Point &after, Term word) {
    const Access &store = model.accesses[write.access];
    const Term count = repetitionOf(model, store, after),
               taken = without(store.point.guard, after.guard);
    if (!count || count->range.hi > mostRounds || !dependsOnThreadAlone(taken, count) ||
        !leavesOnlyCount(word, count))
      return {};
    term::Evaluator evaluate;
    for (const auto &[index, value] : indicesOf(model.launch, write.thread))
      evaluate.set(index, value);
    for (Int round = 0; round <= write.round; ++round)
      if (evaluate.set(count, round); evaluate(taken) == 0)
        return {};
    term::Substitution then;
    then.set(count, count.number(write.round));
    return then(word);
  }

  /// Whether nothing else in a value changes from round to round.
  static bool leavesOnlyCount(Term value, Term count) {
    return llvm::none_of(leavesOf(value), [&](Term leaf) {
      return leaf != count && leaf.is(term::Kind::Variable) &&
             (leaf->roles & (term::Counter | term::Approximation | term::Arbitrary)) != 0;
    });
  }

  bool addCandidate(const Write &write) {
    constexpr size_t mostCandidates = 40;
    const Access &store = model.accesses[write.access];
    const Point *after = meeting(write.access, write.thread, load.access, load.thread);
    const Int bytes = load.width / 8;
    const Terms words = wordsOf(model, write.access, load.width);
    if (write.thread == anyThread || !after || write.within < 0 || write.within % bytes != 0 ||
        write.within / bytes >= Int(words.size()) || candidates.size() == mostCandidates)
      return false;
    Term word = words[write.within / bytes], happened = model.store.truth(true);
    if (isOnce(store))
      happened = without(store.point.reach, after->reach);
    else
      word = inRound(write, *after, word);
    // What says that a thread has stayed in a loop speaks of all earlier counts at once.
    if (!word || (happened->roles & term::Counter) != 0)
      return false;
    happened = in(write.thread, happened);
    if (happened.isFalse())
      return true;
    word = in(write.thread, word);

    for (Candidate &newer : candidates)
      if (newer.word != word &&
          !meeting(write.access, write.thread, newer.write.access, newer.write.thread))
        newer.wins = both(newer.wins, either(~happened, comesLast(newer)));
    if (happened.isTrue() && !sure)
      sure = candidates.size();
    candidates.push_back({write, happened, word});
    return true;
  }

  Term comesLast(Candidate &candidate) {
    if (!candidate.isLast) {
      const Term choice = model.store.variable("order", term::Approximation, {0, 1});
      model.approximations[choice] = {read.point.site, "which of two stores comes first",
                                      reason::sharedContents};
      candidate.isLast = isZero(choice);
    }
    return candidate.isLast;
  }

  /// Whether the load cannot see what a write does in other iterations of a loop around both.
  bool keepsItsRound(const Write &write) const {
    const Point &point = model.accesses[write.access].point;
    const unsigned loop = commonLoop(model, read.point, point);
    const auto isApart = [&](size_t access, unsigned thread) {
      return thread == write.thread ||
             !model.kernel.intervals.mayCoincide(*point.site, *model.accesses[access].point.site);
    };
    const Write &covering = candidates[*sure].write;
    return loop == 0 ||
           (encloses(model, loop, model.accesses[covering.access].point.iteration) &&
            isApart(load.access, load.thread) && isApart(covering.access, covering.thread));
  }

  SharedCells &cells;
  KernelModel &model;
  const Load &load;
  const Access &read;
  InThread in;
  llvm::SmallVector<Write, 8> writes;
  llvm::SmallVector<Candidate, 4> candidates;
  /// The newest candidate that has surely happened.
  std::optional<size_t> sure;
};

SharedCells::Contents SharedCells::read(const Load &load, InThread in) {
  if (!barriersAgree)
    barriersAgree = agreesOnBarriers(model);
  return *barriersAgree ? Walk(*this, load, in).run() : Contents{};
}

} // namespace kcheck::model
