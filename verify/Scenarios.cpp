#include "verify/Scenarios.h"

#include "analyzer/launch/Facts.h"
#include "analyzer/model/Contents.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/IR/Value.h>

#include <cmath>

namespace kcheck::verify {
namespace {

using effects::FaultKind;

/// Contents are taken only where the launch allows them.
void addContents(const model::KernelModel &model, unsigned index, Int offset, unsigned bytes,
                 Int value, term::Evaluator &evaluate, replay::Scenario &scenario) {
  const model::Object &object = model.objects[index];
  if (!allows(model, index, offset, bytes, value, evaluate))
    return;
  replay::Contents contents{object.argument,
                            object.argument ? "" : object.variable->getName().str(), offset, bytes,
                            value};
  // The model knows no order in a buffer that the kernel writes.
  const launch::Buffer *buffer =
      object.argument ? &model.launch.launch.arguments[*object.argument].buffer : nullptr;
  const auto falls = [&](const replay::Contents &other) {
    return buffer && buffer->isSorted && model.written.contains(object.storage) &&
           (other.byteOffset < offset) !=
               (rankOf(other.value, buffer->element) < rankOf(value, buffer->element)) &&
           other.value != value;
  };
  if (llvm::none_of(scenario.contents, [&](const replay::Contents &other) {
        return other.argument == contents.argument && other.global == contents.global &&
               (other.byteOffset == offset || falls(other));
      }))
    scenario.contents.push_back(std::move(contents));
}

/// If the leaf is what a load has read, puts its value there.
void addRead(const model::KernelModel &model, Term leaf, term::Evaluator &evaluate,
             replay::Scenario &scenario) {
  try {
    if (leaf.is(term::Kind::Load)) {
      const model::Table &table = model.tables[leaf->constant];
      evaluate.set(table.raw, evaluate(leaf));
      if (!table.view || mayBelongTo(*table.view, evaluate(leaf[0]), evaluate))
        addContents(model, table.object, evaluate(leaf[0]), table.bytes, evaluate(table.value),
                    evaluate, scenario);
    } else if (const model::Approximation origin = model.approximations.lookup(leaf);
               origin.offset) {
      addContents(model, origin.object, evaluate(origin.offset), origin.bytes, evaluate(leaf),
                  evaluate, scenario);
    }
  } catch (const IntOverflow &) {
    return; // So far outside the buffer that there is nothing to fill.
  }
}

/// The least and the greatest value of what a load has read; none for any other leaf.
llvm::SmallVector<Int, 2> extremesOf(const model::KernelModel &model, Term leaf) {
  const model::Approximation origin = model.approximations.lookup(leaf);
  if (!leaf.is(term::Kind::Load) && !origin.offset)
    return {};
  const std::optional<unsigned> argument =
      model.objects[origin.offset ? origin.object : model.tables[leaf->constant].object].argument;
  if (!argument)
    return {};
  const launch::ElementType &type = model.launch.launch.arguments[*argument].buffer.element;
  if (type.kind != launch::ElementType::Kind::Float || type.bytes < 2 || type.bytes > 8)
    return {leaf->range.hi, leaf->range.lo};
  constexpr double large = 60'000;
  return {launch::bitsOfReal(large, type), launch::bitsOfReal(-large, type)};
}

/// Gives a loop's variables the values that Iteration::isFirst says they start with.
void rewind(const model::Iteration &iteration, term::Evaluator &evaluate) {
  for (const Term equation : conjuncts(iteration.isFirst)) {
    if (!equation.is(term::Kind::Zero))
      continue;
    const Term variable = term::leavesOf(equation).back();
    evaluate.set(variable, 0);
    const Int atZero = evaluate(equation[0]);
    evaluate.set(variable, 1);
    const Int slope = evaluate(equation[0]) - atZero;
    evaluate.set(variable, slope == 0 ? 0 : -atZero / slope);
  }
}

} // namespace

replay::Scenario scenarioOf(const model::KernelModel &model, const Item &item, Term formula,
                            const term::Assignment &point) {
  term::Evaluator evaluate;
  evaluate.reset(point);
  const model::LaunchTerms &launch = model.launch;
  replay::Scenario scenario;
  for (const auto &[name, value] : launch.dims)
    scenario.dims[name] = evaluate(value);
  for (const auto &[index, value] : llvm::enumerate(launch.scalars))
    if (value && launch.launch.arguments[index].kind == launch::Argument::Kind::Undescribed)
      scenario.scalars[index] = evaluate(value);
  for (unsigned axis = 0; axis < 3; ++axis) {
    scenario.block[axis] = evaluate(launch.blockIndex[axis]);
    scenario.thread[axis] = evaluate(launch.threadIndex[axis]);
  }
  // A counterexample that rests on an approximation is often spurious, and gets less time.
  if ((formula->roles & term::Approximation) != 0)
    scenario.steps /= 50;
  if (item.check->kind)
    seek(*item.check->kind, scenario);
  if (item.obligation.otherBlock) {
    const auto &[x, y, z] = *item.obligation.otherBlock;
    const replay::Index3 other{uint64_t(evaluate(x)), uint64_t(evaluate(y)), uint64_t(evaluate(z))};
    if (other != scenario.block)
      scenario.otherBlock = other;
  }

  for (const Term leaf : term::leavesOf(formula))
    addRead(model, leaf, evaluate, scenario);
  return scenario;
}

std::vector<replay::Scenario> withSpecialFloats(const model::KernelModel &model,
                                                const replay::Scenario &scenario,
                                                const term::Assignment &point) {
  term::Evaluator evaluate;
  evaluate.reset(point);
  std::vector<replay::Scenario> scenarios;
  for (const double special : {-HUGE_VAL, HUGE_VAL, std::nan("")}) {
    replay::Scenario &changed = scenarios.emplace_back(scenario);
    changed.contents.clear();
    for (const auto &[index, object] : llvm::enumerate(model.objects.all())) {
      if (object.kind != model::Object::Kind::Buffer)
        continue;
      const launch::ElementType &type =
          model.launch.launch.arguments[*object.argument].buffer.element;
      if (type.kind != launch::ElementType::Kind::Float || type.bytes < 2 || type.bytes > 8)
        continue;
      addContents(model, index, evaluate(object.start), type.bytes,
                  launch::bitsOfReal(special, type), evaluate, changed);
    }
  }
  return scenarios;
}

std::vector<replay::Scenario> steeringLoops(const model::KernelModel &model,
                                            const replay::Scenario &scenario, Term formula,
                                            const term::Assignment &point) {
  constexpr size_t mostScenarios = 8;
  const term::Terms mentioned = term::leavesOf(formula);
  std::vector<replay::Scenario> scenarios;
  term::Evaluator evaluate;
  evaluate.reset(point);
  for (const model::Iteration &iteration : model.iterations) {
    if (!iteration.isFirst || !iteration.repeats ||
        llvm::none_of(term::leavesOf(iteration.isFirst), [&](Term leaf) {
          return leaf->level >= iteration.count->level && llvm::is_contained(mentioned, leaf);
        }))
      continue;
    try {
      rewind(iteration, evaluate);
    } catch (const IntOverflow &) {
      break;
    }
    term::Terms decisive{iteration.repeats};
    for (const model::Iteration::Carried &value : iteration.carried)
      decisive.push_back(value.next);
    const term::Terms compared = term::leavesOf(decisive);
    for (const Term leaf : llvm::reverse(compared)) {
      const Int before = evaluate(leaf);
      for (const Int extreme : extremesOf(model, leaf)) {
        replay::Scenario steered = scenario;
        steered.contents.clear();
        evaluate.set(leaf, extreme);
        addRead(model, leaf, evaluate, steered);
        evaluate.set(leaf, before);
        if (steered.contents.empty() || scenarios.size() == mostScenarios)
          continue;
        // What the witness says of the sizes and starts that lead to the loop still holds.
        for (const Term other : mentioned)
          if (other->level < iteration.count->level)
            addRead(model, other, evaluate, steered);
        scenarios.push_back(std::move(steered));
      }
    }
  }
  return scenarios;
}

void seek(FaultKind kind, replay::Scenario &scenario) {
  scenario.findRaces = kind == FaultKind::Race;
  scenario.wholeBlock = scenario.findRaces || kind == FaultKind::BarrierDivergence ||
                        kind == FaultKind::WarpDivergence;
  if (checks::checkFor(kind).isSearched && !scenario.findRaces)
    scenario.sought = kind;
}

bool sameRun(const replay::Scenario &a, const replay::Scenario &b) {
  const auto settings = [](const replay::Scenario &s) {
    return std::tie(s.dims, s.scalars, s.block, s.thread, s.fill, s.findRaces, s.otherBlock,
                    s.wholeBlock, s.sought, s.unknownContents);
  };
  const auto cell = [](const replay::Contents &c) {
    return std::tie(c.argument, c.global, c.byteOffset, c.bytes, c.value);
  };
  return settings(a) == settings(b) && std::ranges::equal(a.contents, b.contents, {}, cell, cell);
}

bool shows(const model::KernelModel &model, const replay::Fault &fault, const Item &item) {
  if (!item.isAbout(fault.kind))
    return false;
  const checks::Obligation &obligation = item.obligation;
  // An obligation about two threads covers many sites, and the replay tells which.
  const bool anySite = fault.otherSite != nullptr;
  if (!anySite && (fault.site != obligation.point.site ||
                   (obligation.access && fault.access != obligation.access->index)))
    return false;
  if (fault.kind == FaultKind::OutsideView || fault.kind == FaultKind::UnwrittenOutput)
    return fault.argument == model.objects[*obligation.object].argument;
  if (!obligation.access)
    return true;
  const model::Object &object = model.objects[obligation.access->object];
  // The replay may name any of the views of one storage.
  if (object.argument && fault.argument)
    return object.storage == model.objects[model.objects.ofArgument(*fault.argument)].storage;
  // As an integer, a null argument is like any other null.
  if (object.kind == model::Object::Kind::Null && !object.argument && fault.argument)
    return model.objects[model.objects.ofArgument(*fault.argument)].kind == object.kind;
  if (object.kind == model::Object::Kind::DynamicShared)
    return fault.variable != nullptr;
  return !fault.argument && fault.variable == object.variable;
}

} // namespace kcheck::verify
