
// The sizes, strides and dtypes of results.
namespace at {

struct __Operand {
  __Operand(const Tensor &tensor) : tensor(tensor), type(tensor.scalar_type()) {}
  __Operand(Scalar number) : type(number.isFloatingPoint() ? kFloat : number.type()) {}
  template <class T, std::enable_if_t<std::is_arithmetic<T>::value, int> = 0>
  __Operand(T number) : __Operand(Scalar(number)) {}

  /// A number gives way to a tensor without axes, and that to any other, within their kind.
  int weight() const { return !tensor.defined() ? 0 : tensor.dim() == 0 ? 1 : 2; }
  int kind() const { return type == kBool ? 0 : isFloatingType(type) ? 2 : 1; }

  Tensor tensor;
  ScalarType type;
};

inline ScalarType __resultType(const __Operand &a, const __Operand &b) {
  if (a.weight() == b.weight() || a.kind() != b.kind())
    return promoteTypes(a.type, b.type);
  return a.weight() > b.weight() ? a.type : b.type;
}
inline ScalarType __asReal(ScalarType type) { return isFloatingType(type) ? type : kFloat; }
inline ScalarType __asTotal(ScalarType type) { return isFloatingType(type) ? type : kLong; }

inline Tensor __result(const Tensor &source, IntArrayRef shape, ScalarType type) {
  return source.new_empty(shape, type).__changed();
}

inline Tensor __elementwise(TensorList operands, ScalarType type) {
  __kcheck::Axes shape;
  Tensor placed;
  bool isPlain = true;
  for (const Tensor &operand : operands) {
    if (!operand.defined())
      continue;
    shape = __kcheck::broadcast(shape, operand.sizes());
    isPlain = isPlain && operand.is_contiguous();
    const auto mayMove = [](const Tensor &tensor) { return tensor.is_cpu() && tensor.dim() == 0; };
    if (!placed.defined() || mayMove(placed))
      placed = operand;
    __KCHECK_REQUIRE(mayMove(operand) || operand.device() == placed.device(),
                     "two tensors are on different devices");
  }
  if (isPlain)
    return __result(placed, shape, type);
  __kcheck::Layout layouts[3];
  size_t count = 0;
  for (const Tensor &operand : operands)
    if (operand.defined())
      layouts[count++] = operand.__layout().expanded(shape);
  return __allocate(__kcheck::Layout::dense(
                        shape, commonOrder(ArrayRef<__kcheck::Layout>(layouts, count))),
                    placed.options().dtype(type))
      .__changed();
}

#define __KCHECK_METHOD(NAME)                                                                      \
  inline Tensor Tensor::NAME() const { return __elementwise(*this, __asReal(scalar_type())); }     \
  __KCHECK_FUNCTION(NAME)
__KCHECK_EACH_REAL_FUNCTION(__KCHECK_METHOD)
#undef __KCHECK_METHOD
#define __KCHECK_METHOD(NAME)                                                                      \
  inline Tensor Tensor::NAME() const { return __elementwise(*this, scalar_type()); }               \
  __KCHECK_FUNCTION(NAME) __KCHECK_FUNCTION(NAME##_)
__KCHECK_EACH_UNARY(__KCHECK_METHOD)
#undef __KCHECK_METHOD

inline Tensor Tensor::mul(const __Operand &other) const {
  return __elementwise({*this, other.tensor}, __resultType(*this, other));
}
inline Tensor Tensor::div(const __Operand &other) const {
  return __elementwise({*this, other.tensor}, __asReal(__resultType(*this, other)));
}
inline Tensor Tensor::pow(const __Operand &other) const { return mul(other); }
inline Tensor Tensor::remainder(const __Operand &other) const { return mul(other); }
inline Tensor Tensor::square() const { return mul(2); }
inline Tensor Tensor::clamp(optional<Scalar> least, optional<Scalar> greatest) const {
  return mul(least.value_or(false)).mul(greatest.value_or(false));
}
inline Tensor &Tensor::__updated(const __Operand &other) const {
  __KCHECK_REQUIRE(mul(other).sizes() == sizes() && other.kind() <= __Operand(*this).kind(),
                   "the result of an operator does not fit the tensor that it changes");
  return __changed();
}

#define __KCHECK_OPERATOR(NAME, OPERATOR)                                                          \
  inline Tensor operator OPERATOR(const Tensor &a, const Tensor &b) { return a.NAME(b); }          \
  inline Tensor operator OPERATOR(const Tensor &a, const Scalar &b) { return a.NAME(b); }          \
  inline Tensor operator OPERATOR(const Scalar &a, const Tensor &b) { return b.NAME(a); }          \
  __KCHECK_FUNCTION(NAME)
#define __KCHECK_METHOD(NAME, OPERATOR)                                                            \
  inline Tensor Tensor::NAME(const __Operand &other) const {                                       \
    return __elementwise({*this, other.tensor}, kBool);                                            \
  }                                                                                                \
  __KCHECK_OPERATOR(NAME, OPERATOR)
__KCHECK_EACH_COMPARISON(__KCHECK_METHOD)
__KCHECK_OPERATOR(add, +)
__KCHECK_OPERATOR(sub, -)
__KCHECK_OPERATOR(mul, *)
__KCHECK_OPERATOR(div, /)
__KCHECK_OPERATOR(remainder, %)
#undef __KCHECK_METHOD
#undef __KCHECK_OPERATOR

inline Tensor maximum(const Tensor &a, const Tensor &b) { return a.mul(b); }
inline Tensor minimum(const Tensor &a, const Tensor &b) { return a.mul(b); }
inline Tensor max(const Tensor &a, const Tensor &b) { return a.mul(b); }
inline Tensor min(const Tensor &a, const Tensor &b) { return a.mul(b); }
inline Tensor where(const Tensor &condition, const __Operand &a, const __Operand &b) {
  return __elementwise({condition, a.tensor, b.tensor}, __resultType(a, b));
}

/// No axes stand for all.
inline Tensor __reduced(const Tensor &source, IntArrayRef axes, bool keeps, ScalarType type,
                        bool needsElements = false) {
  unsigned chosen = axes.empty() ? ~0U : 0;
  for (const int64_t axis : axes) {
    const unsigned bit = 1U << __kcheck::wrapAxis(axis, source.dim());
    __KCHECK_REQUIRE((chosen & bit) == 0, "a reduction repeats a dimension");
    chosen |= bit;
  }
  __kcheck::Axes shape;
  for (int64_t axis = 0; axis < source.dim(); ++axis) {
    const bool isReduced = chosen >> axis & 1;
    __KCHECK_REQUIRE(!isReduced || !needsElements || source.size(axis) > 0,
                     "a reduction has no element");
    if (!isReduced || keeps)
      shape.push(isReduced ? 1 : source.size(axis));
  }
  return __result(source, shape, type);
}

inline Tensor Tensor::sum(IntArrayRef axes, bool keeps) const {
  return __reduced(*this, axes, keeps, __asTotal(scalar_type()));
}
inline Tensor Tensor::mean(IntArrayRef axes, bool keeps) const {
  __KCHECK_REQUIRE(is_floating_point(), "the operator takes a floating-point tensor");
  return sum(axes, keeps);
}
inline Tensor Tensor::amax(IntArrayRef axes, bool keeps) const {
  return __reduced(*this, axes, keeps, scalar_type(), true);
}
inline Tensor Tensor::argmax(optional<int64_t> axis, bool keeps) const {
  const Tensor places =
      __reduced(*this, axis ? IntArrayRef(*axis) : IntArrayRef(), keeps, kLong, true);
  return __within(places, 0, (axis && dim() > 0 ? size(*axis) : numel()) - 1);
}
inline TensorPair Tensor::max(int64_t axis, bool keeps) const {
  return {amax(axis, keeps), argmax(axis, keeps)};
}
inline TensorPair Tensor::min(int64_t axis, bool keeps) const { return max(axis, keeps); }
inline Tensor Tensor::any() const {
  return __result(*this, {}, scalar_type() == kByte ? kByte : kBool);
}
inline Tensor Tensor::cumsum(int64_t axis) const {
  __kcheck::wrapAxis(axis, dim());
  return __result(*this, sizes(), __asTotal(scalar_type()));
}
inline Tensor Tensor::softmax(int64_t axis) const {
  __KCHECK_REQUIRE(is_floating_point() || numel() == 0, "softmax takes a floating-point tensor");
  return cumsum(axis).to(scalar_type());
}

inline Tensor Tensor::matmul(const Tensor &other) const {
  __KCHECK_REQUIRE(dim() > 0 && other.dim() > 0 && size(-1) == other.size(other.dim() > 1 ? -2 : 0),
                   "the shapes of a matrix product do not match");
  __KCHECK_REQUIRE(dtype() == other.dtype() && device() == other.device(),
                   "the factors of a matrix product differ in dtype or device");
  const auto batch = [](const Tensor &x) {
    return x.sizes().slice(0, x.dim() > 2 ? x.dim() - 2 : 0);
  };
  __kcheck::Axes shape = __kcheck::broadcast(batch(*this), batch(other));
  if (dim() > 1)
    shape.push(size(-2));
  if (other.dim() > 1)
    shape.push(other.size(-1));
  return __result(*this, shape, scalar_type());
}
inline Tensor Tensor::mm(const Tensor &other) const {
  __KCHECK_REQUIRE(dim() == 2 && other.dim() == 2, "mm takes matrices");
  return matmul(other);
}
inline Tensor Tensor::bmm(const Tensor &other) const {
  __KCHECK_REQUIRE(dim() == 3 && other.dim() == 3 && size(0) == other.size(0),
                   "bmm takes equal batches of matrices");
  return matmul(other);
}
inline Tensor addmm(const Tensor &bias, const Tensor &a, const Tensor &b, Scalar = 1, Scalar = 1) {
  return a.mm(b).add_(bias);
}
inline Tensor linear(const Tensor &x, const Tensor &weight, const optional<Tensor> &bias = {}) {
  const Tensor product = x.matmul(weight.t());
  return bias && bias->defined() ? product.add_(*bias) : product;
}

/// The libraries choose the strides of a result by those of the operands.
inline void __requireContiguous(const Tensor &tensor) {
  if (!tensor.is_contiguous())
    __kcheck_unmodelled("this operator on a tensor that is not contiguous");
}

inline Tensor cat(TensorList parts, int64_t axis = 0) {
  __KCHECK_REQUIRE(!parts.empty() && parts[0].dim() > 0, "cat takes tensors with dimensions");
  axis = __kcheck::wrapAxis(axis, parts[0].dim());
  __kcheck::Axes shape = parts[0].sizes();
  ScalarType type = parts[0].scalar_type();
  int64_t total = 0;
  for (const Tensor &part : parts) {
    if (part.dim() == 4 || part.dim() == 5)
      __requireContiguous(part);
    if (part.dim() != shape.rank && (part.numel() == 0 || parts[0].numel() == 0))
      __kcheck_unmodelled("cat of an empty tensor of another rank");
    total += shape[axis] = part.size(axis);
    __KCHECK_REQUIRE(part.sizes() == shape, "the sizes of two tensors do not match");
    type = promoteTypes(type, part.scalar_type());
  }
  shape[axis] = total;
  return __result(parts[0], shape, type);
}

inline Tensor stack(TensorList parts, int64_t axis = 0) {
  std::vector<Tensor> slices;
  for (const Tensor &part : parts)
    slices.push_back(part.unsqueeze(axis));
  return cat(slices, axis);
}

inline Tensor Tensor::flip(IntArrayRef axes) const {
  __reduced(*this, axes, false, scalar_type());
  __requireContiguous(*this);
  const Tensor result = new_empty(sizes());
  __kcheck_fill_from(result.body->storage, toString(scalar_type()), __address());
  return result;
}

inline Tensor Tensor::repeat(IntArrayRef counts) const {
  __KCHECK_REQUIRE(int64_t(counts.size()) >= dim(), "repeat takes a count for each dimension");
  __kcheck::Axes shape = counts;
  for (int64_t axis = 1; axis <= dim(); ++axis)
    shape[shape.rank - axis] *= size(-axis);
  return __result(*this, shape, scalar_type());
}

inline Tensor Tensor::index_select(int64_t axis, const Tensor &indices) const {
  __KCHECK_REQUIRE(indices.dim() <= 1, "index_select takes a vector of indices");
  __kcheck::Axes shape = sizes();
  shape[__kcheck::wrapAxis(axis, dim())] = indices.numel();
  return __result(*this, shape, scalar_type());
}

__KCHECK_FUNCTION_OF_AXES(sum)
__KCHECK_FUNCTION_OF_AXES(mean)
__KCHECK_FUNCTION_OF_AXES(amax)
__KCHECK_FUNCTION_OF_AXES(amin)
__KCHECK_FUNCTION_OF_AXES(logsumexp)
__KCHECK_FUNCTION_OF_AXES(var)
__KCHECK_FUNCTION_OF_AXES(flip)
__KCHECK_FUNCTION(norm)
__KCHECK_FUNCTION(prod)
__KCHECK_FUNCTION(max)
__KCHECK_FUNCTION(min)
__KCHECK_FUNCTION(argmax)
__KCHECK_FUNCTION(argmin)
__KCHECK_FUNCTION(any)
__KCHECK_FUNCTION(all)
__KCHECK_FUNCTION(cumsum)
__KCHECK_FUNCTION(cumprod)
__KCHECK_FUNCTION(softmax)
__KCHECK_FUNCTION(log_softmax)
__KCHECK_FUNCTION(matmul)
__KCHECK_FUNCTION(mm)
__KCHECK_FUNCTION(bmm)
__KCHECK_FUNCTION(pow)
__KCHECK_FUNCTION(square)
__KCHECK_FUNCTION(clamp)
__KCHECK_FUNCTION(clamp_min)
__KCHECK_FUNCTION(clamp_max)
__KCHECK_FUNCTION(index_select)
__KCHECK_FUNCTION_OF_AXES(std)

} // namespace at
