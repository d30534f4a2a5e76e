
// The operators that are both functions and methods, by their parameters after the tensor.
#define __KCHECK_EACH_REAL_FUNCTION(DO)                                                            \
  DO(sqrt)                                                                                         \
  DO(rsqrt)                                                                                        \
  DO(exp)                                                                                          \
  DO(expm1) DO(log) DO(log2) DO(log1p) DO(sin) DO(cos) DO(tanh) DO(sigmoid) DO(erf) DO(reciprocal)
#define __KCHECK_EACH_UNARY(DO) DO(abs) DO(neg) DO(relu) DO(floor) DO(ceil) DO(round) DO(sign)
#define __KCHECK_EACH_BINARY(DO) DO(mul) DO(div) DO(pow) DO(remainder)
#define __KCHECK_EACH_COMPARISON(DO) DO(eq, ==) DO(ne, !=) DO(lt, <) DO(le, <=) DO(gt, >) DO(ge, >=)

namespace at {

class Tensor;
using TensorList = ArrayRef<Tensor>;
using TensorPair = std::tuple<Tensor, Tensor>;

namespace indexing {

constexpr nullopt_t None = nullopt;
constexpr struct EllipsisIndexType {
} Ellipsis;

struct Slice {
  Slice(optional<int64_t> start = {}, optional<int64_t> end = {}, optional<int64_t> step = {})
      : start(start), end(end), step(step.value_or(1)) {}
  optional<int64_t> start, end;
  int64_t step;
};

/// Those that give a view.
struct TensorIndex {
  enum Kind { Place, Part, NewAxis, Rest };
  TensorIndex(int64_t place) : kind(Place), part(place) {}
  TensorIndex(Slice part) : kind(Part), part(part) {}
  TensorIndex(nullopt_t) : kind(NewAxis) {}
  TensorIndex(EllipsisIndexType) : kind(Rest) {}
  Kind kind;
  Slice part;
};

} // namespace indexing

/// A tensor or a number.
struct __Operand;

class Tensor {
public:
  /// Shared by copies of the handle. The interpreter counts the handles of each storage.
  struct Body {
    char *storage;
    __kcheck::Layout layout;
    ScalarType type;
    DeviceType device;
  };

  Tensor() = default;
  explicit Tensor(const Body &body) : body(new Body(body)) { __kcheck_count_handle(this->body, 1); }
  Tensor(const Tensor &other) noexcept : body(other.body) { __kcheck_count_handle(body, 1); }
  ~Tensor() { __kcheck_count_handle(body, -1); }
  Tensor &operator=(const Tensor &other) & noexcept {
    __kcheck_count_handle(other.body, 1);
    __kcheck_count_handle(body, -1);
    body = other.body;
    return *this;
  }
  // An assignment to a temporary, as in `x[0] = y`, writes its elements.
  Tensor &operator=(const Tensor &source) && { return copy_(source); }
  Tensor &operator=(Scalar value) && { return fill_(value); }
  Body &__body() const {
    __KCHECK_REQUIRE(body, "an undefined tensor is used");
    return *body;
  }
  const __kcheck::Layout &__layout() const { return __body().layout; }
  Tensor __viewed(const __kcheck::Layout &layout) const {
    return Tensor({body->storage, layout, body->type, body->device});
  }

  bool defined() const { return body; }
  int64_t dim() const { return body ? __layout().rank() : 1; }
  int64_t ndimension() const { return dim(); }
  int64_t numel() const { return body ? __layout().count() : 0; }
  IntArrayRef sizes() const {
    static constexpr int64_t none = 0;
    return body ? IntArrayRef(__layout().sizes) : IntArrayRef(&none, 1);
  }
  IntArrayRef strides() const { return __layout().strides; }
  int64_t size(int64_t axis) const { return sizes().at(__kcheck::wrapAxis(axis, dim())); }
  int64_t stride(int64_t axis) const { return strides().at(__kcheck::wrapAxis(axis, dim())); }
  int64_t storage_offset() const { return body ? __layout().offset : 0; }
  bool is_contiguous(MemoryFormat format = {}) const {
    return body ? __layout().isContiguous(format) : format == MemoryFormat{};
  }
  bool is_non_overlapping_and_dense() const { return isDense(__layout()); }
  bool is_same_size(const Tensor &other) const { return sizes() == other.sizes(); }
  bool is_same(const Tensor &other) const { return body == other.body; }

