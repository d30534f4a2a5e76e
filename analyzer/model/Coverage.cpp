#include "analyzer/model/Coverage.h"

#include "analyzer/model/Inversion.h"
#include "analyzer/model/Orderings.h"
#include "analyzer/model/OtherLane.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Remainders.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

using term::Kind;
using term::Substitution;
using Scope = Writer::Scope;

bool mentionsAny(Term term, llvm::ArrayRef<Term> variables) {
  return llvm::any_of(leavesOf(term),
                      [&](Term leaf) { return llvm::is_contained(variables, leaf); });
}

/// The parts of a guard, without what holds in every iteration of the loops around a point.
Terms testsIn(const KernelModel &model, Term guard, const Point &point) {
  Terms parts = conjuncts(guard);
  for (const unsigned at : iterationsAround(model, point))
    if (const Term invariant = model.iterations[at].invariant)
      for (const Term known : conjuncts(invariant))
        llvm::erase(parts, known);
  return parts;
}

/// Takes out what two guards share, so that the arms of a branch cancel.
Term eitherGuard(Term a, Term b) {
  Terms shared, left, right = conjuncts(b);
  for (const Term part : conjuncts(a))
    (llvm::is_contained(right, part) ? shared : left).push_back(part);
  llvm::erase_if(right, [&](Term part) { return llvm::is_contained(shared, part); });
  shared.push_back(either(allOf(*a->store, left), allOf(*a->store, right)));
  return allOf(*a->store, shared);
}

/// Of one unrolled loop.
bool areInDifferentRounds(const KernelModel &model, const Point &a, const Point &b) {
  for (const auto &[x, y] : llvm::zip(iterationsAround(model, a), iterationsAround(model, b)))
    if (x != y)
      return model.iterations[x].loop == model.iterations[y].loop;
  return false;
}

/// The summarised loops around a family that lie within an iteration.
llvm::SmallVector<unsigned, 4> loopsWithin(const KernelModel &model, const WriteFamily &family,
                                           unsigned together) {
  auto loops = loopsAround(model, family.first->point, family.first->point);
  llvm::erase_if(loops, [&](unsigned at) { return encloses(model, at, together); });
  return loops;
}

/// Gives a new variable to each that the model does not know exactly, or that counts another loop.
void forgetValues(KernelModel &model, llvm::ArrayRef<Term> terms, llvm::ArrayRef<Term> kept,
                  Substitution &substitute) {
  for (const Term leaf : term::leavesOf(terms))
    if (leaf.is(Kind::Variable) && !llvm::is_contained(kept, leaf) &&
        (leaf->roles & (term::Counter | term::Approximation | term::Arbitrary)) != 0)
      substitute.set(leaf, model.store.variable("any", term::Arbitrary, leaf->range));
}

Terms countsAround(const KernelModel &model, const Point &point) {
  Terms counts;
  for (const unsigned at : loopsAround(model, point, point))
    counts.push_back(model.iterations[at].count);
  return counts;
}

/// What must hold of each earlier iteration of a loop, beyond `guard`, for a thread to get to this
/// one. A guard does not say so: it holds of iterations after a `break` too. With
/// `isReached`, another thread of the block has got there.
Term wentOn(KernelModel &model, unsigned loop, Term guard, bool isReached) {
  const Iteration &iteration = model.iterations[loop];
  const Term count = iteration.count;
  const Point inside{nullptr, iteration.repeats, loop};
  const Terms tested = conjuncts(guard);
  Terms tests = testsIn(model, iteration.repeats, inside);
  Substitution next;
  next.set(count, count + 1);
  llvm::erase_if(tests, [&](Term test) {
    if (test->level > count->level || (test->roles & (term::Approximation | term::Arbitrary)) != 0)
      return false;
    if (isReached && (test->roles & term::ThreadIndex) == 0)
      return true;
    const auto getsHarder = [&] {
      return test.is(Kind::NonNegative) &&
             llvm::none_of(term::Polynomial(test[0]).summands,
                           [&](const term::Summand &summand) {
                             return llvm::any_of(factors(summand.monomial), [&](Term atom) {
                               return atom != count && mentionsAny(atom, count);
                             });
                           }) &&
             model.prover.proves(model.store.truth(true), lessEqual(next(test[0]), test[0]), 0);
    };
    return llvm::is_contained(tested, test) && (!mentionsAny(test, count) || getsHarder());
  });
  if (tests.empty())
    return model.store.truth(true);
  const Term before = model.store.variable("before", term::Arbitrary, count->range);
  Substitution earlier;
  earlier.set(count, before);
  forgetValues(model, tests, countsAround(model, inside), earlier);
  return either(lessEqual(count, before), earlier(allOf(model.store, tests)));
}

