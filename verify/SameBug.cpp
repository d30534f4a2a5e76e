#include "verify/SameBug.h"

#include "analyzer/effects/Threads.h"
#include "analyzer/support/Digest.h"
#include "analyzer/term/Rewrite.h"
#include "verify/Scenarios.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

namespace kcheck::verify {
namespace {

using effects::FaultKind;
using llvm::Instruction;

bool hasCause(llvm::ArrayRef<report::Finding> findings, llvm::ArrayRef<llvm::StringRef> kinds) {
  return llvm::any_of(findings, [&](const report::Finding &finding) {
    return llvm::any_of(finding.causes, [&](const report::Cause &cause) {
      return llvm::is_contained(kinds, cause.kind);
    });
  });
}

/// The kinds of cause whose repair is one change, aimed at the mistake.
constexpr llvm::StringRef singleChanges[] = {
    "argument",  "block",        "bound",      "contents", "grid",
    "grid-axis", "null-pointer", "off-by-one", "offset",   "overflow",
    "padding",   "stride",       "strides",    "swizzle",  "truncating-division",
    "wrap"};

bool overlap(const term::Terms &a, const term::Terms &b) {
  return llvm::any_of(a, [&](Term leaf) { return llvm::is_contained(b, leaf); });
}

/// One fault, with what comparing it to others takes.
struct Site {
  const Item &item;
  const report::Finding &finding;
  /// The offset, the subscript or the exact result; null if there is none.
  Term index;
  /// The same, had nothing wrapped.
  Term intended;
  term::Terms varying;
  /// Where the source tests, on the way here, something that the index depends on.
  std::set<SourceLocation> tests;
  /// What those tests compare, without constants.
  llvm::DenseSet<Term> compared;
  /// What its address, or its result, is computed from; filled only beside an overflow.
  llvm::SmallPtrSet<const llvm::Value *, 16> inputs;
};

class Comparison {
public:
  explicit Comparison(const Analysis &analysis)
      : model(*analysis.model), dominators(model.kernel.function) {}

  Site describe(const Item &item, const report::Finding &finding, bool needsInputs) {
    const checks::Obligation &obligation = item.obligation;
    Site site{item, finding};
    if (!obligation.point.site || item.isAbout(FaultKind::Race))
      return site;
    site.index = obligation.access ? obligation.access->offset : obligation.subject;
    if (!site.index)
      return site;
    site.intended = term::ignoringWraps(site.index);
    site.varying = varyingLeaves(site.index, false);
    for (const auto &[where, condition] : model.branches)
      if (decides(*where.site, *obligation.point.site) &&
          overlap(varyingLeaves(condition, false), site.varying))
        addTest(*where.site, condition, site);
    if (needsInputs)
      addInputs(site);
    return site;
  }

  /// Takes no proof.
  bool arePlainlyOne(const Site &a, const Site &b) {
    return areUnrolled(a, b) || misleads(a, b) || misleads(b, a) || lackOneBarrier(a, b);
  }

  /// Each site's condition, put before the other, would keep that one in range.
  bool failInSameThreads(const Site &a, const Site &b) {
    const Term goalA = a.item.obligation.goal, goalB = b.item.obligation.goal;
    if (!areComparable(a, b) || a.tests != b.tests || !a.item.obligation.access ||
        !failsAtWitnessOf(a, b) || !failsAtWitnessOf(b, a) || proofsLeft == 0)
      return false;
    --proofsLeft;
    constexpr unsigned splits = 4;
    const auto proves = [&](Term guard, Term goal) {
      return model.prover.proves(guard, goal, splits);
    };
    // That no thread gets it right says nothing about why.
    return !proves(a.item.guard(), ~goalA) &&
           (goalA == goalB || (proves(both(b.item.guard(), goalA), goalB) &&
                               proves(both(a.item.guard(), goalB), goalA)));
  }

