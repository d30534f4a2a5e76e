
// Offers a host function to be called. The compiler thus does all that the calling convention asks,
// and the interpreter only answers for the arguments.

extern "C" {
/// `describe` calls __kcheck_parameter for each parameter, and `call` takes `function` to call it.
void __kcheck_offer(const char *name, void (*describe)(), void (*call)(), const void *function);
/// The last offer is for CUDA, and so comes before one for any device.
void __kcheck_prefer();
/// Names the next parameter of the last offer. Its default is an "integer", a "real", "none" or "".
void __kcheck_keyword(const char *name, const char *kind, long integer, double real);
/// `kind` is "integer", "real", "buffer", "text" or "other". `dtype` may be null.
void __kcheck_parameter(const char *kind, const char *dtype, bool isList, bool isOptional);

// An item is -1 outside a list.
/// The length of a list, or 1; or -1 for None.
long __kcheck_count(int position);
long __kcheck_integer(int position, long item);
double __kcheck_real(int position, long item);
const char *__kcheck_text(int position);
void *__kcheck_pointer(int position, long item);

/// `kind` is "tuple", "list" or "end" around the parts of a result, or "none" or "other".
void __kcheck_return(const char *kind);
void __kcheck_return_integer(long value, bool isBool);
void __kcheck_return_real(double value);
}

struct __half;
struct __nv_bfloat16;

namespace __kcheck {

template <class T>
constexpr const char *dtypeOf() {
  constexpr const char *names[][4] = {
      {"u8", "u16", "u32", "u64"}, {"i8", "i16", "i32", "i64"}, {nullptr, "f16", "f32", "f64"}};
  return __is_same(T, bool)
             ? "bool"
             : names[__is_floating_point(T) ? 2 : __is_signed(T)][__builtin_ctz(sizeof(T)) % 4];
}

/// How a type is passed from and to Python.
template <class T, class = void>
struct Passed {
  static void describe(bool isList, bool isOptional) {
    __kcheck_parameter("other", nullptr, isList, isOptional);
  }
  static T &argument(int, long) { __kcheck_unmodelled("an argument of this type"); }
  static void result(const T &) { __kcheck_return("other"); }
};

template <bool>
struct Only {};
template <>
struct Only<true> {
  using type = void;
};

template <class T>
struct Passed<T, typename Only<__is_arithmetic(T)>::type> {
  static constexpr bool isReal = __is_floating_point(T);
  static void describe(bool isList, bool isOptional) {
    __kcheck_parameter(isReal ? "real" : "integer", dtypeOf<T>(), isList, isOptional);
  }
  static T &argument(int position, long item) {
    return *new T(isReal ? T(__kcheck_real(position, item)) : T(__kcheck_integer(position, item)));
  }
  static void result(T value) {
    isReal ? __kcheck_return_real(value) : __kcheck_return_integer(value, __is_same(T, bool));
  }
};

template <class T, class = void>
struct Element {
  static constexpr const char *dtype = nullptr;
};
template <class T>
struct Element<T, typename Only<__is_arithmetic(T)>::type> {
  static constexpr const char *dtype = dtypeOf<T>();
};
template <>
struct Element<__half> {
  static constexpr const char *dtype = "f16";
};
template <>
struct Element<__nv_bfloat16> {
  static constexpr const char *dtype = "bf16";
};

template <class T>
struct Passed<T *> {
  static void describe(bool isList, bool isOptional) {
    __kcheck_parameter("buffer", Element<__remove_cv(T)>::dtype, isList, isOptional);
  }
  static T *&argument(int position, long item) {
    return *new T *((T *)__kcheck_pointer(position, item));
  }
  static void result(T *) { __kcheck_return("other"); }
};

template <>
struct Passed<cudaStream_t> {
  static void describe(bool, bool) { __kcheck_parameter("other", nullptr, false, true); }
  static cudaStream_t &argument(int, long) { return *new cudaStream_t(); }
  static void result(cudaStream_t) { __kcheck_return("other"); }
};

template <class Positions, Positions... positions>
struct Sequence {};

template <class Result, class... Parameters>
struct Offer {
  static void describe() { (Passed<__remove_cvref(Parameters)>::describe(false, false), ...); }

  template <int... positions>
  static Result callWith(Result (*function)(Parameters...), Sequence<int, positions...>) {
    return function(
        static_cast<Parameters &&>(Passed<__remove_cvref(Parameters)>::argument(positions, -1))...);
  }

  static void call(Result (*function)(Parameters...)) {
    const __make_integer_seq<Sequence, int, sizeof...(Parameters)> positions;
    if constexpr (__is_void(Result)) {
      callWith(function, positions);
      __kcheck_return("none");
    } else {
      Passed<__remove_cvref(Result)>::result(callWith(function, positions));
    }
  }
};

template <class Result, class... Parameters>
void offer(const char *name, Result (*function)(Parameters...)) {
  using Offered = Offer<Result, Parameters...>;
  __kcheck_offer(name, Offered::describe, (void (*)())Offered::call, (const void *)function);
}

} // namespace __kcheck
