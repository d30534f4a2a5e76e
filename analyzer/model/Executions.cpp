#include "analyzer/model/Executions.h"

#include "analyzer/model/OtherLane.h"
#include "analyzer/model/WholeBlock.h"
#include "analyzer/term/Evaluator.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Rewrite.h"

namespace kcheck::model {
namespace {

/// An upper bound that depends on the launch alone, in the dims if there is one.
Term limitOf(term::Context &context, Term value) {
  const Term number = value.number(context.range(value).hi);
  if (!value.isNumber())
    for (const Term limit : context.upperBounds(value))
      if (!limit.isNumber())
        return minimum(limit, number);
  return number;
}

class Count {
public:
  Count(KernelModel &model, const Access &access, llvm::ArrayRef<Term> fixed)
      : model(model), access(access), context(model.prover.under(access.point.guard)),
        one(model.store.number(1)) {
    const LaunchTerms &launch = model.launch;
    for (unsigned axis = 0; axis < 3; ++axis) {
      addIndex(launch.threadIndex[axis], launch.block[axis], false);
      addIndex(launch.blockIndex[axis], launch.grid[axis], model.objects[access.object].isShared());
    }
    for (unsigned at = summarisedAround(model, access.point.iteration); at != 0;
         at = summarisedAround(model, model.iterations[at].parent)) {
      const Term count = model.iterations[at].count;
      addIndex(count, limitOf(*context, count) + 1, llvm::is_contained(fixed, count));
    }
  }

  Term run(Term once) {
    fixThoseThatChooseTheCell();
    for (Index &index : indices)
      if (index.variable == once)
        index.values = one;
    const Term plain = passingThreads() * combinations(~term::ThreadIndex);
    // Where the guard limits a number of which indices are the digits, that limits their values.
    Term limited;
    const Terms given = conjuncts(model.launch.running);
    for (size_t least = indices.size(); least > 0; --least)
      for (const Term fact : context->facts())
        if (fact.is(term::Kind::NonNegative) && !llvm::is_contained(given, fact))
          if (const Term values = takeValuesPassing(fact, least))
            limited = limited ? limited * values : values;
    return limited ? lesserOf(limited * combinations(~0U), plain) : plain;
  }

private:
  struct Index {
    Term variable;
    /// It is less than `extent`, and has at most `values` values that remain to be counted.
    Term extent, values;
  };
  struct Digits {
    /// With their weights, the least first.
    llvm::SmallVector<std::pair<Index *, Term>, 4> list;
    Term rest;
  };

  void addIndex(Term variable, Term extent, bool isFixed) {
    if (variable.isNumber())
      return;
    const Interval range = context->range(variable);
    const Term values = isFixed || range.isPoint()
                            ? one
                            : minimum(maximum(extent, one), one.number(range.hi - range.lo + 1));
    indices.push_back({variable, extent, values});
  }

  /// Counts the values of the indices in a fact, if it has that many digits; else null.
  Term takeValuesPassing(Term fact, size_t leastDigits) {
    // A loop's guard also says that the iteration before passed the test.
    for (const Term other : context->facts())
      if (other.is(term::Kind::NonNegative) && (other[0] - fact[0]).isNumber() &&
          (other[0] - fact[0])->constant < 0)
        fact = other;
    const std::optional<Digits> digits = digitsOf(-fact[0]);
    if (!digits || digits->list.size() < leastDigits || !digits->rest.isLaunchConstant() ||
        !areApart(*digits, 0))
      return {};
    Int unit = 0;
    Term all = one;
    for (const auto &[index, weight] : digits->list) {
      unit = gcd(gcd(unit, term::Polynomial(weight).content()), term::Polynomial(weight).constant);
      all = all * std::exchange(index->values, one);
    }
    return lesserOf(maximum(floorDiv(-digits->rest, unit) + 1, one.number(0)), all);
  }

  Term lesserOf(Term likely, Term other) {
    return model.prover.proves(model.store.truth(true), lessEqual(likely, other), 2)
               ? likely
               : minimum(likely, other);
  }

  Term combinations(unsigned roles) const {
    Term product = one;
    for (const Index &index : indices)
      if ((index.variable->roles & roles) != 0)
        product = product * index.values;
    return product;
  }

