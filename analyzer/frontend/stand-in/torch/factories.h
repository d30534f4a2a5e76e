
namespace at {

inline Tensor __allocate(const __kcheck::Layout &layout, TensorOptions options) {
  const ScalarType type = options.dtype().toScalarType();
  int64_t bytes = 0;
  __KCHECK_REQUIRE(!__builtin_mul_overflow(layout.extent(), int64_t(elementSize(type)), &bytes),
                   "a tensor's size overflows");
  const int space = options.device().is_cuda() ? 1 : options.pinned_memory() ? 2 : 0;
  return Tensor({static_cast<char *>(__kcheck_allocate(bytes, space)), layout, type,
                 options.device().type()});
}

inline Tensor empty(IntArrayRef shape, TensorOptions options = {},
                    optional<MemoryFormat> format = {}) {
  return __allocate(__kcheck::Layout::dense(shape, format.value_or(options.__format())), options);
}

inline Tensor empty_strided(IntArrayRef shape, IntArrayRef steps, TensorOptions options = {}) {
  __KCHECK_REQUIRE(shape.size() == steps.size(), "there must be one stride for each size");
  return __allocate({shape, steps}, options);
}

inline Tensor empty_like(const Tensor &other, TensorOptions changes = {},
                         optional<MemoryFormat> format = {}) {
  return __allocate(layoutLike(other.__layout(), format.value_or(changes.__format())),
                    other.options().merge_in(changes));
}

inline Tensor Tensor::new_empty(IntArrayRef shape, TensorOptions changes) const {
  return empty(shape, options().merge_in(changes));
}

inline Tensor &Tensor::__changed() const {
  if (is_non_overlapping_and_dense())
    __kcheck_forget(__address(), nbytes());
  else
    __kcheck_forget(body->storage, __kcheck_storage_bytes(body->storage));
  return const_cast<Tensor &>(*this);
}

inline Tensor &Tensor::fill_(Scalar value) const {
  if (!is_non_overlapping_and_dense() || (element_size() == 2 && is_floating_point()))
    return __changed();
  const int64_t integer = scalar_type() == kBool ? value.toBool() : value.toLong();
  const float single = value.toFloat();
  const double real = value.toDouble();
  __kcheck_fill(__address(), nbytes(),
                scalar_type() == kFloat    ? static_cast<const void *>(&single)
                : scalar_type() == kDouble ? static_cast<const void *>(&real)
                                           : &integer,
                element_size());
  return const_cast<Tensor &>(*this);
}

inline Tensor &Tensor::copy_(const Tensor &source, bool) const {
  const __kcheck::Layout from = source.__layout().expanded(sizes());
  if (scalar_type() == source.scalar_type() && is_contiguous() && from.isContiguous())
    __kcheck_copy(__address(), source.__address(), nbytes());
  else if (is_non_overlapping_and_dense() && nbytes() == __kcheck_storage_bytes(body->storage))
    __kcheck_fill_from(body->storage, toString(scalar_type()), source.__address());
  else
    __changed();
  return const_cast<Tensor &>(*this);
}

inline Tensor Tensor::clone(MemoryFormat format) const {
  return empty_like(*this, format).copy_(*this);
}
__KCHECK_FUNCTION(clone)

inline Tensor Tensor::to(TensorOptions changes, bool, bool copies) const {
  const TensorOptions wanted = options().merge_in(changes);
  if (changes.__format() != MemoryFormat::Preserve && !is_contiguous(changes.__format()))
    return empty_like(*this, changes).copy_(*this);
  return !copies && wanted.dtype() == dtype() && wanted.device() == device()
             ? *this
             : empty_like(*this, changes).copy_(*this);
}

inline Scalar Tensor::item() const {
  __KCHECK_REQUIRE(numel() == 1, "item() takes a tensor with one element");
#define __KCHECK_DTYPE(T, NAME, ...)                                                               \
  if (scalar_type() == k##NAME) {                                                                  \
    T element;                                                                                     \
    __kcheck_copy(&element, __address(), sizeof element);                                          \
    return element;                                                                                \
  }
  __KCHECK_EACH_DTYPE(__KCHECK_DTYPE)
#undef __KCHECK_DTYPE
  __kcheck_unmodelled("a tensor of this dtype");
}

#define __KCHECK_FACTORY(NAME, FILL)                                                               \
  inline Tensor NAME(IntArrayRef shape, TensorOptions options = {}) {                              \
    return empty(shape, options).FILL;                                                             \
  }                                                                                                \
  inline Tensor NAME##_like(const Tensor &other, TensorOptions changes = {},                       \
                            optional<MemoryFormat> format = {}) {                                  \
    return empty_like(other, changes, format).FILL;                                                \
  }
