// A kernel is correct if any launch that does its work is. So a fault under a guess counts only if
// the faulty thread is needed for that work, and every other likely launch has such a fault too.

#include "verify/Rivals.h"

#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Rewrite.h"
#include "verify/Inference.h"
#include "verify/TermsAsExprs.h"

namespace kcheck::verify {
namespace {

using launch::Expr;
using launch::Extent;
using report::Verdict;

bool isPossible(Analysis &analysis, const Item &item, Term condition) {
  return analysis.solverFor(item)
             .search(item.guard(), ~condition, solver::Solver::Effort::Brief)
             .status == solver::Decision::Status::Counterexample;
}

/// Whether two blocks may write to one place, which shows that the guess is too large.
bool blocksOverlap(Session &session, const launch::BoundLaunch &launch) {
  const auto wanted = std::exchange(session.checks, {&checks::checkFor(effects::FaultKind::Race)});
  Analysis analysis(session, launch);
  session.checks = wanted;
  return llvm::any_of(analysis.items, [&](const Item &item) {
    return item.obligation.otherBlock &&
           item.obligation.access->kind == effects::AccessKind::Write &&
           !analysis.solverFor(item).prove(item.guard(), item.obligation.goal) &&
           isPossible(analysis, item, ~item.obligation.goal);
  });
}

/// Whether, at the dims of a fault, a thread whose `index` is at least `least` has an element of
/// its own to write. Where data decides that, it may as well be an extra thread that reads garbage.
bool hasWork(Analysis &analysis, const Item &fault, Term index, uint64_t least) {
  const model::KernelModel &model = *analysis.model;
  term::Terms situation{nonNegative(index - Int(least))};
  for (const auto &[name, dim] : model.launch.dims)
    situation.push_back(isZero(dim - fault.scenario->dims.at(name)));
  return least == 0 || llvm::any_of(model.accesses, [&](const model::Access &access) {
           const model::Object &object = model.objects[access.object];
           const Item write{.obligation = {.evidence = checks::Obligation::Evidence::Replay,
                                           .point = access.point}};
           const Term meant = ignoringWraps(access.offset);
           const bool isOwn =
               llvm::is_contained(term::leavesOf(access.offset), index) &&
               ((access.offset->roles | access.point.guard->roles) & term::Contents) == 0 &&
               (access.offset->roles & term::Approximation) == 0;
           return access.kind == effects::AccessKind::Write && isOwn &&
                  (object.kind == model::Object::Kind::Buffer ||
                   (object.isShared() && index->roles == term::ThreadIndex)) &&
                  isPossible(
                      analysis, write,
                      allOf(*index->store, {allOf(*index->store, situation), nonNegative(meant),
                                            lessThan(meant, object.bytes)}));
         });
}

/// What a launch leaves to be guessed, and which of that the kernel adapts to.
struct Freedom {
  explicit Freedom(const Analysis &open)
      : grid(!open.launch.grid),
        block(!open.launch.block && !open.model->launch.signature.requiredBlock),
        readsGrid(readsAny(*open.model, open.model->launch.grid)),
        readsBlock(readsAny(*open.model, open.model->launch.block)) {}

