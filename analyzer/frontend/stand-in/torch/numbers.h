
namespace c10 {

#define __KCHECK_MIXED(T, OP, OTHER, RESULT)                                                       \
  inline C10_HOST_DEVICE RESULT operator OP(T a, OTHER b) { return RESULT(a) OP RESULT(b); }       \
  inline C10_HOST_DEVICE RESULT operator OP(OTHER a, T b) { return RESULT(a) OP RESULT(b); }
#define __KCHECK_ARITHMETIC(T, OP)                                                                 \
  inline C10_HOST_DEVICE T operator OP(const T &a, const T &b) { return float(a) OP float(b); }    \
  inline C10_HOST_DEVICE T &operator OP## = (T & a, const T &b) { return a = a OP b; }             \
  inline C10_HOST_DEVICE float &operator OP## = (float &a, const T &b) {                           \
    return a OP## = float(b);                                                                      \
  }                                                                                                \
  __KCHECK_MIXED(T, OP, float, float)                                                              \
  __KCHECK_MIXED(T, OP, double, double)                                                            \
  __KCHECK_MIXED(T, OP, int, T)                                                                    \
  __KCHECK_MIXED(T, OP, int64_t, T)
#define __KCHECK_SMALL_FLOAT(T, NATIVE, NAME)                                                      \
  struct alignas(2) T {                                                                            \
    unsigned short x;                                                                              \
    struct from_bits_t {};                                                                         \
    static constexpr C10_HOST_DEVICE from_bits_t from_bits() { return {}; }                        \
    T() = default;                                                                                 \
    constexpr C10_HOST_DEVICE T(unsigned short bits, from_bits_t) : x(bits) {}                     \
    C10_HOST_DEVICE T(const NATIVE &value) : x(__##NAME##_as_ushort(value)) {}                     \
    C10_HOST_DEVICE T(float value) : T(__float2##NAME(value)) {}                                   \
    C10_HOST_DEVICE operator NATIVE() const { return __ushort_as_##NAME(x); }                      \
    C10_HOST_DEVICE operator float() const { return __##NAME##2float(__ushort_as_##NAME(x)); }     \
  };                                                                                               \
  inline C10_HOST_DEVICE T operator-(const T &a) { return -float(a); }                             \
  inline __device__ T __ldg(const T *at) { return ::__ldg(reinterpret_cast<const NATIVE *>(at)); } \
  __KCHECK_ARITHMETIC(T, +)                                                                        \
  __KCHECK_ARITHMETIC(T, -)                                                                        \
  __KCHECK_ARITHMETIC(T, *)                                                                        \
  __KCHECK_ARITHMETIC(T, /)

__KCHECK_SMALL_FLOAT(Half, __half, half)
__KCHECK_SMALL_FLOAT(BFloat16, __nv_bfloat16, bfloat16)

// The C++ type, the enumerator, its two other names, and kcheck's name.
#define __KCHECK_EACH_DTYPE(DO)                                                                    \
  DO(uint8_t, Byte, kUInt8, kU8, "u8")                                                             \
  DO(int8_t, Char, kInt8, kI8, "i8")                                                               \
  DO(int16_t, Short, kInt16, kI16, "i16")                                                          \
  DO(int, Int, kInt32, kI32, "i32")                                                                \
  DO(int64_t, Long, kInt64, kI64, "i64")                                                           \
  DO(c10::Half, Half, kFloat16, kF16, "f16")                                                       \
  DO(float, Float, kFloat32, kF32, "f32")                                                          \
  DO(double, Double, kFloat64, kF64, "f64")                                                        \
  DO(bool, Bool, __kBool1, __kB1, "bool")                                                          \
  DO(c10::BFloat16, BFloat16, __kBFloat16, __kBF16, "bf16")

enum class ScalarType : int8_t {
  Byte,
  Char,
  Short,
  Int,
  Long,
  Half,
  Float,
  Double,
  ComplexHalf,
  ComplexFloat,
  ComplexDouble,
  Bool,
  BFloat16 = 15,
  Undefined = 46,
};

template <class T>
struct CppTypeToScalarType;
namespace impl {
template <ScalarType>
struct ScalarTypeToCPPType;
template <ScalarType type>
using ScalarTypeToCPPTypeT = typename ScalarTypeToCPPType<type>::type;
} // namespace impl

#define __KCHECK_DTYPE(T, NAME, LONG, SHORT, TEXT)                                                 \
  constexpr ScalarType k##NAME = ScalarType::NAME, LONG = k##NAME, SHORT = k##NAME;                \
  template <>                                                                                      \
  struct CppTypeToScalarType<T> : std::integral_constant<ScalarType, k##NAME> {};                  \
  template <>                                                                                      \
  struct impl::ScalarTypeToCPPType<k##NAME> {                                                      \
    using type = T;                                                                                \
  };
__KCHECK_EACH_DTYPE(__KCHECK_DTYPE)
#undef __KCHECK_DTYPE

inline size_t elementSize(ScalarType type) {
#define __KCHECK_DTYPE(T, NAME, ...) type == k##NAME ? sizeof(T):
  return __KCHECK_EACH_DTYPE(__KCHECK_DTYPE)(__kcheck_unmodelled("a tensor of this dtype"), 0);
#undef __KCHECK_DTYPE
}

inline const char *toString(ScalarType type) {
#define __KCHECK_DTYPE(T, NAME, LONG, SHORT, TEXT) type == k##NAME ? TEXT:
  return __KCHECK_EACH_DTYPE(__KCHECK_DTYPE) "?";
#undef __KCHECK_DTYPE
}

inline ScalarType __dtypeNamed(const char *name) {
#define __KCHECK_DTYPE(T, NAME, LONG, SHORT, TEXT) strcmp(name, TEXT) == 0 ? k##NAME:
  return __KCHECK_EACH_DTYPE(__KCHECK_DTYPE)(__kcheck_unmodelled("a tensor of this dtype"), kByte);
#undef __KCHECK_DTYPE
}

inline std::ostream &operator<<(std::ostream &out, ScalarType) { return out; }

inline bool isFloatingType(ScalarType type) {
  return type == kHalf || type == kBFloat16 || type == kFloat || type == kDouble;
}
inline bool isIntegralType(ScalarType type, bool includeBool) {
  return type <= kLong || (includeBool && type == kBool);
}

inline ScalarType promoteTypes(ScalarType a, ScalarType b) {
  if (a == b || a == kBool || b == kBool)
    return a == kBool ? b : a;
  if (isFloatingType(a) != isFloatingType(b))
    return isFloatingType(a) ? a : b;
  if (elementSize(a) == elementSize(b))
    return isFloatingType(a) ? kFloat : kShort;
  return elementSize(a) > elementSize(b) ? a : b;
}

class Scalar {
public:
  Scalar() : Scalar(0) {}
  template <class T, std::enable_if_t<std::is_integral<T>::value, int> = 0>
  Scalar(T value) : kind(std::is_same<T, bool>::value ? kBool : kLong), integer(value), real(0) {}
  Scalar(double value) : kind(kDouble), integer(0), real(value) {}
  Scalar(Half value) : Scalar(double(float(value))) {}
  Scalar(BFloat16 value) : Scalar(double(float(value))) {}

  template <class T>
  T to() const {
    return kind == kDouble ? T(real) : T(integer);
  }
  double toDouble() const { return to<double>(); }
  float toFloat() const { return to<float>(); }
  int64_t toLong() const { return to<int64_t>(); }
  int toInt() const { return to<int>(); }
  bool toBool() const { return to<bool>(); }
  bool isFloatingPoint() const { return kind == kDouble; }
  ScalarType type() const { return kind; }

private:
  ScalarType kind;
  int64_t integer;
  double real;
};

} // namespace c10

namespace std {
#define __KCHECK_LIMIT(T, NAME, BITS)                                                              \
  static constexpr c10::T NAME() { return {BITS, c10::T::from_bits()}; }
#define __KCHECK_LIMITS(T, DIGITS, LEAST, GREATEST, EPSILON, INFINITE)                             \
  template <>                                                                                      \
  class numeric_limits<c10::T> {                                                                   \
  public:                                                                                          \
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false,             \
                          has_infinity = true, has_quiet_NaN = true;                               \
    static constexpr int digits = DIGITS;                                                          \
    __KCHECK_LIMIT(T, min, LEAST)                                                                  \
    __KCHECK_LIMIT(T, max, GREATEST)                                                               \
    __KCHECK_LIMIT(T, lowest, GREATEST | 0x8000)                                                   \
    __KCHECK_LIMIT(T, epsilon, EPSILON)                                                            \
    __KCHECK_LIMIT(T, infinity, INFINITE)                                                          \
    __KCHECK_LIMIT(T, quiet_NaN, 0x7fff)                                                           \
  };
__KCHECK_LIMITS(Half, 11, 0x0400, 0x7bff, 0x1400, 0x7c00)
__KCHECK_LIMITS(BFloat16, 8, 0x0080, 0x7f7f, 0x3c00, 0x7f80)
} // namespace std

namespace at {

template <class T>
using opmath_type = std::conditional_t<sizeof(T) == 2 && !std::is_integral<T>::value, float, T>;
template <class T, bool isCuda>
using acc_type = std::conditional_t<
    std::is_integral<T>::value, std::conditional_t<std::is_same<T, bool>::value, bool, int64_t>,
    std::conditional_t<!isCuda && std::is_same<T, float>::value, double, opmath_type<T>>>;

template <class T>
C10_HOST_DEVICE T ceil_div(T a, T b) {
  return (a + b - 1) / b;
}
template <class T>
C10_HOST_DEVICE T round_up(T a, T b) {
  return ceil_div(a, b) * b;
}

} // namespace at

// The body is a macro's argument, which may have commas of its own.
#define AT_DISPATCH_CASE(TYPE, ...)                                                                \
  case TYPE: {                                                                                     \
    using scalar_t = c10::impl::ScalarTypeToCPPTypeT<TYPE>;                                        \
    return __VA_ARGS__();                                                                          \
  }
#define AT_DISPATCH_SWITCH(TYPE, NAME, ...)                                                        \
  [&] {                                                                                            \
    switch (at::ScalarType(TYPE)) {                                                                \
      __VA_ARGS__                                                                                  \
    default: __kcheck_refuse("the dispatch has no case for this dtype");                           \
    }                                                                                              \
  }()
#define AT_DISPATCH_CASE_FLOATING_TYPES(...)                                                       \
  AT_DISPATCH_CASE(at::kDouble, __VA_ARGS__) AT_DISPATCH_CASE(at::kFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...)                                               \
  AT_DISPATCH_CASE(at::kHalf, __VA_ARGS__) AT_DISPATCH_CASE(at::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...)                                                       \
  AT_DISPATCH_CASE(at::kByte, __VA_ARGS__)                                                         \
  AT_DISPATCH_CASE(at::kChar, __VA_ARGS__)                                                         \
  AT_DISPATCH_CASE(at::kShort, __VA_ARGS__)                                                        \
  AT_DISPATCH_CASE(at::kInt, __VA_ARGS__) AT_DISPATCH_CASE(at::kLong, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...)                                                            \
  AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__)

#define __KCHECK_DISPATCH0(SET, TYPE, NAME, ...)                                                   \
  AT_DISPATCH_SWITCH(TYPE, NAME, AT_DISPATCH_CASE_##SET(__VA_ARGS__))
#define __KCHECK_DISPATCH1(SET, A, TYPE, NAME, ...)                                                \
  AT_DISPATCH_SWITCH(TYPE, NAME,                                                                   \
                     AT_DISPATCH_CASE_##SET(__VA_ARGS__) AT_DISPATCH_CASE(A, __VA_ARGS__))
#define __KCHECK_DISPATCH2(SET, A, B, TYPE, NAME, ...)                                             \
  AT_DISPATCH_SWITCH(TYPE, NAME,                                                                   \
                     AT_DISPATCH_CASE_##SET(__VA_ARGS__) AT_DISPATCH_CASE(A, __VA_ARGS__)          \
                         AT_DISPATCH_CASE(B, __VA_ARGS__))
#define __KCHECK_DISPATCH3(SET, A, B, C, TYPE, NAME, ...)                                          \
  AT_DISPATCH_SWITCH(TYPE, NAME,                                                                   \
                     AT_DISPATCH_CASE_##SET(__VA_ARGS__) AT_DISPATCH_CASE(A, __VA_ARGS__)          \
                         AT_DISPATCH_CASE(B, __VA_ARGS__) AT_DISPATCH_CASE(C, __VA_ARGS__))

#define AT_DISPATCH_FLOATING_TYPES(...) __KCHECK_DISPATCH0(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(...) __KCHECK_DISPATCH1(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(...) __KCHECK_DISPATCH2(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(...) __KCHECK_DISPATCH3(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...)                                                   \
  __KCHECK_DISPATCH1(FLOATING_TYPES, at::kHalf, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(...)                                                    \
  __KCHECK_DISPATCH0(REDUCED_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...) __KCHECK_DISPATCH0(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(...) __KCHECK_DISPATCH1(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) __KCHECK_DISPATCH0(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(...) __KCHECK_DISPATCH1(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(...) __KCHECK_DISPATCH2(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(...) __KCHECK_DISPATCH3(ALL_TYPES, __VA_ARGS__)

#define __KCHECK_INDEX_CASE(TYPE, ...)                                                             \
  case TYPE: {                                                                                     \
    using index_t = c10::impl::ScalarTypeToCPPTypeT<TYPE>;                                         \
    return __VA_ARGS__();                                                                          \
  }
#define AT_DISPATCH_INDEX_TYPES(TYPE, NAME, ...)                                                   \
  AT_DISPATCH_SWITCH(TYPE, NAME,                                                                   \
                     __KCHECK_INDEX_CASE(at::kInt, __VA_ARGS__)                                    \
                         __KCHECK_INDEX_CASE(at::kLong, __VA_ARGS__))
