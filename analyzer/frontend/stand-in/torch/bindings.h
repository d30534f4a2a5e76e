
namespace pybind11 {

/// Takes what only Python would look at.
struct __Ignored {
  template <class Any>
  void operator=(const Any &) {}
};
using gil_scoped_release = __Ignored;
template <class...>
using call_guard = __Ignored;

/// A tensor or None.
struct object {
  std::optional<at::Tensor> tensor;
  bool is_none() const { return !tensor; }
  template <class T>
  T cast() const {
    __KCHECK_REQUIRE(tensor, "None is cast to a tensor");
    return *tensor;
  }
};
inline object none() { return {}; }

struct arg {
  explicit arg(const char *name) : name(name) {}
  arg &noconvert(bool = true) { return *this; }
  template <class T>
  arg &operator=(const T &value) {
    if constexpr (std::is_integral<T>::value)
      kind = "integer", integer = value;
    else if constexpr (std::is_floating_point<T>::value)
      kind = "real", real = value;
    else if constexpr (__is_same(T, object) || __is_same(T, std::nullopt_t) ||
                       __is_same(T, std::nullptr_t))
      kind = "none";
    return *this;
  }

  const char *name;
  /// Of its default.
  const char *kind = "";
  long integer = 0;
  double real = 0;
};

} // namespace pybind11

// How PyTorch's types are passed from and to Python; see calls.h.
#ifndef __CUDA_ARCH__
namespace __kcheck {

template <>
struct Passed<at::Tensor> {
  static void describe(bool isList, bool isOptional) {
    __kcheck_parameter("buffer", "f32", isList, isOptional);
  }
  static at::Tensor &argument(int position, long item) {
    const void *view = __kcheck_pointer(position, item);
    if (!view)
      return *new at::Tensor;
    const char *dtype = nullptr;
    Layout layout;
    void *storage = __kcheck_layout(view, &dtype, &layout.offset, &layout.sizes.rank,
                                    layout.sizes.items, layout.strides.items, Axes::most);
    layout.strides.rank = layout.sizes.rank;
    return *new at::Tensor(
        {static_cast<char *>(storage), layout, c10::__dtypeNamed(dtype), at::kCUDA});
  }
  static void result(const at::Tensor &tensor) {
    tensor.defined() ? __kcheck_return_tensor(tensor.__address(), tensor.is_cuda())
                     : __kcheck_return("none");
  }
};

template <>
struct Passed<c10::Scalar> : Passed<double> {
  static c10::Scalar &argument(int position, long item) {
    return *new c10::Scalar(__kcheck_real(position, item));
  }
  static void result(c10::Scalar) { __kcheck_return("other"); }
};

template <>
struct Passed<std::string> {
  static void describe(bool isList, bool isOptional) {
    __kcheck_parameter(isList ? "other" : "text", nullptr, isList, isOptional);
  }
  static std::string &argument(int position, long) {
    return *new std::string(__kcheck_text(position));
  }
  static void result(const std::string &) { __kcheck_return("other"); }
};

template <class T>
struct Passed<std::optional<T>> {
  static void describe(bool isList, bool) { Passed<T>::describe(isList, true); }
  static std::optional<T> &argument(int position, long item) {
    return __kcheck_count(position) < 0
               ? *new std::optional<T>
               : *new std::optional<T>(Passed<T>::argument(position, item));
  }
  static void result(const std::optional<T> &value) {
    value ? Passed<T>::result(*value) : __kcheck_return("none");
  }
};

template <class T>
struct Passed<std::vector<T>> {
  static void describe(bool isList, bool isOptional) {
    isList ? __kcheck_parameter("other", nullptr, true, isOptional)
           : Passed<T>::describe(true, isOptional);
  }
  static std::vector<T> &argument(int position, long) {
    auto *list = new std::vector<T>;
    for (long item = 0; item < __kcheck_count(position); ++item)
      list->push_back(std::move(Passed<T>::argument(position, item)));
    return *list;
  }
  template <class List>
  static void result(const List &list) {
    __kcheck_return("list");
    for (const T &item : list)
      Passed<T>::result(item);
    __kcheck_return("end");
  }
};

template <class T>
struct Passed<c10::ArrayRef<T>> : Passed<std::vector<T>> {
  static c10::ArrayRef<T> &argument(int position, long item) {
    return *new c10::ArrayRef<T>(Passed<std::vector<T>>::argument(position, item));
  }
};

/// As an argument it is a list, so its items must be of one type.
template <class Tuple, class First = void *, class... Rest>
struct PassedTuple : Passed<Tuple, Tuple> {
  static constexpr bool isUniform = sizeof...(Rest) > 0 && (__is_same(First, Rest) && ...);
  static void describe(bool isList, bool isOptional) {
    if constexpr (isUniform)
      Passed<std::vector<First>>::describe(isList, isOptional);
    else
      __kcheck_parameter("other", nullptr, isList, isOptional);
  }
  static Tuple &argument(int position, long) {
    if constexpr (isUniform) {
      __KCHECK_REQUIRE(__kcheck_count(position) == 1 + sizeof...(Rest),
                       "a tuple has another length");
      long item = 0;
      return *new Tuple{Passed<First>::argument(position, 0),
                        Passed<Rest>::argument(position, ++item)...};
    }
    __kcheck_unmodelled("an argument of this type");
  }
  static void result(const Tuple &tuple) {
    __kcheck_return("tuple");
    std::apply(
        [](const auto &...items) { (Passed<__remove_cvref(decltype(items))>::result(items), ...); },
        tuple);
    __kcheck_return("end");
  }
};
template <class... T>
struct Passed<std::tuple<T...>> : PassedTuple<std::tuple<T...>, T...> {};
template <class A, class B>
struct Passed<std::pair<A, B>> : PassedTuple<std::pair<A, B>, A, B> {};

template <class T, size_t N>
struct Passed<std::array<T, N>> : Passed<std::vector<T>> {
  static std::array<T, N> &argument(int position, long) {
    __KCHECK_REQUIRE(__kcheck_count(position) == N, "an array has another length");
    auto *array = new std::array<T, N>;
    for (size_t item = 0; item < N; ++item)
      (*array)[item] = Passed<T>::argument(position, item);
    return *array;
  }
};

template <>
struct Passed<pybind11::object> : Passed<std::optional<at::Tensor>> {
  static pybind11::object &argument(int position, long item) {
    return *new pybind11::object{Passed<std::optional<at::Tensor>>::argument(position, item)};
  }
  static void result(const pybind11::object &) { __kcheck_return("other"); }
};

template <class Other>
void addKeyword(const Other &) {}
inline void addKeyword(const pybind11::arg &keyword) {
  __kcheck_keyword(keyword.name, keyword.kind, keyword.integer, keyword.real);
}

template <class Function, class... Extra>
auto offerIfPlain(int, const char *name, Function function, const Extra &...extra)
    -> decltype(offer(name, +function)) {
  offer(name, +function);
  (addKeyword(extra), ...);
}
template <class... Any>
void offerIfPlain(long, const char *name, const Any &...) {
  __kcheck_offer(name, nullptr, nullptr, nullptr);
}

} // namespace __kcheck
#endif