  bool grid, block, readsGrid, readsBlock;
};

replay::Fault faultOf(const Item &item) {
  return item.fault.value_or(
      replay::Fault{.block = item.scenario->block, .thread = item.scenario->thread});
}

/// Whether the kernel tests its place along `axis` before an access. A test that all threads of the
/// guess pass has been folded away there, and shows only while the launch is open.
bool isGuarded(const Analysis &guessed, const Analysis &open, const Item &item, int axis) {
  const auto tests = [](const Item &access, Term index) {
    return llvm::is_contained(term::leavesOf(access.guard()), index);
  };
  const model::LaunchTerms &launch = guessed.model->launch;
  return tests(item, launch.threadIndex[axis]) ||
         (!tests(item, launch.blockIndex[axis]) && llvm::any_of(open.items, [&](const Item &same) {
           return same.obligation.point.site == item.obligation.point.site &&
                  tests(same, open.model->launch.blockIndex[axis]);
         }));
}

/// Code for fixed sizes that has no tail guard is launched with just the threads that it needs,
/// which for a stencil are fewer than it has elements.
bool overrunsOnlyAtTheEnd(const Analysis &guessed, const Analysis &open, const Item &item) {
  if (!item.scenario)
    return false;
  const replay::Fault fault = faultOf(item);
  const model::LaunchTerms &launch = guessed.model->launch;
  return item.isAbout(effects::FaultKind::OutOfBounds) &&
         llvm::all_of(launch.dims, [](const auto &dim) { return dim.second.isNumber(); }) &&
         llvm::any_of(llvm::seq(3), [&](int axis) {
           return fault.block[axis] + fault.thread[axis] > 0 &&
                  launch.grid[axis].isNumber(fault.block[axis] + 1) &&
                  !isGuarded(guessed, open, item, axis);
         });
}

/// Whether no smaller launch could both do the work and avoid all faults.
bool hasNeededFault(Analysis &analysis, const Freedom &free) {
  const model::LaunchTerms &launch = analysis.model->launch;
  return llvm::any_of(analysis.items, [&](const Item &item) {
    if (item.verdict != Verdict::Refuted || !item.scenario)
      return item.verdict == Verdict::Refuted;
    const replay::Fault fault = faultOf(item);
    return llvm::all_of(llvm::seq(3), [&](int axis) {
      return (!free.grid || hasWork(analysis, item, launch.blockIndex[axis],
                                    std::max(fault.block[axis], fault.otherBlock[axis]))) &&
             (!free.block || free.readsBlock ||
              hasWork(analysis, item, launch.threadIndex[axis],
                      std::max(fault.thread[axis], fault.otherThread[axis])));
    });
  });
}

/// Whether the kernel asserts or promises something of its launch that the guess breaks.
bool contradictsKernel(const Analysis &guessed, const Analysis &open) {
  const model::LaunchTerms &launch = open.model->launch;
  const auto isAboutSizes = [&](Term condition) {
    return condition.isLaunchConstant() && llvm::any_of(term::leavesOf(condition), [&](Term leaf) {
             return llvm::is_contained(launch.block, leaf) || llvm::is_contained(launch.grid, leaf);
           });
  };
  return llvm::any_of(open.items, [&](const Item &claim) {
    return (claim.isAbout(effects::FaultKind::Trap) ||
            claim.isAbout(effects::FaultKind::BrokenPromise)) &&
           llvm::any_of(conjuncts(both(claim.guard(), ~claim.obligation.goal)), isAboutSizes) &&
           llvm::any_of(guessed.items, [&](const Item &item) {
             return item.verdict == Verdict::Refuted &&
                    item.obligation.point.site == claim.obligation.point.site;
           });
  });
}

/// The sizes that people choose: powers of two, and those of the kernel's arrays and scalars.
std::vector<Expr> likelyWidths(const model::KernelModel &model, Int most) {
  std::vector<Expr> widths;
  const auto add = [&](Term size) {
    // A large size may be cut into equal blocks.
    constexpr Int narrowest = 32;
    for (Int width = most; size.isNumber() && size->constant > most && width >= narrowest; --width)
      if (size->constant % width == 0)
        size = size.number(width);
    const std::optional<Expr> expr = asExpr(model.launch, size);
    if (expr && size->range.lo >= 1 && size->range.hi > 1 && size->range.hi <= most &&
        !llvm::is_contained(widths, *expr))
      widths.push_back(*expr);
  };
  for (Int width = 32; width <= most; width *= 2)
    widths.push_back(Expr::of(width));
  for (const model::Object &object : model.objects.all()) {
    if (object.shape.empty() || object.kind == model::Object::Kind::Local)
      continue;
    add(object.shape.back());
    for (const term::Summand &part : term::Polynomial(object.shape.back()).summands)
      add(part.monomial.number(part.coefficient));
    // A tile may have a halo.
    if (object.isShared() && object.shape.back().isNumber())
      for (const Int halo : {1, 2, 4, 6, 8})
        add(object.shape.back() - halo);
  }
  for (const auto &[name, dim] : model.launch.dims)
    add(dim);
  for (const auto &[parameter, value] :
       llvm::zip_equal(model.launch.signature.parameters, model.launch.scalars))
    if (parameter.kind == launch::Parameter::Kind::Integer)
      add(value);
  return widths;
}

std::vector<Extent> rivalBlocks(const Analysis &guessed, const Freedom &free) {
  const model::LaunchTerms &launch = guessed.model->launch;
  const Extent &guess = *guessed.launch.block;
  const Int most = launch.signature.maxThreads.value_or(launch.architecture.maxThreads);
  const Int rows = guess[1].number * guess[2].number;
  std::vector<Extent> rivals;
  if (!free.block)
    return rivals;
  for (const Expr &width : likelyWidths(*guessed.model, most / rows))
    rivals.push_back({width, guess[1], guess[2]});
  if (rows > 1)
    for (const Expr &width : likelyWidths(*guessed.model, most))
      rivals.push_back({width, Expr::of(1), Expr::of(1)});
  if (rows > 1)
    for (const auto &[x, y] : {std::pair(2, 2),
                               {4, 4},
                               {8, 8},
                               {16, 8},
                               {16, 16},
                               {32, 1},
                               {32, 4},
                               {32, 8},
                               {32, 16},
                               {32, 32}})
      if (x * y * guess[2].number <= most)
        rivals.push_back({Expr::of(x), Expr::of(y), guess[2]});
  // Threads that do not know their block's size do the same in a smaller one, so less of the work.
  // But what an output has beyond whole warps may be padding.
  constexpr Int warp = launch::warpSize;
  const Int least = guess[0].number < warp ? guess[0].number : guess[0].number / warp * warp;
  std::erase_if(rivals, [&](const Extent &rival) {
    const bool isNarrower = rival[0].number < guess[0].number && rival[0].number != least;
    return rival == guess ||
           (!free.readsBlock && (isNarrower || rival[1].number < guess[1].number));
  });
  return rivals;
}

} // namespace

std::string doubtAbout(Analysis &guessed, const Analysis &open) {
  Session &session = guessed.session;
  const Freedom free(open);
  if (llvm::any_of(guessed.model->objects.all(), [](const model::Object &object) {
        return object.kind == model::Object::Kind::DynamicShared && object.bytes.isNumber(0);
      }))
    return "its dynamic shared memory is not stated";
  if (contradictsKernel(guessed, open))
    return "the kernel asks for another launch";
  if (blocksOverlap(session, guessed.launch))
    return "two blocks of it write to one place";
  if (!hasNeededFault(guessed, free))
    return "a smaller launch may do the same work";

  std::vector<launch::BoundLaunch> rivals;
  for (const Extent &block : rivalBlocks(guessed, free)) {
    launch::BoundLaunch stated = open.launch;
    stated.block = block;
    std::optional<launch::BoundLaunch> rival = inferLaunch(session, stated);
    if (!rival)
      return "the grid for other blocks cannot be guessed";
    rivals.push_back(std::move(*rival));
  }
  if (free.grid && free.readsGrid)
    rivals.emplace_back(guessed.launch).grid = launch::toExtent({Expr::of(1)});
  for (const launch::BoundLaunch &rival : rivals) {
    const std::unique_ptr<Analysis> other = analyse(session, rival);
    // The extra threads of a larger block are needed for nothing, unless the kernel adapts to it.
    if (free.readsBlock ? !hasNeededFault(*other, free) : other->count(Verdict::Refuted) == 0)
      return extentsAsFlags(rival) + " may avoid it";
  }
  if (free.grid && free.block && free.readsBlock &&
      llvm::all_of(guessed.items, [&](const Item &item) {
        return item.verdict != Verdict::Refuted || overrunsOnlyAtTheEnd(guessed, open, item);
      }))
    return "it has no guard, and may be meant for fewer threads";
  return "";
}

} // namespace kcheck::verify