  Term passingThreads() const {
    const Term all = combinations(term::ThreadIndex);
    const unsigned threads = fixedThreadCount(model.launch);
    Terms conditions = conjuncts(access.point.guard);
    llvm::erase_if(conditions, [](Term part) { return !dependsOnThreadAlone(part); });
    if (threads == 0 || conditions.empty())
      return all;
    const Term passes = allOf(model.store, conditions);
    term::Evaluator evaluate;
    Int count = 0;
    for (unsigned thread = 0; thread < threads; ++thread) {
      for (const auto &[index, value] : indicesOf(model.launch, thread))
        evaluate.set(index, value);
      count += evaluate(passes);
    }
    return minimum(all, one.number(count));
  }

  /// A value as a sum of indices with positive weights, and a rest. Indices that are not counted
  /// are left out, which only makes it less.
  std::optional<Digits> digitsOf(Term value) {
    Digits digits{.rest = value};
    for (Index &index : indices) {
      term::Polynomial sum(model.store);
      for (const auto &[coefficient, monomial] : term::Polynomial(digits.rest).summands)
        if (const Term cofactor = term::divideMonomial(monomial, index.variable);
            cofactor && cofactor.isLaunchConstant())
          sum.add(cofactor, coefficient);
      const Term weight = sum.term();
      if (weight.isNumber(0))
        continue;
      if (context->range(weight).lo < 1)
        return std::nullopt;
      digits.rest = digits.rest - weight * index.variable;
      if (index.values != one)
        digits.list.emplace_back(&index, weight);
    }
    llvm::sort(digits.list, [&](const auto &a, const auto &b) {
      return context->range(a.second).hi < context->range(b.second).hi;
    });
    return digits;
  }

  /// Whether other digits give another sum, also if up to `slack` is added to either.
  bool areApart(const Digits &digits, Int slack) {
    Term span = one.number(slack);
    return llvm::all_of(digits.list, [&](const auto &digit) {
      const auto &[index, weight] = digit;
      const Term below = std::exchange(span, span + weight * (index->extent - 1));
      return model.prover.proves(access.point.guard, lessThan(below, weight), 2);
    });
  }

  void fixThoseThatChooseTheCell() {
    const Term offset =
        context->simplify(wrapInto(access.offset, Interval::ofSigned(access.addressBits)));
    const std::optional<Digits> digits = digitsOf(offset);
    if (!digits)
      return;
    const Interval rest =
        digits->rest.isLaunchConstant() ? Interval::point(0) : context->range(digits->rest);
    if (rest.bounded() && areApart(*digits, rest.hi - rest.lo))
      for (const auto &[index, weight] : digits->list)
        index->values = one;
  }

  KernelModel &model;
  const Access &access;
  const std::shared_ptr<term::Context> context;
  const Term one;
  llvm::SmallVector<Index, 8> indices;
};

} // namespace

Term mostExecutions(KernelModel &model, const Access &access, llvm::ArrayRef<Term> fixed,
                    Term once) {
  return Count(model, access, fixed).run(once);
}

Term limitToGoOn(KernelModel &model, const Access &access, Term result) {
  const Iteration &loop = model.iterations[summarisedAround(model, access.point.iteration)];
  if (!loop.repeats)
    return {};
  // A result that the loop carries is tested in the next iteration.
  term::Substitution next;
  Terms carried;
  for (const auto &[width, current, successor] : loop.carried)
    if (current.is(term::Kind::Variable) && current->roles == term::Approximation &&
        current->level > loop.count->level && current->range.within(Interval::ofSigned(width))) {
      next.set(current, wrapInto(successor, Interval::ofSigned(width)));
      carried.push_back(current);
    }
  Terms conditions{access.point.guard, loop.repeats};
  for (const Term part : conjuncts(loop.repeats))
    if (llvm::all_of(leavesOf(part), [&](Term leaf) {
          return leaf.isLaunchConstant() || llvm::is_contained(carried, leaf);
        }))
      conditions.push_back(next(part));
  Term goesOn = allOf(model.store, conditions);
  // One thread may draw for its block, and read the result back like the others.
  const auto context = model.prover.under(access.point.guard);
  if (const Interval thread = context->range(threadNumber(model.launch));
      thread.isPoint() && thread.within({0, Int(fixedThreadCount(model.launch)) - 1})) {
    WholeBlock block(model, summarisedAround(model, access.point.iteration));
    goesOn = block.in(thread.lo, goesOn);
    result = block.in(thread.lo, result);
  }
  return limitOf(*model.prover.under(goesOn), result);
}

} // namespace kcheck::model