namespace pybind11 {

struct module_ {
  template <class Function, class... Extra>
  module_ &def(const char *name, Function function, const Extra &...extra) {
#ifndef __CUDA_ARCH__
    __kcheck::offerIfPlain(0, name, function, extra...);
    if (__isForCuda)
      __kcheck_prefer();
#endif
    return *this;
  }
  module_ &def(const char *) { return *this; }
  template <class Function>
  module_ &impl(const char *name, Function function) {
    return def(name, function);
  }
  template <class Function>
  module_ &impl(const char *name, c10::DeviceType device, Function function) {
    if (device == c10::kCUDA)
      module_{true}.def(name, function);
    return *this;
  }
  __Ignored doc() { return {}; }
  __Ignored attr(const char *) { return {}; }

  bool __isForCuda = false;
};
using module = module_;

} // namespace pybind11

namespace py = pybind11;

namespace torch {
using Library = pybind11::module_;
template <class Function>
Function wrap_pybind_function(Function function) {
  return function;
}
} // namespace torch

// The interpreter runs each function whose name starts with __kcheck_offer_.
#define __KCHECK_OFFERS(NUMBER, VARIABLE)                                                          \
  static void __kcheck_module##NUMBER(pybind11::module_ &);                                        \
  extern "C" void __kcheck_offer_##NUMBER() {                                                      \
    pybind11::module_ __module;                                                                    \
    __kcheck_module##NUMBER(__module);                                                             \
  }                                                                                                \
  static void __kcheck_module##NUMBER(pybind11::module_ &VARIABLE)
#define __KCHECK_MODULE(NUMBER, VARIABLE) __KCHECK_OFFERS(NUMBER, VARIABLE)
#define PYBIND11_MODULE(NAME, VARIABLE, ...) __KCHECK_MODULE(__COUNTER__, VARIABLE)
#define TORCH_LIBRARY(NAME, VARIABLE) __KCHECK_MODULE(__COUNTER__, VARIABLE)
#define TORCH_LIBRARY_FRAGMENT TORCH_LIBRARY
// What is registered for another device is not offered.
#define TORCH_LIBRARY_IMPL(NAME, KEY, VARIABLE) __KCHECK_IMPLEMENTATIONS(__COUNTER__, KEY, VARIABLE)
#define __KCHECK_IMPLEMENTATIONS(NUMBER, KEY, VARIABLE) __KCHECK_OFFERS_FOR(NUMBER, KEY, VARIABLE)
#define __KCHECK_OFFERS_FOR(NUMBER, KEY, VARIABLE)                                                 \
  static void __kcheck_implementations##NUMBER(pybind11::module_ &);                               \
  __KCHECK_OFFERS(NUMBER, __module) {                                                              \
    __module.__isForCuda =                                                                         \
        !strcmp(#KEY, "CUDA") || !strcmp(#KEY, "AutogradCUDA") || !strcmp(#KEY, "Autograd");       \
    if (__module.__isForCuda || !strncmp(#KEY, "Composite", 9) || !strcmp(#KEY, "CatchAll"))       \
      __kcheck_implementations##NUMBER(__module);                                                  \
  }                                                                                                \
  static void __kcheck_implementations##NUMBER(pybind11::module_ &VARIABLE)
#define TORCH_FN(FUNCTION) FUNCTION