__KCHECK_FACTORY(zeros, fill_(0))
__KCHECK_FACTORY(ones, fill_(1))
__KCHECK_FACTORY(rand, __changed())
__KCHECK_FACTORY(randn, __changed())
#undef __KCHECK_FACTORY

inline TensorOptions __optionsFor(Scalar value, TensorOptions options) {
  return TensorOptions(value.isFloatingPoint() ? kFloat : value.type()).merge_in(options);
}

inline Tensor full(IntArrayRef shape, Scalar value, TensorOptions options = {}) {
  return empty(shape, __optionsFor(value, options)).fill_(value);
}
inline Tensor full_like(const Tensor &other, Scalar value, TensorOptions changes = {}) {
  return empty_like(other, changes).fill_(value);
}
inline Tensor scalar_tensor(Scalar value, TensorOptions options = {}) {
  return empty({}, options).fill_(value);
}
inline Tensor eye(int64_t size, TensorOptions options = {}) { return rand({size, size}, options); }

/// A new tensor whose elements are known to lie in a range.
inline Tensor __within(const Tensor &tensor, int64_t least, int64_t greatest) {
  if (tensor.scalar_type() != kLong &&
      (tensor.scalar_type() != kInt || greatest > INT32_MAX || least < INT32_MIN))
    return tensor.__changed();
  __kcheck_fill_range(tensor.__body().storage, tensor.element_size(), least, greatest);
  return tensor;
}

inline Tensor arange(Scalar start, Scalar end, Scalar step, TensorOptions options = {}) {
  if (start.isFloatingPoint() || end.isFloatingPoint() || step.isFloatingPoint())
    __kcheck_unmodelled("arange of floating-point numbers");
  const int64_t first = start.toLong(), last = end.toLong(), stride = step.toLong();
  __KCHECK_REQUIRE(stride > 0 ? first <= last : stride < 0 && first >= last,
                   "arange's step does not lead to its end");
  const int64_t count =
      stride > 0 ? ceil_div(last - first, stride) : ceil_div(first - last, -stride);
  const int64_t other = first + (count - 1) * stride;
  return __within(empty(count, __optionsFor(start, options)), stride > 0 ? first : other,
                  stride > 0 ? other : first);
}
inline Tensor arange(Scalar start, Scalar end, TensorOptions options = {}) {
  return arange(start, end, 1, options);
}
inline Tensor arange(Scalar end, TensorOptions options = {}) { return arange(0, end, options); }

inline Tensor randint(int64_t least, int64_t end, IntArrayRef shape,
                      TensorOptions options = kLong) {
  __KCHECK_REQUIRE(least < end, "randint's range is empty");
  return __within(empty(shape, options), least, end - 1);
}
inline Tensor randint(int64_t end, IntArrayRef shape, TensorOptions options = kLong) {
  return randint(0, end, shape, options);
}

inline Tensor from_blob(void *data, IntArrayRef shape, TensorOptions options = {}) {
  return Tensor({static_cast<char *>(data), __kcheck::Layout::dense(shape),
                 options.dtype().toScalarType(), options.device().type()});
}

template <class T>
Tensor __tensorOf(ArrayRef<T> items, TensorOptions options) {
  const Tensor result = empty(int64_t(items.size()), __optionsFor(T(), options));
  for (size_t i = 0; i < items.size(); ++i)
    result[i].fill_(items[i]);
  return result;
}
template <class T>
Tensor tensor(std::initializer_list<T> items, TensorOptions options = {}) {
  return __tensorOf<T>(items, options);
}
template <class T>
Tensor tensor(const std::vector<T> &items, TensorOptions options = {}) {
  return __tensorOf<T>(items, options);
}
template <class T>
Tensor tensor(ArrayRef<T> items, TensorOptions options = {}) {
  return __tensorOf<T>(items, options);
}
inline Tensor tensor(Scalar value, TensorOptions options = {}) { return full({}, value, options); }

} // namespace at
