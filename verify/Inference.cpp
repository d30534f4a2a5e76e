#include "verify/Inference.h"

#include "analyzer/model/Build.h"
#include "analyzer/term/Polynomial.h"
#include "analyzer/term/Rewrite.h"
#include "verify/TermsAsExprs.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::verify {
namespace {

using launch::Expr;
using term::Terms;

bool mentions(llvm::ArrayRef<Term> roots, Term variable) {
  return !variable.isNumber() && llvm::is_contained(term::leavesOf(roots), variable);
}

bool isPositive(Term term) { return term.isLaunchConstant() && term->range.lo > 0; }

/// Reads the extent of each index off the kernel's addresses. An address is a number in a mixed
/// radix: an index runs until the next larger stride takes over, and the largest until the end.
class ExtentReader {
public:
  explicit ExtentReader(model::KernelModel &model) : model(model) {
    for (const model::Access &access : model.accesses)
      if (model.objects[access.object].kind != model::Object::Kind::Local)
        accesses.push_back(&access);

    for (const model::Access *access : accesses)
      roots.append({access->offset, access->point.guard});
  }

  bool isUsed(Term variable) const { return mentions(roots, variable); }

  /// Null if no address tells.
  Term extentOf(Term index, bool outermost) {
    // What a kernel writes it covers exactly; what it reads it may pad or skip.
    for (const bool writesOnly : {true, false}) {
      Term best;
      for (const model::Access *access : accesses) {
        const model::Object &object = model.objects[access->object];
        if ((writesOnly && (access->kind == effects::AccessKind::Read || object.isShared())))
          continue;
        const Term extent = extentIn(*access, index, outermost);
        if (extent && (!best || (extent - best)->range.hi < 0))
          best = extent;
      }
      if (best)
        return best;
    }
    return {};
  }

private:
  /// The part of an address that is proportional to `index`, per unit of it.
  static Term strideOf(Term address, Term index) {
    term::Polynomial stride(*address->store);
    for (const auto &[coefficient, monomial] : term::Polynomial(address).summands)
      if (const Term rest = term::divideMonomial(monomial, index))
        stride.add(rest, coefficient);
    return stride.term();
  }

  /// The least stride of another index that is larger than `stride`.
  static Term nextStride(Term address, Term index, Term stride) {
    Term next;
    for (const auto &[coefficient, monomial] : term::Polynomial(address).summands)
      for (const Term atom : term::factors(monomial)) {
        const Term other = strideOf(address, atom);
        // A size that stands alone is a position, such as that of a token in a cache.
        if (atom != index && (!atom.isLaunchConstant() || (atom == monomial && other.isNumber())) &&
            isPositive(other) && (other - stride)->range.lo >= 0 && other != stride &&
            (!next || (other - next)->range.hi < 0))
          next = other;
      }
    return next;
  }

  Term extentIn(const model::Access &access, Term index, bool outermost) {
    // A guard against the tail says where the work ends, also if the buffer is larger or smaller.
    for (const Term condition : conjuncts(access.point.guard)) {
      if (!condition.is(term::Kind::NonNegative) || access.kind == effects::AccessKind::Read)
        continue;
      const Term position = -ignoringWraps(condition[0]), stride = strideOf(position, index);
      if (!isPositive(stride))
        continue;
      if (const Term next = nextStride(position, index, stride))
        return floorDiv(next, stride);
      if (const Term limit = outermost ? limitIn(-position, index) : Term())
        return limit;
    }

    const model::Object &object = model.objects[access.object];
    const Term address = ignoringWraps(access.offset - object.start);
    return digitExtent(access, address, index);
  }

  Term digitExtent(const model::Access &access, Term address, Term index) {
    // An index that is taken apart by division runs as far as its top digit does.
    Term cycle;
    for (const auto &[coefficient, monomial] : term::Polynomial(address).summands) {
      const bool isQuotient = monomial.is(term::Kind::FloorDiv);
      if ((!isQuotient && !monomial.is(term::Kind::FloorMod)) || !monomial[1].isNumber())
        continue;
      const Term inner = strideOf(monomial[0], index);
      if (!isPositive(inner))
        continue;
      if (const Term next = nextStride(monomial[0], index, inner))
        return floorDiv(next, inner);
      if (!isQuotient)
        cycle = floorDiv(monomial[1] + inner - 1, inner);
      else if (const Term top = digitExtent(access, address, monomial))
        return floorDiv(top * monomial[1] + inner - 1, inner);
    }
    const Term stride = strideOf(address, index);
    if (!isPositive(stride))
      return cycle;

    const model::Object &object = model.objects[access.object];
    Term next = nextStride(address, index, stride);
    // An unrolled index shows as the distance between accesses.
    for (const model::Access *other : accesses) {
      if (other->object != access.object || other->kind != access.kind || !stride.isNumber())
        continue;
      const Term distance = ignoringWraps(other->offset - object.start) - address;
      if (distance.isNumber() && magnitude(distance->constant) > stride->constant &&
          distance->constant % stride->constant == 0 &&
          (!next || magnitude(distance->constant) < next->range.lo))
        next = distance.number(magnitude(distance->constant));
    }
    return next ? floorDiv(next + stride - 1, stride)
                : floorDiv(object.bytes - object.start + stride - 1, stride);
  }

  /// From `limit - stride * index - others >= 0`.
  static Term limitIn(Term slack, Term index) {
    const Term stride = -strideOf(slack, index);
    term::Polynomial limit(slack);
    llvm::erase_if(limit.summands,
                   [](const term::Summand &s) { return !s.monomial.isLaunchConstant(); });
    if (!isPositive(stride) || limit.term()->range.hi < 0)
      return {};
    return floorDiv(limit.term(), stride) + 1;
  }

