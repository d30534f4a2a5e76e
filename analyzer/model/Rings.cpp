#include "analyzer/model/Rings.h"

#include "analyzer/effects/Ordering.h"
#include "analyzer/model/Orderings.h"
#include "analyzer/model/OtherLane.h"
#include "analyzer/term/Evaluator.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

using Action = effects::MbarrierAction;

constexpr Int barrierBytes = 8, mostBarriers = 16, mostThreads = 1024;

Term offsetOf(KernelModel &model, const Access &access, Term guard) {
  return model.prover.under(guard)->simplify(
      wrapInto(access.offset, Interval::ofSigned(access.addressBits)));
}

Interval offsetsOf(KernelModel &model, const Access &access) {
  return model.prover.under(access.point.guard)->range(offsetOf(model, access, access.point.guard));
}

/// Whether all threads of a block compute the same in one round of that loop, at whatever time.
bool isCommon(const KernelModel &model, Term value, unsigned loop) {
  constexpr unsigned own =
      term::ThreadIndex | term::Counter | term::Approximation | term::Arbitrary;
  return llvm::all_of(leavesOf(value), [&](Term leaf) {
    return !leaf.is(term::Kind::Variable) || (leaf->roles & own) == 0 ||
           (loop != 0 && leaf == model.iterations[loop].count);
  });
}

/// If the access signals the end of a bulk copy: the accesses of that copy, its write first.
llvm::SmallVector<const Access *, 3> copiedBefore(KernelModel &model, const Access &signal) {
  const auto isSignal = [](const Access &access) {
    return access.kind == effects::AccessKind::Atomic;
  };
  const std::string opcode = effects::describe(*signal.point.site);
  if (!isSignal(signal) || !effects::isBulkCopy(*signal.point.site) ||
      !opcode.starts_with("cp.async.bulk"))
    return {};
  llvm::SmallVector<const Access *, 3> copied;
  for (const Access &part :
       llvm::reverse(llvm::ArrayRef(model.accesses).take_front(positionOf(model, signal)))) {
    if (isSignal(part) || !part.asynchronous || part.point.iteration != signal.point.iteration ||
        effects::originOf(*part.point.site) != effects::originOf(*signal.point.site) ||
        effects::describe(*part.point.site) != opcode)
      break;
    // It might signal another barrier instead.
    if (!model.prover.proves(part.point.guard, signal.point.guard))
      return {};
    copied.push_back(&part);
  }
  if (!copied.empty() && copied.front()->kind != effects::AccessKind::Write)
    return {};
  return copied;
}

void setThread(term::Evaluator &evaluate, const LaunchTerms &launch, Int thread) {
  for (const auto [index, size] : llvm::zip_equal(launch.threadIndex, launch.block)) {
    if (!index.isNumber())
      evaluate.set(index, thread % size->constant);
    thread /= size->constant;
  }
}

class Reader {
public:
  Reader(KernelModel &model, Ring &ring) : model(model), ring(ring) {}

  bool read() {
    llvm::DenseMap<size_t, const MbarrierStep *> steps;
    for (const MbarrierStep &step : model.handovers->mbarrierSteps)
      steps[step.access] = &step;
    for (const Access &access : model.accesses)
      if (access.kind != effects::AccessKind::Read && mayTouch(access) &&
          !add(access, steps.lookup(positionOf(model, access))))
        return false;
    return !isOpen && !ring.contributions.empty() && isSetUp();
  }

private:
  bool mayTouch(const Access &access) {
    if (model.objects[access.object].storage != ring.storage)
      return false;
    const Term offset = offsetOf(model, access, access.point.guard);
    return !model.prover.proves(access.point.guard,
                                either(nonNegative(offset - (ring.offsets.hi + barrierBytes)),
                                       nonNegative(-offset - access.bytes + ring.offsets.lo)));
  }

  bool sharesNoLoopWithGuests(const Access &access) const {
    return llvm::all_of(guests, [&](const Access *guest) {
      return loopsAround(model, access.point, guest->point).empty();
    });
  }

