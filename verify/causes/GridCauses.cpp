#include "analyzer/term/Rewrite.h"
#include "verify/TermsAsExprs.h"
#include "verify/causes/Guesses.h"
#include "verify/causes/Work.h"

namespace kcheck::verify {
namespace {

using launch::Expr;

std::string gridDim(unsigned axis) { return std::string("gridDim.") + "xyz"[axis]; }

Guess blameGridAlong(Suspect &suspect, unsigned axis) {
  const model::LaunchTerms &terms = suspect.analysis.model->launch;
  const Term size = terms.grid[axis];
  launch::BoundLaunch launch = suspect.analysis.launch;
  Expr &blocks = (*launch.grid)[axis];
  if (size.isNumber()) {
    // The witness is in the first block that faults, or near it.
    const Int failing = suspect.atFault(terms.blockIndex[axis]);
    const auto provesWith = [&](Int count) {
      blocks = Expr::of(count);
      return suspect.proves(launch);
    };
    if (failing < 1)
      return std::nullopt;
    if (!provesWith(failing)) {
      if (!provesWith(1))
        return std::nullopt;
      blocks = Expr::of(lastSafe(1, failing, provesWith));
    }
  } else {
    const std::optional<Expr> fewer = asExpr(terms, size - 1);
    if (!fewer || size->range.lo <= 1)
      return std::nullopt;
    blocks = *fewer;
  }
  if (!suspect.proves(launch, {}, keepsItsWork))
    return std::nullopt;
  return suspect.because("grid", "the grid is too large; in range with " + gridDim(axis) + " = " +
                                     toString(blocks) + " instead of " +
                                     toString((*suspect.analysis.launch.grid)[axis]));
}

bool isIllegalLaunch(const Suspect &suspect) {
  return suspect.item.obligation.evidence == checks::Obligation::Evidence::Launch &&
         suspect.analysis.launch.grid && suspect.analysis.launch.block;
}

/// A launch that the driver refuses did no work to compare with.
bool writesAllOutputs(Suspect &suspect, Analysis &repaired) {
  launch::BoundLaunch launch = repaired.launch;
  for (const unsigned storage : repaired.model->written)
    if (const auto argument = repaired.model->objects[storage].argument)
      launch.arguments[*argument].buffer.role = launch::Role::Output;
  const Session &outer = suspect.analysis.session;
  Session apart{outer.compiled,
                outer.kernel,
                outer.options,
                {&checks::checkFor(effects::FaultKind::UnwrittenOutput)}};
  apart.resources.deadline = outer.resources.deadline;
  apart.resources.workLimit = outer.resources.workLimit - outer.resources.work;
  return isProved(apart, launch);
}

} // namespace

Guess blameGrid(Suspect &suspect) {
  if (!suspect.object() || suspect.excess() < 0 || !suspect.analysis.launch.grid)
    return std::nullopt;
  const term::Terms leaves = term::leavesOf(suspect.item.obligation.access->offset);
  for (unsigned axis = 0; axis < 3; ++axis)
    if (llvm::is_contained(leaves, suspect.analysis.model->launch.blockIndex[axis]))
      if (Guess found = blameGridAlong(suspect, axis))
        return found;
  return std::nullopt;
}

Guess blameGridAxis(Suspect &suspect) {
  const model::LaunchTerms &terms = suspect.analysis.model->launch;
  const std::array<uint64_t, 3> &limits = terms.architecture.maxGrid;
  for (unsigned axis = 1; isIllegalLaunch(suspect) && axis < 3; ++axis) {
    if (suspect.atFault(terms.grid[axis]) <= Int(limits[axis]))
      continue;
    launch::BoundLaunch launch = suspect.analysis.launch;
    model::Repairs repairs;
    std::swap((*launch.grid)[0], (*launch.grid)[axis]);
    std::swap(repairs.gridAxes[0], repairs.gridAxes[axis]);
    if (suspect.proves(launch, repairs))
      return suspect.because("grid-axis", "only gridDim.x goes beyond " + toString(limits[axis]) +
                                              "; legal and in range with x and " + "xyz"[axis] +
                                              " swapped in the grid and in the kernel");
  }
  return std::nullopt;
}

Guess blameBlock(Suspect &suspect) {
  const model::LaunchTerms &terms = suspect.analysis.model->launch;
  const Term rows = terms.block[1] * terms.block[2];
  const Int limit = terms.architecture.maxThreads;
  const Int most = std::min<Int>(limit, terms.signature.maxThreads.value_or(limit));
  if (!isIllegalLaunch(suspect) || !rows.isNumber() || rows->constant < 1 ||
      rows->constant > most || suspect.atFault(terms.block[0] * rows) <= most)
    return std::nullopt;
  launch::BoundLaunch launch = suspect.analysis.launch;
  Expr &threads = (*launch.block)[0], &blocks = (*launch.grid)[0];
  const Expr all = Expr::binary(Expr::Op::Mul, blocks, threads);
  threads = Expr::of(most / rows->constant);
  std::string repair = "blockDim.x = " + toString(threads);
  if (!suspect.proves(launch, {}, writesAllOutputs)) {
    blocks = Expr::binary(Expr::Op::CeilDiv, all, threads);
    repair += " and gridDim.x = " + toString(blocks);
    if (!suspect.proves(launch, {}, writesAllOutputs))
      return std::nullopt;
  }
  return suspect.because("block", "the block is too large; with " + repair +
                                      " the launch is legal, in range and writes all its outputs");
}

} // namespace kcheck::verify