  /// The least size found that its object would need; nothing unless it overruns one.
  std::optional<Int> roomFor(const Site &site) {
    if (!site.item.isAbout(FaultKind::OutOfBounds))
      return std::nullopt;
    const report::Witness &witness = *site.finding.witness;
    const Term end = site.index + site.item.obligation.access->bytes;
    if (const Int seen = *witness.byteOffset + *witness.accessBytes;
        model.prover.proves(site.item.guard(), nonNegative(-end + seen)))
      return seen;
    const auto context = model.prover.under(site.item.guard());
    return context->range(context->simplify(end)).hi;
  }

private:
  /// Whether only one way out of a branch leads to the site. The end of a loop does not count.
  bool decides(const Instruction &branch, const Instruction &site) const {
    const llvm::BasicBlock *from = branch.getParent();
    const llvm::Loop *loop = model.kernel.loops.getLoopFor(from);
    return branch.isTerminator() && !(loop && loop->isLoopExiting(from)) &&
           llvm::any_of(llvm::successors(from), [&](const llvm::BasicBlock *to) {
             return dominators.dominates(llvm::BasicBlockEdge(from, to), site.getParent());
           });
  }

  static void addTest(const Instruction &branch, Term condition, Site &site) {
    // Accesses that share a mask each have a branch of their own.
    const auto *test = llvm::dyn_cast<Instruction>(branch.getOperand(0));
    site.tests.insert(frontend::locate(test ? *test : branch));
    term::visit(condition, [&](Term part) {
      if (!part.isTruthValue())
        site.compared.insert(part.is(term::Kind::Sum) ? part - part->constant : part);
      return part.isTruthValue();
    });
  }

  static void addInputs(Site &site) {
    const checks::Obligation &obligation = site.item.obligation;
    llvm::SmallVector<const llvm::Value *> pending{
        obligation.access
            ? effects::accessesOf(*obligation.point.site)[obligation.access->index].pointer
            : obligation.point.site};
    while (!pending.empty())
      if (const auto *source = llvm::dyn_cast<Instruction>(pending.pop_back_val());
          source && site.inputs.insert(source).second)
        llvm::append_range(pending, source->operand_values());
  }

  static bool areComparable(const Site &a, const Site &b) {
    return a.item.check == b.item.check && overlap(a.varying, b.varying);
  }

  bool areUnrolled(const Site &a, const Site &b) {
    if (!areComparable(a, b) || a.item.obligation.object != b.item.obligation.object)
      return false;
    const Term gap = a.intended - b.intended;
    // Unrolling copies a test with the access that it guards.
    const bool areCopies = !gap.isNumber(0) && a.compared == b.compared &&
                           a.finding.witness->access == b.finding.witness->access;
    if (!gap.isNumber() || (a.tests != b.tests && !areCopies))
      return false;
    return a.item.isAbout(FaultKind::Misaligned)
               ? gap->constant % Int(a.item.obligation.access->alignment) == 0
               : isBelow(a) == isBelow(b);
  }

  /// Whether its index is too small, and not too large.
  bool isBelow(const Site &site) {
    if (const auto &index = site.finding.witness->elementIndex)
      return *index < 0;
    return site.item.counterexample && holdsAt(site, ~nonNegative(site.index));
  }

  bool misleads(const Site &overflow, const Site &user) {
    if (!overflow.item.isAbout(FaultKind::Overflow) ||
        !user.inputs.contains(overflow.item.obligation.point.site))
      return false;
    if (user.item.counterexample)
      return holdsAt(user, ~overflow.item.obligation.goal);
    return user.item.fault && overflow.item.fault &&
           user.item.fault->thread == overflow.item.fault->thread &&
           sameRun(*user.item.scenario, *overflow.item.scenario);
  }

  /// The write and the read of a race in shared memory that a barrier would prevent; else null.
  std::array<const Instruction *, 2> endsOfRace(const Site &site) const {
    const report::Witness &witness = *site.finding.witness;
    const std::optional<replay::Fault> &race = site.item.fault;
    if (!site.item.isAbout(FaultKind::Race) || !race || !witness.other ||
        race->detail.lack != effects::FaultDetail::Lack::Order ||
        !model.objects[*site.item.obligation.object].isShared())
      return {};
    if (witness.access == "write" && witness.other->access == "read")
      return {race->site, race->otherSite};
    if (witness.access == "read" && witness.other->access == "write")
      return {race->otherSite, race->site};
    return {};
  }

  bool lackOneBarrier(const Site &a, const Site &b) const {
    const auto [writeA, readA] = endsOfRace(a);
    const auto [writeB, readB] = endsOfRace(b);
    return writeA && writeB && areNeighbours(*writeA, *writeB, {readA, readB}) &&
           areNeighbours(*readA, *readB, {writeA, writeB});
  }

