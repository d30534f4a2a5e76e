#include "verify/TermsAsExprs.h"

#include "analyzer/support/InputError.h"

namespace kcheck::verify {

std::optional<launch::Expr> asExpr(const model::LaunchTerms &launch, term::Term term) {
  if (!term.isLaunchConstant())
    return std::nullopt;
  // Terms print in the syntax of size expressions wherever that has the operator.
  try {
    launch::Expr expr = launch::parseExpr(toString(term));
    launch::Bindings anyValues;
    for (const auto &[name, value] : launch.dims)
      anyValues[name] = std::max<Int>(value->range.lo, 1);
    for (const launch::Parameter &parameter : launch.signature.parameters)
      anyValues.try_emplace(parameter.name, 1);
    // Fails on a name that the launch cannot use, such as gridDim.x.
    evaluate(expr, anyValues);
    return expr;
  } catch (const InputError &) {
    return std::nullopt;
  }
}

} // namespace kcheck::verify
