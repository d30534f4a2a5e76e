#include "analyzer/model/LaunchTerms.h"

#include "analyzer/support/Assert.h"
#include "analyzer/support/InputError.h"
#include "analyzer/term/Floats.h"

namespace kcheck::model {
namespace {

using launch::Expr;
using Op = Expr::Op;
using term::Congruence;

/// What `name % c == r`, alone or in a conjunction, says about a name.
Congruence statedCongruence(const Expr &assumption, const std::string &name) {
  if (assumption.op == Op::And) {
    const Congruence a = statedCongruence(assumption.operands[0], name);
    const Congruence b = statedCongruence(assumption.operands[1], name);
    return a.modulus >= b.modulus ? a : b;
  }
  if (assumption.op != Op::Equal)
    return {};
  const Expr &left = assumption.operands[0], &right = assumption.operands[1];
  if (left.op != Op::Mod || right.op != Op::Number || left.operands[0] != Expr::named(name) ||
      left.operands[1].op != Op::Number || left.operands[1].number <= 0)
    return {};
  return {left.operands[1].number, floorMod(right.number, left.operands[1].number)};
}

Term power(const Expr &expr, Term base, Term exponent) {
  constexpr Int largestExponent = 64;
  if (exponent->range.within({0, largestExponent})) {
    if (base.isNumber(2))
      return powerOfTwo(exponent);
    if (exponent.isNumber()) {
      Term product = base.number(1);
      for (Int i = 0; i < exponent->constant; ++i)
        product = product * base;
      return product;
    }
  }
  throw InputError("in '" + toString(expr) +
                   "': an exponent or shift must stay within 0..64, and only that of 2 may vary");
}

term::FloatFormat floatFormat(unsigned bits) {
  return bits == 64 ? term::FloatFormat::Double : term::FloatFormat::Single;
}

} // namespace

Interval rangeOf(const launch::Parameter &parameter) {
  using Sign = launch::Parameter::Sign;
  return parameter.bits == 1 || parameter.sign == Sign::Unsigned
             ? Interval::ofUnsigned(parameter.bits)
             : Interval::ofSigned(std::min(parameter.bits, 120U));
}

LaunchTerms::LaunchTerms(term::Store &store, const launch::BoundLaunch &launch,
                         const launch::Signature &signature)
    : launch(launch), signature(signature), architecture(launch::architecture(launch.arch)),
      scalars(signature.parameters.size()), store(store) {
  for (const launch::Dim &dim : launch.dims)
    dims.emplace_back(dim.name, named(dim.name));
  for (unsigned i = 0; i < scalars.size(); ++i)
    if (signature.parameters[i].kind != launch::Parameter::Kind::Pointer)
      scalar(i);
  // An assumption may guard its own divisions: C == 0 || N % C == 0.
  const size_t divisorCount = divisors.size();
  for (const Expr &assumption : launch.assumptions)
    facts.push_back(condition(assumption));
  divisors.resize(divisorCount);
  sharedBytes = integer(launch.sharedBytes);
  bindExtents();
}

void LaunchTerms::bindExtents() {
  const char *const axes[] = {".x", ".y", ".z"};
  const auto bind = [&](const std::optional<launch::Extent> &given, const std::string &name,
                        const std::array<uint64_t, 3> &limits, std::array<Term, 3> &sizes) {
    for (unsigned axis = 0; axis < 3; ++axis)
      sizes[axis] = given ? integer((*given)[axis])
                          : store.variable(name + axes[axis], term::Scalar, {1, limits[axis]});
  };
  bind(launch.grid, "gridDim", architecture.maxGrid, grid);
  bind(launch.block, "blockDim", architecture.maxBlock, block);
  if (!launch.block && signature.requiredBlock)
    for (unsigned axis = 0; axis < 3; ++axis)
      block[axis] = store.number((*signature.requiredBlock)[axis]);

  if (launch.cluster || hasOpenCluster()) {
    const uint64_t most = architecture.maxClusterBlocks;
    bind(launch.cluster, "clusterDim", {most, most, most}, cluster);
  } else {
    cluster.fill(store.number(1));
  }

  const Term threads = block[0] * block[1] * block[2];
  const uint64_t mostThreads =
      std::min(architecture.maxThreads, signature.maxThreads.value_or(architecture.maxThreads));
  if (!launch.block)
    facts.push_back(lessEqual(threads, store.number(mostThreads)));
  stated = allOf(store, facts);

  // Launch bounds are not assumed: a block that breaks them is still checked.
  facts.push_back(lessEqual(threads, store.number(architecture.maxThreads)));
  for (unsigned axis = 0; launch.cluster && axis < 3; ++axis) {
    facts.push_back(nonNegative(cluster[axis] - 1));
    if (!grid[axis].isNumber())
      facts.push_back(isZero(floorMod(grid[axis], cluster[axis])));
  }
  const auto index = [&](const std::string &name, term::Role role, Term size, Int limit) {
    facts.push_back(inRange(size, {1, limit}));
    const Int last = std::min(size->range.hi, limit) - 1;
    if (last <= 0)
      return store.number(0);
    const Term variable = store.variable(name, role, {0, last});
    facts.push_back(lessThan(variable, size));
    return variable;
  };
  for (unsigned axis = 3; axis-- > 0;)
    blockIndex[axis] = index(std::string("blockIdx") + axes[axis], term::BlockIndex, grid[axis],
                             architecture.maxGrid[axis]);
  for (unsigned axis = 3; axis-- > 0;)
    threadIndex[axis] = index(std::string("threadIdx") + axes[axis], term::ThreadIndex, block[axis],
                              architecture.maxBlock[axis]);
  running = allOf(store, facts);
}

bool LaunchTerms::hasOpenCluster() const {
  return !launch.cluster && (launch.mayGetCluster || !launch.grid);
}

Term LaunchTerms::readCluster(unsigned axis) {
  assumesNoCluster = !launch.cluster && !hasOpenCluster();
  return cluster[axis];
}

Term LaunchTerms::hasCluster() {
  readCluster(0);
  return hasOpenCluster() ? ~isZero(store.variable("hasCluster", term::Approximation, {0, 1}))
                          : store.truth(launch.cluster.has_value());
}

Term LaunchTerms::totalSharedBytes(const frontend::Footprint &footprint) {
  const auto [least, most] = footprint.staticShared;
  const Int unit = architecture.sharedUnitBytes;
  const Term fixed = least == most
                         ? store.number(least)
                         : store.variable("staticSharedBytes", term::Approximation, {least, most});
  const auto rounded = [&](Int to) { return floorDiv(fixed + sharedBytes + (to - 1), to) * to; };
  if (!launch.arch.empty() && architecture.isKnown)
    return rounded(unit);
  // Older GPUs have twice the unit.
  return select(isZero(store.variable("hasLargeUnits", term::Approximation, {0, 1})), rounded(unit),
                rounded(2 * unit));
}

/// A size known to be a multiple of 8 becomes 8 * n, so that dividing it folds.
Term LaunchTerms::freeValue(const std::string &name, term::Role role, const Interval &range) {
  Congruence known;
  for (const Expr &assumption : launch.assumptions)
    if (const Congruence own = statedCongruence(assumption, name); own.modulus > known.modulus)
      known = own;
  const Interval steps = solveScaled(range + Interval::point(-known.residue), known.modulus);
  if (steps.empty()) {
    facts.push_back(store.truth(false));
    return store.number(0);
  }
  const std::string shown =
      known.modulus == 1 ? name : "(" + name + " // " + kcheck::toString(known.modulus) + ")";
  return store.variable(shown, role, steps) * known.modulus + known.residue;
}

Term LaunchTerms::named(const std::string &name) {
  if (const auto found = dimsByName.find(name); found != dimsByName.end())
    return found->second;
  if (const auto dim = std::ranges::find(launch.dims, name, &launch::Dim::name);
      dim != launch.dims.end()) {
    const Term lo = integer(dim->range.min), hi = integer(dim->range.max);
    const Term value = lo == hi ? lo : freeValue(name, term::Dim, {lo->range.lo, hi->range.hi});
    facts.push_back(both(lessEqual(lo, value), lessEqual(value, hi)));
    return dimsByName[name] = value;
  }
  for (unsigned i = 0; i < scalars.size(); ++i)
    if (signature.parameters[i].name == name &&
        signature.parameters[i].kind == launch::Parameter::Kind::Integer)
      return scalar(i);
  throw InputError("'" + name + "' is neither a dim nor an integer parameter");
}

Term LaunchTerms::scalar(unsigned index) {
  if (scalars[index])
    return scalars[index];
  const launch::Parameter &parameter = signature.parameters[index];
  const launch::Argument &argument = launch.arguments[index];
  using Kind = launch::Argument::Kind;
  Term value;
  if (parameter.kind == launch::Parameter::Kind::Integer) {
    value = argument.kind == Kind::Integer
                ? integer(argument.integer)
                : freeValue(parameter.name, term::Scalar, rangeOf(parameter));
  } else if (argument.kind == Kind::Float && parameter.bits >= 32) {
    value = store.number(fromDouble(floatFormat(parameter.bits), argument.real));
  } else {
    // The signature does not tell half from bfloat, so a stated value of 16 bits is not used.
    value = store.variable(parameter.name,
                           argument.kind == Kind::Undescribed ? term::Scalar : term::Approximation,
                           Interval::ofUnsigned(std::min(parameter.bits, 64U)));
  }
  return scalars[index] = value;
}

Term LaunchTerms::integer(const Expr &expr) {
  try {
    return arithmetic(expr);
  } catch (const IntOverflow &) {
    throw InputError("'" + toString(expr) + "' is too large");
  }
}

Term LaunchTerms::arithmetic(const Expr &expr) {
  if (expr.op == Op::Number)
    return store.number(expr.number);
  if (expr.op == Op::Name)
    return named(expr.name);
  if (expr.op == Op::Not || expr.op >= Op::Less)
    return select(condition(expr), store.number(1), store.number(0));
  const Term a = arithmetic(expr.operands.front());
  if (expr.op == Op::Negate)
    return -a;
  const Term b = arithmetic(expr.operands.back());
  if ((expr.op == Op::Div || expr.op == Op::Mod || expr.op == Op::CeilDiv) && b->range.contains(0))
    divisors.emplace_back(expr, b);
  switch (expr.op) {
  case Op::Add: return a + b;
  case Op::Sub: return a - b;
  case Op::Mul: return a * b;
  case Op::Div: return floorDiv(a, b);
  case Op::Mod: return floorMod(a, b);
  case Op::CeilDiv: return b->range.lo > 0 ? floorDiv(a + b - 1, b) : -floorDiv(-a, b);
  case Op::Pow: return power(expr, a, b);
  case Op::Shl: return a * power(expr, store.number(2), b);
  case Op::Shr: return floorDiv(a, power(expr, store.number(2), b));
  case Op::Min: return minimum(a, b);
  case Op::Max: return maximum(a, b);
  default: KCHECK_UNREACHABLE("an arithmetic operator has no term");
  }
}

Term LaunchTerms::condition(const Expr &expr) {
  if (expr.op == Op::Not)
    return ~condition(expr.operands[0]);
  if (expr.op < Op::Less)
    return ~isZero(integer(expr));
  if (expr.op == Op::And || expr.op == Op::Or) {
    const Term a = condition(expr.operands[0]), b = condition(expr.operands[1]);
    return expr.op == Op::And ? both(a, b) : either(a, b);
  }
  const Term a = integer(expr.operands[0]), b = integer(expr.operands[1]);
  switch (expr.op) {
  case Op::Less: return lessThan(a, b);
  case Op::LessEqual: return lessEqual(a, b);
  case Op::Greater: return lessThan(b, a);
  case Op::GreaterEqual: return lessEqual(b, a);
  case Op::Equal: return equal(a, b);
  case Op::NotEqual: return ~equal(a, b);
  default: KCHECK_UNREACHABLE("a comparison has no term");
  }
}

} // namespace kcheck::model