  ScalarType scalar_type() const {
    if (!body)
      __kcheck_unmodelled("the dtype of an undefined tensor");
    return body->type;
  }
  caffe2::TypeMeta dtype() const { return scalar_type(); }
  int64_t element_size() const { return elementSize(scalar_type()); }
  size_t itemsize() const { return element_size(); }
  size_t nbytes() const { return numel() * element_size(); }
  bool is_floating_point() const { return isFloatingType(scalar_type()); }
  Device device() const { return __body().device; }
  DeviceIndex get_device() const { return device().index(); }
  bool is_cuda() const { return body && device().is_cuda(); }
  bool is_cpu() const { return body && device().is_cpu(); }
  bool is_sparse() const { return false; }
  bool is_complex() const { return false; }
  Layout layout() const { return kStrided; }
  TensorOptions options() const { return TensorOptions(device()).dtype(scalar_type()); }
  DeprecatedTypeProperties type() const { return options(); }
  /// It is not known.
  bool requires_grad() const {
    bool answer;
    __kcheck_forget(&answer, sizeof answer);
    return answer;
  }

  void *__address() const {
    return __kcheck_view(__body().storage, toString(scalar_type()), storage_offset(), dim(),
                         sizes().data(), strides().data());
  }
  void *data_ptr() const { return numel() == 0 ? nullptr : __address(); }
  template <class T>
  T *data_ptr() const {
    __KCHECK_REQUIRE(scalar_type() == CppTypeToScalarType<std::remove_const_t<T>>::value,
                     "data_ptr is asked for another type than the tensor's");
    return static_cast<T *>(data_ptr());
  }
  void *mutable_data_ptr() const { return data_ptr(); }
  const void *const_data_ptr() const { return data_ptr(); }
  template <class T>
  T *mutable_data_ptr() const {
    return data_ptr<T>();
  }
  template <class T>
  const T *const_data_ptr() const {
    return data_ptr<T>();
  }
  template <class T>
  T *data() const {
    return data_ptr<T>();
  }

  template <class T, size_t N>
  TensorAccessor<T, N> accessor() const {
    __KCHECK_REQUIRE(dim() == N, "an accessor has another rank than the tensor");
    return {data_ptr<T>(), sizes().data(), strides().data()};
  }
  template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,
            class Index = int64_t>
  GenericPackedTensorAccessor<T, N, Traits, Index> packed_accessor() const {
    return {accessor<T, N>().data(), sizes().data(), strides().data()};
  }
  template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
  PackedTensorAccessor32<T, N, Traits> packed_accessor32() const {
    __KCHECK_REQUIRE(numel() <= INT32_MAX, "a tensor is too large for packed_accessor32");
    return packed_accessor<T, N, Traits, int32_t>();
  }
  template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
  PackedTensorAccessor64<T, N, Traits> packed_accessor64() const {
    return packed_accessor<T, N, Traits>();
  }

  // views.h
  Tensor view(IntArrayRef shape) const;
  Tensor view(ScalarType type) const;
  Tensor view_as(const Tensor &other) const { return view(other.sizes()); }
  Tensor reshape(IntArrayRef shape) const;
  Tensor reshape_as(const Tensor &other) const { return reshape(other.sizes()); }
  Tensor flatten(int64_t first = 0, int64_t last = -1) const;
  Tensor permute(IntArrayRef axes) const;
  Tensor transpose(int64_t a, int64_t b) const;
  Tensor t() const;
  Tensor squeeze() const;
  Tensor squeeze(int64_t axis) const;
  Tensor unsqueeze(int64_t axis) const;
  Tensor expand(IntArrayRef shape) const { return __viewed(__layout().expanded(shape)); }
  Tensor expand_as(const Tensor &other) const { return expand(other.sizes()); }
  Tensor slice(int64_t axis = 0, optional<int64_t> start = {}, optional<int64_t> end = {},
               int64_t step = 1) const;
  Tensor narrow(int64_t axis, int64_t start, int64_t length) const;
  Tensor select(int64_t axis, int64_t index) const;
  Tensor operator[](int64_t index) const { return select(0, index); }
  Tensor index(std::initializer_list<indexing::TensorIndex> indices) const;
  Tensor as_strided(IntArrayRef shape, IntArrayRef steps, optional<int64_t> offset = {}) const;
  Tensor detach() const { return __viewed(__layout()); }
  std::vector<Tensor> split(int64_t length, int64_t axis = 0) const;
  std::vector<Tensor> chunk(int64_t count, int64_t axis = 0) const;
  std::vector<Tensor> unbind(int64_t axis = 0) const;