  bool add(const Access &access, const MbarrierStep *step) {
    const Action action = step ? step->action : Action::Other;
    if (action == Action::Invalidate) {
      isInvalidated = true;
      return sharesNoLoopWithGuests(access);
    }
    if (isInvalidated)
      return false;
    if (action == Action::Init) {
      if (!guests.empty() || !step->number.isNumber() ||
          (count != 0 && count != step->number->constant))
        return false;
      count = step->number->constant;
      inits.push_back(&access);
      return true;
    }
    guests.push_back(&access);
    if (action == Action::TestParity && step->passed.site)
      ring.waits.push_back(step);
    return action == Action::TestParity || action == Action::Look || contribute(access, step);
  }

  /// Takes what follows to belong to one use, until the arrivals and the bytes add up.
  bool contribute(const Access &access, const MbarrierStep *step) {
    const auto loops = loopsAround(model, access.point, access.point);
    const unsigned loop = loops.empty() ? 0 : loops.front();
    if (!isOpen) {
      const Term first = model.store.number(nextUse);
      use = {nextUse, loop, loop == 0 ? first : first + model.iterations[loop].count};
      balance = model.store.number(0);
      arrivals = 0;
    }
    if (loops.size() > 1 || use.loop != loop ||
        !ring.isBarrierOf(model, access, access.point.guard, use.number))
      return false;
    const auto context = model.prover.under(access.point.guard);
    nextUse = std::max({nextUse, use.first + 1, context->range(use.number).hi + 1});

    Ring::Contribution &made = ring.contributions.emplace_back(&access, use);
    const Int threads = possibleThreadsAt(model, access.point).size();
    Term bytes = model.store.number(0);
    if (!step) {
      made.copied = copiedBefore(model, access);
      if (made.copied.empty())
        return false;
      // Where a copy is not made its size may be any number, and must not make up for another's.
      bytes = -maximum(made.copied.front()->bytes, model.store.number(0));
    } else if (step->action == Action::Expect) {
      expecting.push_back(&access.point);
      bytes = step->number;
    } else if (step->action == Action::ExpectAndArrive) {
      arrivals += threads;
      bytes = step->number;
    } else if (step->action == Action::Arrive && step->number.isNumber() &&
               !step->number.isNumber(0)) {
      arrivals += threads * step->number->constant;
    } else {
      return false;
    }
    made.arrives = step && step->action != Action::Expect;
    if (made.arrives)
      llvm::erase_if(expecting, [&](const Point *point) {
        return point->guard == access.point.guard && point->iteration == access.point.iteration;
      });
    balance = balance + bytes * threads;
    // No use ends without its arrivals, so it is enough that the bytes agree where one is made.
    if (made.arrives)
      atArrival = access.point.guard;
    isOpen = count == 0 || arrivals != count || !expecting.empty() ||
             !model.prover.proves(atArrival, isZero(balance));
    return threads != 0 && isCommon(model, bytes, loop);
  }

  /// Whether some thread surely sets up the barrier at that offset, if any is used.
  bool setsUp(const Access &init, Int offset) {
    const auto loops = loopsAround(model, init.point, init.point);
    if (loops.size() > 1)
      return false;
    const Term round = loops.empty() ? Term() : model.iterations[loops.front()].count;
    const auto isEvaluated = [&](Term term) {
      return llvm::all_of(leavesOf(term), [&](Term leaf) {
        return leaf == round || llvm::is_contained(model.launch.threadIndex, leaf);
      });
    };
    // Null unless the rest holds in each block that uses the ring.
    const auto evaluatedPart = [&](Term condition) {
      Terms tests = conjuncts(condition);
      llvm::erase_if(tests, [&](Term test) {
        return isCommon(model, test, 0) && llvm::all_of(guests, [&](const Access *guest) {
                 return model.prover.proves(guest->point.guard, test);
               });
      });
      return llvm::all_of(tests, isEvaluated) ? allOf(model.store, tests) : Term();
    };
    const Term made = evaluatedPart(
        both(init.point.guard, isZero(offsetOf(model, init, init.point.guard) - offset)));
    const Term repeats =
        evaluatedPart(round ? model.iterations[loops.front()].repeats : model.store.truth(true));
    if (!made || !repeats)
      return false;
    term::Evaluator evaluate;
    for (Int thread = 0; thread < threadsPerBlock(model.launch)->constant; ++thread) {
      setThread(evaluate, model.launch, thread);
      for (Int at = 0; at < (round ? mostBarriers : 1); ++at) {
        if (round)
          evaluate.set(round, at);
        if (evaluate.holds(made))
          return true;
        if (!evaluate.holds(repeats))
          break;
      }
    }
    return false;
  }

