#include "verify/Summary.h"

#include "analyzer/frontend/Bools.h"
#include "analyzer/frontend/Contracts.h"
#include "analyzer/frontend/ptx/ReadPtx.h"
#include "analyzer/term/Rewrite.h"
#include "verify/TermsAsExprs.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/GlobalValue.h>
#include <llvm/IR/InstIterator.h>

namespace kcheck::verify {
namespace {

using report::Verdict;

std::string showRange(const launch::Range &range) {
  return range.min == range.max ? toString(range.min)
                                : toString(range.min) + ".." + toString(range.max);
}

std::string showFacts(const launch::Buffer &view) {
  if (!view.pointers.empty())
    return "holds the addresses of the stated buffers";
  if (view.values.empty())
    return view.isSorted ? "is sorted" : "holds the stated contents";
  return "holds " + llvm::join(llvm::map_range(view.values, showRange), " or ") +
         (view.isSorted ? " and is sorted" : "");
}

void listAssumptions(const Analysis &analysis, report::LaunchReport &report) {
  std::vector<std::string> &list = report.assumptions;
  for (const launch::Dim &dim : analysis.launch.dims)
    list.push_back(dim.name + (dim.range.min == dim.range.max ? " = " : " in ") +
                   showRange(dim.range));
  for (const launch::Expr &assumption : analysis.launch.assumptions)
    list.push_back(toString(assumption));

  for (const model::View &view : analysis.model->views) {
    if (!view.isRead)
      continue;
    list.push_back("'" + view.name + "' " + showFacts(*view.stated));
    report.usesValues = true;
  }
  for (const unsigned index : analysis.model->initializersRead) {
    const model::Object &object = analysis.model->objects[index];
    const std::string name = "'" + object.displayName + "'";
    if (!frontend::isTrueConstant(*object.variable))
      list.push_back(name + " holds its initialiser, since nothing in the source writes to it");
    // The compiler's own copies of literals have no name that the host could ask for.
    else if (!llvm::cast<llvm::GlobalValue>(object.variable)->hasPrivateLinkage())
      list.push_back("the host does not overwrite the constant " + name);
  }
  const model::LoweredKernel &kernel = analysis.session.kernel;
  if (llvm::any_of(llvm::instructions(kernel.function), [&](const llvm::Instruction &instruction) {
        return frontend::trustsBool(instruction) && kernel.flow.feeds(instruction);
      }))
    list.emplace_back("a bool in a struct, a variable or a local array holds 0 or 1");
  if (llvm::any_of(llvm::instructions(kernel.function), [&](const llvm::Instruction &instruction) {
        return frontend::contractOf(instruction) && kernel.flow.feeds(instruction);
      }))
    list.emplace_back("cub::BlockRadixRank numbers a block's keys from 0, as CUB documents");
  llvm::append_range(list, analysis.assumptions);
  // The model leans on these whether or not they are checked.
  if (!llvm::is_contained(report.checks, "out-of-bounds"))
    list.emplace_back("no access is out of bounds");
  if (!llvm::is_contained(report.checks, "barrier-divergence") && !analysis.model->barriers.empty())
    list.emplace_back("no barrier diverges");
  if (!llvm::is_contained(report.checks, "warp-divergence") && !analysis.model->meetings.empty())
    list.emplace_back("the lanes that an instruction needs execute it together");
  if (!llvm::is_contained(report.checks, "invalid-operand") &&
      !analysis.model->forbiddenAccesses.empty())
    list.emplace_back("no access is to the wrong space or writes a constant");
  if (!llvm::is_contained(report.checks, "division-by-zero"))
    list.emplace_back("no divisor is zero");
  if (!llvm::is_contained(report.checks, "broken-promise"))
    list.emplace_back("promises to the compiler hold");
  if (frontend::ptx::isFromPtx(kernel.source))
    list.emplace_back("the kernel is PTX, which has no signed overflow and no inner arrays: "
                      "index-overflow and inner-subscript did not apply to its code, and the "
                      "local arrays of a function count as one");
  if (kernel.source.fromSource)
    list.emplace_back("it is built for x86-64 Linux with the stated flags, and no other macros, "
                      "include paths or float options");
}

/// The tightest limit of a term that is proved and depends on the launch alone.
std::string limitOf(const model::LaunchTerms &launch, term::Context &context, Term value, Int unit,
                    bool upper) {
  const Term directed = upper ? value : -value;
  term::Terms limits = context.upperBounds(directed);
  if (const Int end = context.range(directed).hi; magnitude(end) < pow2(62))
    limits.push_back(value.number(end));
  // Limits cannot be compared in general, so compare them at modest sizes.
  term::Substitution modest;
  for (const Term leaf : term::leavesOf(limits))
    modest.set(leaf, leaf.number(std::clamp<Int>(16, leaf->range.lo, leaf->range.hi)));
  std::ranges::sort(limits, {},
                    [&](Term limit) { return std::pair(modest(limit)->constant, limit->id); });
  for (const Term limit : limits)
    if (const auto expr = asExpr(launch, floorDiv(upper ? limit : -limit, unit)))
      return toString(*expr);
  return "";
}

report::AccessSummary summariseAccess(const Analysis &analysis, const Item &item) {
  const model::Access &access = *item.obligation.access;
  const model::Object &object = analysis.model->objects[access.object];
  constexpr const char *kinds[] = {"read", "write", "atomic"};
  report::AccessSummary summary{frontend::locate(*access.point.site),
                                kinds[static_cast<size_t>(access.kind)],
                                object.displayName,
                                item.verdict,
                                "",
                                "",
                                item.verdict == Verdict::Unknown ? "" : nameOf(item.stage)};
  try {
    const auto context = analysis.model->prover.under(access.point.guard);
    Term first = context->simplify(access.offset - object.start), last = first + access.bytes - 1;
    // A proof by Z3 or by enumeration knows more than the bounds do.
    if (item.verdict == Verdict::Proved) {
      if (!context->provesNonNegative(first + object.start, 300))
        first = -object.start;
      if (!context->provesNonNegative(object.bytes - object.start - 1 - last, 300))
        last = object.bytes - object.start - 1;
    }
    summary.least = limitOf(analysis.model->launch, *context, first, object.elementBytes, false);
    summary.greatest = limitOf(analysis.model->launch, *context, last, object.elementBytes, true);
  } catch (const IntOverflow &) {
    summary.least.clear();
  }
  return summary;
}

void listStages(const Analysis &analysis, report::LaunchReport &report) {
  const Session &session = analysis.session;
  report.stages.push_back({"model", session.modelSeconds, 0});
  for (size_t stage = 0; stage < solver::stageCount; ++stage) {
    const auto decided = llvm::count_if(analysis.items, [&](const Item &item) {
      return item.verdict != Verdict::Unknown && item.stage == solver::Stage(stage);
    });
    report.stages.push_back(
        {nameOf(solver::Stage(stage)), session.resources.seconds[stage],
         static_cast<unsigned>(decided) + (stage == 0 ? analysis.plainlyTrue : 0)});
  }
  report.stages.push_back({"replay", session.replaySeconds, 0});
}

/// Whether the model ends there, so that nothing is known of the sites behind it.
bool hidesSites(const Item &item) {
  const std::array<std::string_view, 3> ends{reason::timeout.code, reason::tooLarge.code,
                                             reason::unmodelledControlFlow.code};
  return item.verdict != Verdict::Proved && item.obligation.reason.code &&
         llvm::is_contained(ends, item.obligation.reason.code);
}

} // namespace

void summarise(const Analysis &analysis, report::LaunchReport &report) {
  report::ObligationCounts &counts = report.obligations;
  counts.total = analysis.items.size() + analysis.plainlyTrue;
  counts.refuted = analysis.count(Verdict::Refuted);
  counts.unknown = analysis.count(Verdict::Unknown);
  counts.proved = counts.total - counts.refuted - counts.unknown;
  report.verdict = counts.refuted != 0   ? Verdict::Refuted
                   : counts.unknown != 0 ? Verdict::Unknown
                                         : Verdict::Proved;
  for (const checks::Check *check : analysis.session.checks)
    report.checks.emplace_back(check->name);

  std::set<std::pair<const llvm::Instruction *, unsigned>> accesses;
  for (const model::Access &access : analysis.model->accesses)
    accesses.emplace(access.point.site, access.index);
  report.accesses = accesses.size();

  std::set<unsigned> unproved;
  for (const Item &item : analysis.items) {
    const llvm::Instruction *site = item.obligation.point.site;
    if (const auto origin =
            site && item.verdict != Verdict::Proved ? effects::originOf(*site) : std::nullopt)
      unproved.insert(*origin);
    if (analysis.session.options.verbose && item.isAbout(effects::FaultKind::OutOfBounds))
      report.accessSummaries.push_back(summariseAccess(analysis, item));
  }
  if (llvm::any_of(analysis.items, hidesSites))
    for (const llvm::BasicBlock &block : analysis.session.kernel.function)
      for (const llvm::Instruction &instruction : block)
        if (const auto origin = effects::originOf(instruction))
          unproved.insert(*origin);
  report.unprovedSites.assign(unproved.begin(), unproved.end());
  listAssumptions(analysis, report);
  listStages(analysis, report);
}

} // namespace kcheck::verify
