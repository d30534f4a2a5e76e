#include "analyzer/launch/Storage.h"

#include <algorithm>

namespace kcheck::launch {
namespace {

using Op = Expr::Op;

Expr times(Expr a, Expr b) { return Expr::binary(Op::Mul, std::move(a), std::move(b)); }
Expr plus(Expr a, Expr b) { return Expr::binary(Op::Add, std::move(a), std::move(b)); }

/// A product with its factors in a fixed order, so that `2 * H * W` equals `W * (H * 2)`.
struct Monomial {
  Int coefficient = 1;
  std::vector<std::string> factors;

  void multiplyBy(const Expr &expr) {
    if (expr.op == Op::Mul) {
      multiplyBy(expr.operands[0]);
      multiplyBy(expr.operands[1]);
    } else if (expr.op == Op::Number) {
      coefficient = times(Expr::of(coefficient), expr).number;
    } else {
      std::string text = toString(expr);
      const auto place = std::ranges::upper_bound(factors, text);
      factors.insert(place, std::move(text));
    }
  }

  bool operator==(const Monomial &) const = default;
};

/// Cheap lower bounds of expressions over the dims.
class LowerBounds {
public:
  explicit LowerBounds(const std::vector<Dim> &dims) {
    for (const Dim &dim : dims)
      if (const std::optional<Int> least = of(dim.range.min))
        ofDims[dim.name] = *least;
  }

  bool atLeast(const Expr &expr, Int limit) const {
    const std::optional<Int> least = of(expr);
    return least && *least >= limit;
  }

private:
  Bindings ofDims;

  std::optional<Int> of(const Expr &expr) const {
    if (expr.op == Op::Number || (expr.op == Op::Name && ofDims.contains(expr.name)))
      return evaluate(expr, ofDims);
    if (expr.operands.size() != 2)
      return std::nullopt;
    const std::optional<Int> left = of(expr.operands[0]), right = of(expr.operands[1]);
    if (!left || !right)
      return std::nullopt;
    const bool byConstant = expr.operands[1].op == Op::Number;
    const bool isMonotonic =
        expr.op == Op::Add || expr.op == Op::Min || expr.op == Op::Max ||
        (expr.op == Op::Sub && byConstant) || (expr.op == Op::Mul && *left >= 0 && *right >= 0) ||
        ((expr.op == Op::Div || expr.op == Op::CeilDiv) && byConstant && *right > 0);
    if (!isMonotonic)
      return std::nullopt;
    return Expr::binary(expr.op, Expr::of(*left), Expr::of(*right)).number;
  }
};

} // namespace

bool isDense(const Buffer &view) {
  std::vector<size_t> axes;
  for (size_t axis = view.shape.size(); axis-- > 0;)
    if (view.shape[axis] != Expr::of(1))
      axes.push_back(axis);
  Monomial covered;
  while (!axes.empty()) {
    const auto next = std::ranges::find_if(axes, [&](size_t axis) {
      Monomial stride;
      stride.multiplyBy(view.strides[axis]);
      return stride == covered;
    });
    if (next == axes.end())
      return false;
    covered.multiplyBy(view.shape[*next]);
    axes.erase(next);
  }
  return true;
}

std::vector<Expr> contiguousStrides(const std::vector<Expr> &shape) {
  std::vector<Expr> strides(shape.size(), Expr::of(1));
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = times(shape[axis], strides[axis]);
  return strides;
}

Expr storageElements(const Buffer &view, const std::vector<Dim> &dims) {
  const Expr zero = Expr::of(0), one = Expr::of(1);
  if (std::ranges::find(view.shape, zero) != view.shape.end())
    return Expr::of(0);
  const LowerBounds bounds(dims);
  const auto unlessEmpty = [&](Expr elements) {
    for (const Expr &size : view.shape)
      if (!bounds.atLeast(size, 1) && elements != zero)
        elements = times(Expr::binary(Op::Greater, size, zero), std::move(elements));
    return elements;
  };

  Expr elements = one;
  if (!view.hasStrides || isDense(view)) {
    for (const Expr &size : view.shape)
      elements = times(std::move(elements), size);
    return plus(unlessEmpty(view.offset), std::move(elements));
  }
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    const Expr &stride = view.strides[axis];
    const Expr step = bounds.atLeast(stride, 0) ? stride : Expr::binary(Op::Max, stride, zero);
    const Expr steps = Expr::binary(Op::Sub, view.shape[axis], one);
    if (step != zero && steps != zero)
      elements = plus(std::move(elements), times(steps, step));
  }
  return unlessEmpty(plus(view.offset, std::move(elements)));
}

} // namespace kcheck::launch