  model::KernelModel &model;
  std::vector<const model::Access *> accesses;
  Terms roots;
};

std::optional<launch::Extent> inferBlock(model::KernelModel &model) {
  const model::LaunchTerms &launch = model.launch;
  ExtentReader reader(model);
  const std::optional<uint64_t> bound = launch.signature.maxThreads;
  const bool oneBlock =
      llvm::none_of(launch.blockIndex, [&](Term index) { return reader.isUsed(index); });

  std::array<Int, 3> sizes{1, 1, 1};
  llvm::SmallVector<unsigned, 3> open, used;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (launch.block[axis].isNumber()) {
      sizes[axis] = launch.block[axis]->constant;
    } else if (reader.isUsed(launch.threadIndex[axis])) {
      used.push_back(axis);
      const Term extent = reader.extentOf(launch.threadIndex[axis], oneBlock);
      if (extent && extent.isNumber() && extent->constant >= 1 &&
          extent->constant <= Int(launch.architecture.maxBlock[axis]) &&
          !reader.isUsed(launch.block[axis]))
        sizes[axis] = extent->constant;
      else
        open.push_back(axis);
    }
  }
  // Generators state the exact block size as the launch bound.
  if (bound && used.size() == 1)
    sizes[used[0]] = 1, open = used;
  const Int known = sizes[0] * sizes[1] * sizes[2];
  if (bound && open.size() == 1 && Int(*bound) % known == 0) {
    sizes[open[0]] = *bound / known;
  } else {
    // A kernel that reads blockDim fits any block: take the usual one.
    for (const unsigned axis : open) {
      if (!reader.isUsed(launch.block[axis]))
        return std::nullopt;
      sizes[axis] = open.size() == 1 ? std::max<Int>(256 / known, 1) : (open.size() == 2 ? 16 : 4);
    }
  }
  if (sizes[0] * sizes[1] * sizes[2] > Int(bound.value_or(launch.architecture.maxThreads)))
    return std::nullopt;
  return launch::Extent{Expr::of(sizes[0]), Expr::of(sizes[1]), Expr::of(sizes[2])};
}

/// A guess that the driver would refuse is no fault of the user's, so `limits` rule that out.
std::optional<launch::Extent> inferGrid(model::KernelModel &model, std::vector<Expr> &limits) {
  ExtentReader reader(model);
  launch::Extent grid{Expr::of(1), Expr::of(1), Expr::of(1)};
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (!reader.isUsed(model.launch.blockIndex[axis]))
      continue;
    Term extent = reader.extentOf(model.launch.blockIndex[axis], true);
    // A loop that strides by the whole grid fits any grid.
    if (!extent && reader.isUsed(model.launch.grid[axis]))
      extent = model.store.number(128);
    const std::optional<Expr> expr = extent ? asExpr(model.launch, extent) : std::nullopt;
    const Int largest = model.launch.architecture.maxGrid[axis];
    if (!expr || extent->range.hi < 1 || extent->range.lo > largest)
      return std::nullopt;
    if (extent->range.lo < 0)
      limits.push_back(Expr::binary(Expr::Op::GreaterEqual, *expr, Expr::of(0)));
    if (extent->range.hi > largest)
      limits.push_back(Expr::binary(Expr::Op::LessEqual, *expr, Expr::of(largest)));
    grid[axis] = *expr;
  }
  const launch::BoundLaunch &given = model.launch.launch;
  // The guess is printed as flags, which such a kernel would read differently.
  if (model.launch.signature.gridCountsClusters ||
      (model.launch.signature.needsCluster && !given.cluster))
    return std::nullopt;
  for (unsigned axis = 0; given.cluster && axis < 3; ++axis)
    if ((*given.cluster)[axis] != Expr::of(1))
      limits.push_back(Expr::binary(Expr::Op::Equal,
                                    Expr::binary(Expr::Op::Mod, grid[axis], (*given.cluster)[axis]),
                                    Expr::of(0)));
  return grid;
}

std::string asFlagValue(const launch::Extent &extent) {
  size_t axes = 3;
  while (axes > 1 && extent[axes - 1] == Expr::of(1))
    --axes;
  std::string text;
  for (size_t axis = 0; axis < axes; ++axis)
    text += (axis == 0 ? "" : ",") + toString(extent[axis]);
  return llvm::all_of(text, [](char c) { return llvm::isAlnum(c) || c == ',' || c == '_'; })
             ? text
             : "'" + text + "'";
}

std::unique_ptr<model::KernelModel> modelOf(Session &session, const launch::BoundLaunch &launch) {
  return model::buildBefore(session.resources.deadline, session.kernel, launch, {}).model;
}

} // namespace

std::optional<launch::BoundLaunch> inferLaunch(Session &session, const launch::BoundLaunch &given) {
  launch::BoundLaunch launch = given;
  try {
    if (!launch.block)
      launch.block = inferBlock(*modelOf(session, launch));
    std::vector<Expr> limits;
    if (launch.block && !launch.grid)
      launch.grid = inferGrid(*modelOf(session, launch), limits);
    llvm::append_range(launch.assumptions, limits);
    if (launch.grid && !limits.empty() && !Analysis(session, launch).isSatisfiable())
      return std::nullopt;
  } catch (const IntOverflow &) {
    return std::nullopt;
  }
  return launch.grid && launch.block ? std::optional(launch) : std::nullopt;
}

bool readsAny(model::KernelModel &model, llvm::ArrayRef<Term> variables) {
  const ExtentReader reader(model);
  return llvm::any_of(variables, [&](Term variable) { return reader.isUsed(variable); });
}

std::string extentsAsFlags(const launch::BoundLaunch &launch) {
  return "--grid " + asFlagValue(*launch.grid) + " --block " + asFlagValue(*launch.block);
}

} // namespace kcheck::verify
