#include "verify/Findings.h"

#include "analyzer/support/Assert.h"
#include "analyzer/term/Rewrite.h"
#include "verify/NextSteps.h"
#include "verify/Witnesses.h"

#include <llvm/IR/Function.h>

namespace kcheck::verify {
namespace {

using Evidence = checks::Obligation::Evidence;
using report::Verdict;

/// A point at which the launch's own terms have the scenario's values.
Assignment pointOf(const model::KernelModel &model, const replay::Scenario &scenario) {
  Assignment point;
  const auto solve = [&](Term term, Int value) {
    if (term.is(term::Kind::Variable))
      point[term] = value;
    else if (term.is(term::Kind::Sum) && term->operands.size() == 1 &&
             term[0].is(term::Kind::Variable))
      point[term[0]] = (value - term->constant) / term->coefficients[0];
  };
  for (const auto &[name, term] : model.launch.dims)
    solve(term, scenario.dims.at(name));
  for (const auto &[index, value] : scenario.scalars)
    solve(model.launch.scalars[index], value);
  return point;
}

void describeLaunch(const Analysis &analysis, const Item &item, term::Evaluator &evaluate,
                    report::Witness &witness) {
  const model::LaunchTerms &launch = analysis.model->launch;
  for (const auto &[name, value] : launch.dims)
    witness.dims.emplace_back(name, evaluate(value));
  const term::Terms mentioned =
      term::leavesOf({item.guard(), item.obligation.goal, launch.running});
  for (const auto &[parameter, argument, value] :
       llvm::zip_first(launch.signature.parameters, launch.launch.arguments, launch.scalars))
    if (value && argument.kind == launch::Argument::Kind::Undescribed &&
        (evaluate(value) != 0 || llvm::is_contained(mentioned, value)))
      witness.scalars.emplace_back(parameter.name, evaluate(value));
}

/// What the replay saw, or without one what the counterexample says.
checks::Fault faultOf(const Analysis &analysis, const Item &item, term::Evaluator &evaluate) {
  const std::optional<replay::Fault> &seen = item.fault;
  checks::Fault fault{.site = seen ? seen->site : item.obligation.point.site,
                      .otherSite = seen ? seen->otherSite : nullptr};
  if (seen)
    fault.detail = seen->detail;
  else if (item.demonstrated)
    fault = *item.demonstrated;
  if (!item.obligation.object)
    return fault;
  const model::Object &object = analysis.model->objects[*item.obligation.object];
  fault.name = object.displayName;
  for (const Term size : object.shape)
    fault.shape.push_back(evaluate(size));
  const model::Access *access = item.obligation.access;
  if (!access)
    return fault;
  fault.access = seen ? seen->access : access->index;
  fault.variable = object.variable;
  fault.isNull = object.kind == model::Object::Kind::Null;
  fault.byteOffset =
      seen ? seen->byteOffset
           : evaluate(wrapInto(access->offset, term::Interval::ofSigned(access->addressBits)));
  fault.accessBytes = seen ? seen->accessBytes : evaluate(access->bytes);
  fault.objectBytes = evaluate(object.bytes);
  fault.pointerOffset = evaluate(object.start);
  fault.elementBytes = object.elementBytes;
  fault.placedAt = object.placement.offset.value_or(0);
  for (const Term stride : object.strides)
    fault.strides.push_back(evaluate(stride));
  return fault;
}

void describeFault(const Analysis &analysis, const Item &item, report::Finding &finding) {
  const checks::Obligation &obligation = item.obligation;
  const Assignment *exact = exactPoint(analysis, item);
  term::Evaluator evaluate;
  evaluate.reset(exact ? *exact : pointOf(*analysis.model, *item.scenario));

  report::Witness &witness = finding.witness.emplace();
  describeLaunch(analysis, item, evaluate, witness);
  if (finding.hint.empty() && !witness.scalars.empty())
    finding.hint = "the launch leaves '" + witness.scalars.front().first +
                   "' open; if it cannot be this, state it with --arg or --assume";
  if (obligation.evidence == Evidence::Launch) {
    finding.message = obligation.describe([&](Term term) { return evaluate(term); });
    finding.confirmed = "launch";
    return;
  }

  describeRun(analysis.launch, *item.scenario, item.fault ? &*item.fault : nullptr, witness);
  const auto &iterations = analysis.model->iterations;
  for (unsigned at = obligation.point.iteration; exact && at != 0; at = iterations[at].parent)
    for (const auto &[name, value] : llvm::reverse(iterations[at].counters))
      if ((value->roles & term::Approximation) == 0 ||
          (iterations[at].isFirst && evaluate.holds(iterations[at].isFirst)))
        witness.loops.emplace(witness.loops.begin(), name, evaluate(value));

  checks::Fault fault = faultOf(analysis, item, evaluate);
  if (obligation.subject && (exact || obligation.subject.isLaunchConstant()))
    fault.value = evaluate(obligation.subject);
  if (obligation.access)
    describeAccess(fault, witness);
  describeUnwritten(fault, witness);
  finding.message = item.check->describe(fault);
  if (item.fault)
    finding.confirmed = nameOf(analysis.deviceFor(item));
  else if (item.demonstrated)
    finding.confirmed = "proof";
  // No one thread is to blame for what all of them leave out.
  if (item.isAbout(effects::FaultKind::UnwrittenOutput))
    witness.block = witness.thread = std::nullopt;
}

/// What a witness calls the scalar, or the memory, that a leaf stands for; else empty.
std::string inputBehind(const model::KernelModel &model, Term leaf) {
  const model::Approximation origin = model.approximations.lookup(leaf);
  if (leaf.is(term::Kind::Load) || origin.offset) {
    const model::Object &object =
        model.objects[origin.offset ? origin.object : model.tables[leaf->constant].object];
    return object.variable ? object.variable->getName().str() : object.key;
  }
  for (const auto &[parameter, value] :
       llvm::zip_first(model.launch.signature.parameters, model.launch.scalars))
    if (value == leaf)
      return parameter.name;
  return "";
}

FloatUses floatUses(const model::KernelModel &model, const Item &item) {
  using Code = term::FloatOp::Code;
  FloatUses uses;
  const term::Terms roots{item.guard(), item.obligation.goal};
  constexpr uint16_t inputs = term::Scalar | term::Contents | term::Approximation;
  term::visit(roots, [&](Term part) {
    std::optional<term::FloatFormat> format;
    if (part.is(term::Kind::FloatCompare))
      format = comparedFormat(part);
    else if (part.is(term::Kind::Float))
      if (const term::FloatOp op = term::FloatOp::of(part); op.code != Code::FromInt)
        format = op.code == Code::Convert ? op.source : op.format;
    for (const Term operand : part->operands)
      if (format && operand.isLeaf())
        uses.try_emplace(inputBehind(model, operand), *format);
      // A bfloat becomes a float by a shift.
      else if (format == term::FloatFormat::Single && operand.is(term::Kind::Sum) &&
               operand->operands.size() == 1 && operand[0].isLeaf() &&
               operand->coefficients[0] == pow2(16))
        uses.try_emplace(inputBehind(model, operand[0]), term::FloatFormat::BFloat);
    return (part->roles & inputs) != 0;
  });
  return uses;
}

struct Obstacle {
  Reason reason;
  std::string text, hint;
};

Obstacle whyUnknown(const Analysis &analysis, const Item &item) {
  if (analysis.session.resources.expired())
    return {reason::timeout, "time ran out", "raise --timeout"};
  if (item.needsInputs)
    return {reason::openInputs, "it depends on data"};
  const model::KernelModel &model = *analysis.model;
  for (const Term part : {item.obligation.goal, item.guard()})
    for (const Term leaf : term::leavesOf(part)) {
      const model::Approximation origin = model.approximations.lookup(leaf);
      if (!origin.site || !item.counterexample)
        continue;
      return {origin.reason,
              "it depends on " + origin.what + " (line " +
                  std::to_string(frontend::locate(*origin.site).line) + ")" +
                  (analysis.session.options.replay == Options::Replay::Off
                       ? ""
                       : ", and no replay showed a fault"),
              rangeCheck};
    }
  if (item.counterexample && item.replayStopped.empty())
    return {reason::notConfirmed, "a replay did not confirm the counterexample"};
  if (item.counterexample)
    return {reason::replayIncomplete,
            "a replay did not confirm the counterexample (" + item.replayStopped + ")"};
  const bool hasDims =
      llvm::any_of(model.launch.dims, [](const auto &dim) { return !dim.second.isNumber(); });
  return {reason::solverGaveUp, "the solver gave up",
          hasDims ? "narrower --dim ranges, or an --assume that relates the dims, may decide it"
                  : ""};
}

SourceLocation locationOf(const Analysis &analysis, const Item &item) {
  if (item.fault && item.fault->site)
    return frontend::locate(*item.fault->site);
  if (item.obligation.point.site)
    return frontend::locate(*item.obligation.point.site);
  return frontend::locateKernel(analysis.session.kernel.source);
}

} // namespace

const Assignment *exactPoint(const Analysis &analysis, const Item &item) {
  if (!item.counterexample || !item.fault)
    return item.counterexample ? &*item.counterexample : nullptr;
  if (item.fault->otherSite || item.fault->block != item.scenario->block ||
      item.fault->thread != item.scenario->thread)
    return nullptr;
  const model::Access *access = item.obligation.access;
  if (!access)
    return (item.obligation.goal->roles & term::Approximation) == 0 ? &*item.counterexample
                                                                    : nullptr;
  term::Evaluator evaluate;
  evaluate.reset(*item.counterexample);
  const Term difference = access->offset - analysis.model->store.number(item.fault->byteOffset);
  return evaluate.holds(isZero(floorMod(difference, pow2(access->addressBits))))
             ? &*item.counterexample
             : nullptr;
}

std::vector<const Item *> reportedItems(const Analysis &analysis) {
  // After a fault the dear stages may be skipped, and then what is still open says nothing.
  const bool exhaustive = analysis.session.options.exhaustive;
  const bool listsOpen = exhaustive || analysis.count(Verdict::Refuted) == 0;
  std::vector<const Item *> shown;
  std::set<std::pair<SiteKey, bool>> sites;
  for (const Item *item : failedOperations(analysis)) {
    const bool isOpen = item->verdict == Verdict::Unknown;
    if ((!isOpen || listsOpen || item->obligation.evidence == Evidence::None) &&
        sites.emplace(siteOf(*item), exhaustive && isOpen).second)
      shown.push_back(item);
  }
  // A subscript that leaves the whole object too is one fault, and the access says more about it.
  const auto isOverrun = [&](const Item *subscript) {
    return !exhaustive && subscript->isAbout(effects::FaultKind::Subscript) &&
           llvm::any_of(analysis.items, [&](const Item &access) {
             return access.isAbout(effects::FaultKind::OutOfBounds) &&
                    access.verdict == subscript->verdict &&
                    access.obligation.object == subscript->obligation.object &&
                    locationOf(analysis, access).line == locationOf(analysis, *subscript).line;
           });
  };
  std::erase_if(shown, isOverrun);
  std::ranges::sort(shown, {}, [](const Item *item) {
    return std::tuple(item->verdict != Verdict::Refuted, std::get<SourceLocation>(siteOf(*item)),
                      item);
  });
  return shown;
}

report::Finding findingOf(const Analysis &analysis, const Item &item) {
  const checks::Obligation &obligation = item.obligation;
  report::Finding finding{
      .check = item.check->reportedName(),
      .status = item.verdict,
      .buffer = obligation.object ? analysis.model->objects[*obligation.object].key : "",
      .location = locationOf(analysis, item),
      .hint = obligation.hint};
  if (item.verdict == Verdict::Refuted) {
    describeFault(analysis, item, finding);
    spellFloats(analysis.model->launch.signature, analysis.launch, floatUses(*analysis.model, item),
                *finding.witness);
  } else if (obligation.evidence == Evidence::None) {
    KCHECK_ASSERT(obligation.reason.code);
    finding.message = obligation.claim;
    finding.reason = obligation.reason.code;
  } else {
    const Obstacle obstacle = whyUnknown(analysis, item);
    finding.message = "cannot prove that " + obligation.claim + ": " + obstacle.text;
    finding.reason = obstacle.reason.code;
    if (!obstacle.hint.empty())
      finding.hint = obstacle.hint;
  }
  return finding;
}

} // namespace kcheck::verify