  /// Whether no branch, no barrier and none of `others` lies between them.
  static bool areNeighbours(const Instruction &a, const Instruction &b,
                            llvm::ArrayRef<const Instruction *> others) {
    if (a.getParent() != b.getParent())
      return false;
    const auto [first, last] = a.comesBefore(&b) ? std::pair(&a, &b) : std::pair(&b, &a);
    return std::none_of(first->getIterator(), last->getIterator(), [&](const Instruction &between) {
      return llvm::is_contained(others, &between) || effects::barrierOf(between);
    });
  }

  bool holdsAt(const Site &site, Term condition) {
    evaluate.reset(*site.item.counterexample);
    return evaluate.holds(condition);
  }

  /// Saves most proofs that would fail.
  bool failsAtWitnessOf(const Site &site, const Site &other) {
    return !other.item.counterexample || !holdsAt(other, site.item.obligation.goal);
  }

  model::KernelModel &model;
  llvm::DominatorTree dominators;
  term::Evaluator evaluate;
  unsigned proofsLeft = 64;
};

void joinAlike(const Analysis &analysis, llvm::ArrayRef<const Item *> items,
               llvm::ArrayRef<report::Finding> findings, llvm::IntEqClasses &bugs) try {
  Comparison comparison(analysis);
  const bool hasOverflow =
      llvm::any_of(items, [](const Item *item) { return item->isAbout(FaultKind::Overflow); });
  std::vector<Site> sites;
  for (const auto &[item, finding] : llvm::zip(items, findings))
    sites.push_back(comparison.describe(*item, finding, hasOverflow));
  const auto joinIf = [&](bool (Comparison::*areOne)(const Site &, const Site &)) {
    for (unsigned later = 1; later < sites.size(); ++later)
      for (unsigned earlier = 0; earlier < later; ++earlier)
        if (bugs.findLeader(earlier) != bugs.findLeader(later) &&
            (comparison.*areOne)(sites[earlier], sites[later]))
          bugs.join(earlier, later);
  };
  joinIf(&Comparison::arePlainlyOne);
  joinIf(&Comparison::failInSameThreads);
  if (!hasCause(findings, {"shared-size", "buffer-size"}) ||
      llvm::all_of(llvm::seq<unsigned>(sites.size()),
                   [&](unsigned index) { return bugs.findLeader(index) == 0; }))
    return;
  std::map<Int, std::vector<unsigned>> byRoom;
  for (const auto &[index, site] : llvm::enumerate(sites))
    if (const std::optional<Int> room = comparison.roomFor(site))
      byRoom[*room].push_back(index);
  // Two slips of one each can meet by chance. A kernel's own array is rather just too small.
  const size_t fewest = hasCause(findings, {"shared-size"}) ? 2 : 3;
  for (const std::vector<unsigned> &alike : llvm::make_second_range(byRoom))
    for (const unsigned index : alike)
      if (alike.size() >= fewest)
        bugs.join(alike.front(), index);
} catch (const IntOverflow &) {
  return; // What has not been compared stays apart.
}

} // namespace

void markSameBugs(const Analysis &analysis, llvm::ArrayRef<const Item *> items,
                  llvm::MutableArrayRef<report::Finding> findings) {
  items =
      items.take_while([](const Item *item) { return item->verdict == report::Verdict::Refuted; });
  if (items.size() < 2)
    return;
  llvm::IntEqClasses bugs(items.size());
  if (hasCause(findings, singleChanges))
    for (unsigned index = 1; index < items.size(); ++index)
      bugs.join(0, index);
  else
    joinAlike(analysis, items, findings, bugs);

  for (unsigned index = 1; index < items.size(); ++index) {
    const unsigned leader = bugs.findLeader(index);
    if (leader == index)
      continue;
    // Reports on other checks and builds are joined to this one, so a count would not do.
    report::Finding &first = findings[leader];
    first.bug = findings[index].bug =
        digest(std::to_string(first.location.line) + ":" + std::to_string(first.location.column) +
               " " + first.check + " " + first.buffer + " " + std::to_string(leader))
            .substr(0, 8);
  }
}

} // namespace kcheck::verify