/// Implies that a thread makes the write with that guard.
Term surely(KernelModel &model, const WriteFamily &family, Term guard, const Writer &writer) {
  Terms conditions{guard};
  for (const unsigned loop : loopsAround(model, family.first->point, family.first->point))
    if (const bool isReached = encloses(model, loop, writer.together) || loop == writer.earlier;
        !isReached || writer.scope != Scope::Thread)
      conditions.push_back(wentOn(model, loop, guard, isReached));
  return allOf(model.store, conditions);
}

/// The variables in which a writer may differ from the model's thread.
Terms unknownsOf(const KernelModel &model, const WriteFamily &family, const Writer &writer) {
  Terms unknowns;
  if (writer.scope != Scope::Thread)
    llvm::append_range(unknowns, model.launch.threadIndex);
  if (writer.scope == Scope::Grid)
    llvm::append_range(unknowns, model.launch.blockIndex);
  for (const unsigned loop : loopsWithin(model, family, writer.together))
    unknowns.push_back(model.iterations[loop].count);
  llvm::erase_if(unknowns, [](Term unknown) { return unknown.isNumber(); });
  return unknowns;
}

/// For the members with these offsets. Null if they form no lattice.
Term wayToWrite(KernelModel &model, const WriteFamily &family, const std::vector<Int> &offsets,
                const Writer &writer, Term target, Int unit) {
  Terms unknowns = unknownsOf(model, family, writer);
  const bool isOwnInstance = unknowns.empty() && writer.scope == Scope::Thread;
  const Term member = latticeOf(model.store, offsets, unknowns);
  if (!member)
    return {};
  const Term bytes = family.first->bytes, firstGuard = family.guards.at(offsets.front());
  const Term lane = anyUpTo(model.store, bytes->range.hi / unit - 1);
  if (!lane.isNumber())
    unknowns.push_back(lane);
  const Term place = family.base + member + lane * unit;

  Terms required{model.launch.running, lessEqual((lane + 1) * unit, bytes)};
  if (llvm::all_of(offsets, [&](Int offset) { return family.guards.at(offset) == firstGuard; }))
    required.push_back(surely(model, family, firstGuard, writer));
  else
    for (const Int offset : offsets)
      required.push_back(either(~isZero(member - offset),
                                surely(model, family, family.guards.at(offset), writer)));
  const Term condition = allOf(model.store, required);

  Inversion inversion(unknowns);
  inversion.want(place, target);
  for (const Term test : conjuncts(firstGuard))
    if (test.is(Kind::Zero))
      inversion.want(test[0], target.number(0));
  const llvm::DenseMap<Term, Term> guessed = inversion.solve();
  Substitution writers;
  Terms conditions;
  for (const Term unknown : unknowns) {
    Term value = guessed.lookup(unknown);
    if (!value)
      value = target.number(model.prover.under(firstGuard)->range(unknown).lo);
    writers.set(unknown, value);
    // Terms have folded by the ranges of their variables.
    conditions.push_back(inRange(value, unknown->range));
  }
  Terms kept = countsAround(model, family.first->point);
  llvm::append_range(kept, unknowns);
  if (!isOwnInstance)
    forgetValues(model, {condition, place}, kept, writers);
  conditions.append({writers(condition), equal(writers(place), target)});
  if (writer.scope == Scope::Warp) {
    const Term warp = floorDiv(threadNumber(model.launch), launch::warpSize);
    conditions.push_back(equal(writers(warp), warp));
  }
  if (const Term count = model.iterations[writer.earlier].count; writer.earlier != 0)
    conditions.push_back(lessThan(writers(count), count));
  return rejoinDigits(allOf(model.store, conditions));
}

} // namespace

Term anyUpTo(term::Store &store, Int greatest) {
  return greatest <= 0
             ? store.number(0)
             : store.variable("place", term::Arbitrary, {0, std::min(greatest, pow2(64))});
}

std::vector<WriteFamily> familiesOf(KernelModel &model, unsigned storage, size_t before) {
  std::vector<WriteFamily> families;
  size_t lastOrdering = 0, firstOpen = 0;
  for (const Access &write : llvm::ArrayRef(model.accesses).take_front(before)) {
    if (write.kind == effects::AccessKind::Read || model.objects[write.object].storage != storage ||
        effects::accessesOf(*write.point.site)[write.index].collective)
      continue;
    if (model.objects[storage].kind == Object::Kind::Local && before < model.accesses.size() &&
        areInDifferentRounds(model, write.point, model.accesses[before].point))
      continue;
    // A barrier of the warp orders only the writes before it.
    for (; lastOrdering < model.orderings.size() &&
           model.orderings[lastOrdering].accessesBefore <= positionOf(model, write);
         ++lastOrdering)
      firstOpen = model.orderings[lastOrdering].mask ? families.size() : firstOpen;
    const Int constant = term::Polynomial(write.offset).constant;
    const Term base = write.offset - constant;
    const auto traits = [&](const Access &each) {
      return std::tuple(each.bytes, model.objects[storage].isShared() ? each.barriersBefore : 0,
                        loopsAround(model, each.point, each.point));
    };
    auto family =
        llvm::find_if(llvm::drop_begin(families, firstOpen), [&](const WriteFamily &each) {
          return each.base == base && traits(*each.first) == traits(write);
        });
    if (family == families.end())
      family = families.insert(family, {&write, &write, base});
    family->last = &write;
    const Term tests = allOf(model.store, testsIn(model, write.point.reach, write.point));
    Term &guard = family->guards[constant];
    guard = guard ? eitherGuard(guard, tests) : tests;
  }
  return families;
}