  // factories.h
  Tensor clone(MemoryFormat format = MemoryFormat::Preserve) const;
  Tensor contiguous(MemoryFormat format = {}) const {
    return is_contiguous(format) ? *this : clone(format);
  }
  Tensor to(TensorOptions changes, bool nonBlocking = false, bool copies = false) const;
  Tensor to(Device device, ScalarType type) const { return to(TensorOptions(device).dtype(type)); }
  Tensor to(const Tensor &other) const { return to(other.options()); }
  Tensor type_as(const Tensor &other) const { return to(other); }
  Tensor toType(ScalarType type) const { return to(type); }
  Tensor cuda() const { return to(kCUDA); }
  Tensor cpu() const { return to(kCPU); }
  Tensor new_empty(IntArrayRef shape, TensorOptions changes = {}) const;
  Tensor new_full(IntArrayRef shape, Scalar value, TensorOptions changes = {}) const {
    return new_empty(shape, changes).fill_(value);
  }
  Tensor new_zeros(IntArrayRef shape, TensorOptions changes = {}) const {
    return new_full(shape, 0, changes);
  }
  Tensor new_ones(IntArrayRef shape, TensorOptions changes = {}) const {
    return new_full(shape, 1, changes);
  }
  Tensor &fill_(Scalar value) const;
  Tensor &zero_() const { return fill_(0); }
  Tensor &copy_(const Tensor &source, bool nonBlocking = false) const;
  Scalar item() const;
  template <class T>
  T item() const {
    return item().to<T>();
  }
  /// After this its elements may hold anything.
  Tensor &__changed() const;

  // operators.h
#define __KCHECK_METHOD(NAME)                                                                      \
  Tensor NAME() const;                                                                             \
  Tensor &NAME##_() const { return __changed(); }
  __KCHECK_EACH_REAL_FUNCTION(__KCHECK_METHOD)
  __KCHECK_EACH_UNARY(__KCHECK_METHOD)
#undef __KCHECK_METHOD
#define __KCHECK_METHOD(NAME)                                                                      \
  Tensor NAME(const __Operand &other) const;                                                       \
  Tensor &NAME##_(const __Operand &other) const { return __updated(other); }
  __KCHECK_EACH_BINARY(__KCHECK_METHOD)
#undef __KCHECK_METHOD
#define __KCHECK_METHOD(NAME, OPERATOR) Tensor NAME(const __Operand &other) const;
  __KCHECK_EACH_COMPARISON(__KCHECK_METHOD)
#undef __KCHECK_METHOD
  Tensor &__updated(const __Operand &other) const;
  Tensor add(const __Operand &other, Scalar = 1) const { return mul(other); }
  Tensor sub(const __Operand &other, Scalar = 1) const { return mul(other); }
  Tensor &add_(const __Operand &other, Scalar = 1) const { return __updated(other); }
  Tensor &sub_(const __Operand &other, Scalar = 1) const { return __updated(other); }
  Tensor &operator+=(const __Operand &other) { return __updated(other); }
  Tensor &operator-=(const __Operand &other) { return __updated(other); }
  Tensor &operator*=(const __Operand &other) { return __updated(other); }
  Tensor &operator/=(const __Operand &other) { return __updated(other); }
  Tensor operator-() const { return neg(); }
  Tensor square() const;
  Tensor clamp(optional<Scalar> least, optional<Scalar> greatest = {}) const;
  Tensor clamp_min(Scalar least) const { return clamp(least); }
  Tensor clamp_max(Scalar greatest) const { return clamp({}, greatest); }
  Tensor &clamp_(optional<Scalar>, optional<Scalar> = {}) const { return __changed(); }