  bool isSetUp() {
    for (Int offset = ring.offsets.lo; offset <= ring.offsets.hi; offset += barrierBytes)
      if (llvm::none_of(inits, [&](const Access *init) { return setsUp(*init, offset); }))
        return false;
    return llvm::all_of(inits, [&](const Access *init) { return sharesNoLoopWithGuests(*init); });
  }

  KernelModel &model;
  Ring &ring;
  std::vector<const Access *> inits;
  /// All that needs the barriers to be set up.
  std::vector<const Access *> guests;
  Int count = 0, nextUse = 0;
  bool isInvalidated = false;

  // The latest use.
  bool isOpen = false;
  Ring::Use use;
  Int arrivals = 0;
  /// The bytes that are expected, less those that are copied.
  Term balance, atArrival;
  /// The expectations whose threads have yet to arrive.
  std::vector<const Point *> expecting;
};

} // namespace

bool Ring::isBarrierOf(KernelModel &model, const Access &access, Term guard, Term use) const {
  return model.prover.proves(guard, isZero(offsetOf(model, access, guard) -
                                           floorMod(use, size) * barrierBytes - offsets.lo));
}

std::vector<Int> possibleThreadsAt(KernelModel &model, const Point &point) {
  Terms tests = conjuncts(point.guard);
  llvm::erase_if(tests, [](Term test) { return test->roles != term::ThreadIndex; });
  const Term fails = ~allOf(model.store, tests);
  term::Evaluator evaluate;
  std::vector<Int> threads;
  for (Int thread = 0; thread < threadsPerBlock(model.launch)->constant; ++thread) {
    setThread(evaluate, model.launch, thread);
    if (!evaluate.holds(fails))
      threads.push_back(thread);
  }
  return threads;
}

std::vector<Ring> findRings(KernelModel &model) {
  if (!llvm::all_of(model.launch.block, [](Term size) { return size.isNumber(); }) ||
      threadsPerBlock(model.launch)->constant > mostThreads)
    return {};
  std::vector<Ring> spans;
  for (const MbarrierStep &step : model.handovers->mbarrierSteps)
    if (const Access &access = model.accesses[step.access];
        step.action != Action::Init && step.action != Action::Invalidate)
      spans.push_back({model.objects[access.object].storage, offsetsOf(model, access)});
  std::ranges::sort(spans, {},
                    [](const Ring &span) { return std::pair(span.storage, span.offsets.lo); });
  std::vector<Ring> rings;
  for (const Ring &span : spans)
    if (rings.empty() || rings.back().storage != span.storage ||
        rings.back().offsets.hi < span.offsets.lo)
      rings.push_back(span);
    else
      rings.back().offsets.hi = std::max(rings.back().offsets.hi, span.offsets.hi);
  std::vector<Ring> sound;
  for (Ring &ring : rings) {
    ring.size = (ring.offsets.hi - ring.offsets.lo) / barrierBytes + 1;
    if (ring.size > 0 && ring.size <= mostBarriers && Reader(model, ring).read())
      sound.push_back(std::move(ring));
  }
  return sound;
}

} // namespace kcheck::model