Terms waysToWrite(KernelModel &model, const WriteFamily &family, const Writer &writer, Term target,
                  Int unit) {
  const std::vector<Int> offsets(llvm::make_first_range(family.guards).begin(),
                                 llvm::make_first_range(family.guards).end());
  Terms ways;
  const auto add = [&](const std::vector<Int> &members) {
    if (const Term way = wayToWrite(model, family, members, writer, target, unit);
        way && !way.isFalse())
      ways.push_back(way);
  };
  add(offsets);
  constexpr size_t fewMembers = 8;
  if (offsets.size() > 1 && (offsets.size() <= fewMembers || target.isNumber()))
    for (const Int offset : offsets)
      add({offset});
  return ways;
}

Int FilledBytes::add(KernelModel &model, const WriteFamily &family, unsigned together, Term given,
                     term::Evaluator &evaluate) {
  constexpr Int mostSteps = 1 << 15, mostBytes = 1 << 18;
  const Terms unknowns = unknownsOf(model, family, {Scope::Block, together});
  const auto isEnumerable = [&](Term term) {
    return llvm::all_of(leavesOf(term),
                        [&](Term leaf) { return llvm::is_contained(unknowns, leaf); });
  };
  Int steps = family.guards.size();
  for (const Term unknown : unknowns)
    steps = std::min(steps * std::min(unknown->range.hi + 1, mostSteps), mostSteps);
  if (steps == mostSteps || !isEnumerable(family.base) || !isEnumerable(family.first->bytes) ||
      !llvm::all_of(model.launch.block, [](Term size) { return size.isNumber(); }))
    return 0;
  const Terms counts = countsAround(model, family.first->point);
  const auto isCommon = [&](Term leaf) {
    return (leaf->roles & (term::Counter | term::Approximation | term::Arbitrary)) == 0 ||
           leaf.is(Kind::Load) || llvm::is_contained(counts, leaf);
  };
  std::vector<std::pair<Int, Term>> members;
  for (const auto &[offset, guard] : family.guards) {
    Terms own = conjuncts(surely(model, family, guard, {Scope::Block, together}));
    llvm::erase_if(own, [&](Term test) {
      return llvm::all_of(leavesOf(test), isCommon) && !mentionsAny(test, unknowns) &&
             model.prover.proves(given, test, 0);
    });
    for (const auto &[index, size] : llvm::zip(model.launch.threadIndex, model.launch.block))
      own.push_back(lessThan(index, size));
    if (llvm::all_of(own, isEnumerable))
      members.emplace_back(offset, allOf(model.store, own));
  }
  for (Int step = 0; !members.empty() && step < steps / Int(family.guards.size()); ++step) {
    Int rest = step;
    for (const Term unknown : unknowns) {
      evaluate.set(unknown, rest % (unknown->range.hi + 1));
      rest /= unknown->range.hi + 1;
    }
    for (const auto &[offset, guard] : members) {
      const Int begin = evaluate(family.base) + offset, end = begin + evaluate(family.first->bytes);
      if (begin < 0 || end > mostBytes || !evaluate.holds(guard))
        continue;
      isFilled.resize(std::max<size_t>(isFilled.size(), end));
      std::fill(isFilled.begin() + size_t(begin), isFilled.begin() + size_t(end), true);
    }
  }
  return members.empty() ? 0 : steps;
}

Term FilledBytes::hold(Term offset, Term bytes) const {
  constexpr size_t mostRuns = 128;
  Terms ways;
  for (auto end = isFilled.begin(); ways.size() < mostRuns;) {
    const auto begin = std::find(end, isFilled.end(), true);
    if (begin == isFilled.end())
      break;
    end = std::find(begin, isFilled.end(), false);
    ways.push_back(both(nonNegative(offset - Int(begin - isFilled.begin())),
                        lessEqual(offset + bytes, offset.number(end - isFilled.begin()))));
  }
  return anyOf(*offset->store, ways);
}

} // namespace kcheck::model