  Tensor sum(IntArrayRef axes = {}, bool keeps = false) const;
  Tensor mean(IntArrayRef axes = {}, bool keeps = false) const;
  Tensor amax(IntArrayRef axes = {}, bool keeps = false) const;
  Tensor amin(IntArrayRef axes = {}, bool keeps = false) const { return amax(axes, keeps); }
  Tensor logsumexp(IntArrayRef axes, bool keeps = false) const { return mean(axes, keeps); }
  Tensor var(bool = true) const { return mean(); }
  Tensor std(bool = true) const { return mean(); }
  Tensor var(IntArrayRef axes, bool = true, bool keeps = false) const { return mean(axes, keeps); }
  Tensor std(IntArrayRef axes, bool = true, bool keeps = false) const { return mean(axes, keeps); }
  Tensor var(int axis) const { return mean(axis); }
  Tensor std(int axis) const { return mean(axis); }
  Tensor norm(Scalar = 2, IntArrayRef axes = {}, bool keeps = false) const {
    return mean(axes, keeps);
  }
  Tensor prod() const { return sum(); }
  Tensor prod(int64_t axis, bool keeps = false) const { return sum(axis, keeps); }
  Tensor max() const { return amax(); }
  Tensor min() const { return amax(); }
  TensorPair max(int64_t axis, bool keeps = false) const;
  TensorPair min(int64_t axis, bool keeps = false) const;
  Tensor argmax(optional<int64_t> axis = {}, bool keeps = false) const;
  Tensor argmin(optional<int64_t> axis = {}, bool keeps = false) const {
    return argmax(axis, keeps);
  }
  Tensor any() const;
  Tensor all() const { return any(); }
  Tensor cumsum(int64_t axis) const;
  Tensor cumprod(int64_t axis) const { return cumsum(axis); }
  Tensor softmax(int64_t axis) const;
  Tensor log_softmax(int64_t axis) const { return softmax(axis); }
  Tensor matmul(const Tensor &other) const;
  Tensor mm(const Tensor &other) const;
  Tensor bmm(const Tensor &other) const;
  Tensor flip(IntArrayRef axes) const;
  Tensor repeat(IntArrayRef counts) const;
  Tensor index_select(int64_t axis, const Tensor &indices) const;

  // layers.h
  Tensor tril(int64_t diagonal = 0) const;
  Tensor triu(int64_t diagonal = 0) const { return tril(diagonal); }
  Tensor masked_fill(const Tensor &mask, Scalar value) const;
  Tensor &masked_fill_(const Tensor &, Scalar) const { return __changed(); }
  Tensor gather(int64_t axis, const Tensor &indices) const;
  TensorPair topk(int64_t count, int64_t axis = -1, bool = true, bool = true) const;
  TensorPair sort(int64_t axis = -1, bool = false) const;
  Tensor argsort(int64_t axis = -1, bool = false) const;

private:
  Body *body = nullptr;
};

inline std::ostream &operator<<(std::ostream &out, const Tensor &) { return out; }

// `torch::NAME(tensor, ...)` for `tensor.NAME(...)`. Lists in braces need the second form.
#define __KCHECK_FUNCTION(NAME)                                                                    \
  template <class... Rest>                                                                         \
  auto NAME(const Tensor &tensor, const Rest &...rest) -> decltype(tensor.NAME(rest...)) {         \
    return tensor.NAME(rest...);                                                                   \
  }
#define __KCHECK_FUNCTION_OF_AXES(NAME)                                                            \
  __KCHECK_FUNCTION(NAME)                                                                          \
  template <class... Rest>                                                                         \
  Tensor NAME(const Tensor &tensor, std::initializer_list<int64_t> axes, const Rest &...rest) {    \
    return tensor.NAME(IntArrayRef(axes), rest...);                                                \
  }

} // namespace at
