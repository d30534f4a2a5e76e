
namespace c10 {

template <class T>
class ArrayRef {
public:
  using value_type = T;
  using iterator = const T *;
  using const_iterator = const T *;

  constexpr ArrayRef() = default;
  constexpr ArrayRef(const T &one) : items(&one), count(1) {}
  constexpr ArrayRef(const T *items, size_t count) : items(items), count(count) {}
  constexpr ArrayRef(const T *first, const T *last) : items(first), count(last - first) {}
  constexpr ArrayRef(const std::initializer_list<T> &list)
      : items(list.begin()), count(list.size()) {}
  ArrayRef(const std::vector<T> &list) : items(list.data()), count(list.size()) {}
  template <size_t N>
  constexpr ArrayRef(const std::array<T, N> &list) : items(list.data()), count(N) {}
  template <size_t N>
  constexpr ArrayRef(const T (&list)[N]) : items(list), count(N) {}

  constexpr const T *begin() const { return items; }
  constexpr const T *end() const { return items + count; }
  auto rbegin() const { return std::make_reverse_iterator(end()); }
  auto rend() const { return std::make_reverse_iterator(begin()); }
  constexpr const T *data() const { return items; }
  constexpr size_t size() const { return count; }
  constexpr bool empty() const { return count == 0; }
  constexpr const T &operator[](size_t index) const { return items[index]; }
  const T &at(size_t index) const {
    __KCHECK_REQUIRE(index < count, "an index of an ArrayRef is out of range");
    return items[index];
  }
  const T &front() const { return at(0); }
  const T &back() const { return at(count - 1); }
  ArrayRef slice(size_t start, size_t length) const {
    __KCHECK_REQUIRE(start + length <= count, "a slice of an ArrayRef is out of range");
    return ArrayRef(items + start, length);
  }
  ArrayRef slice(size_t start) const { return slice(start, count - std::min(start, count)); }
  std::vector<T> vec() const { return std::vector<T>(begin(), end()); }

  bool equals(ArrayRef other) const {
    bool same = count == other.count;
    for (size_t i = 0; same && i < count; ++i)
      same = items[i] == other[i];
    return same;
  }
  friend bool operator==(ArrayRef a, ArrayRef b) { return a.equals(b); }
  friend bool operator!=(ArrayRef a, ArrayRef b) { return !a.equals(b); }
  friend std::ostream &operator<<(std::ostream &out, ArrayRef) { return out; }

private:
  const T *items = nullptr;
  size_t count = 0;
};

using IntArrayRef = ArrayRef<int64_t>;
using IntList = IntArrayRef;

template <class T, unsigned>
using SmallVector = std::vector<T>;

template <class T>
struct __Counter {
  T now, last;
  __Counter begin() const { return *this; }
  __Counter end() const { return *this; }
  bool operator!=(const __Counter &) const { return now < last; }
  T operator*() const { return now; }
  void operator++() { ++now; }
};
template <class First, class T>
__Counter<T> irange(First first, T last) {
  return {T(first), last};
}
template <class T>
__Counter<T> irange(T last) {
  return {0, last};
}

template <class List>
int64_t multiply_integers(const List &list) {
  int64_t product = 1;
  for (const int64_t item : list)
    product *= item;
  return product;
}

} // namespace c10

namespace at {

using DimVector = std::vector<int64_t>;

template <class T>
struct DefaultPtrTraits {
  using PtrType = T *;
};
template <class T>
struct RestrictPtrTraits {
  using PtrType = T *__restrict__;
};

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
class TensorAccessor {
public:
  C10_HOST_DEVICE TensorAccessor(T *data, const Index *sizes, const Index *strides)
      : data_(data), sizes_(sizes), strides_(strides) {}

  C10_HOST_DEVICE Index size(Index axis) const { return sizes_[axis]; }
  C10_HOST_DEVICE Index stride(Index axis) const { return strides_[axis]; }
  C10_HOST_DEVICE T *data() const { return data_; }
  C10_HOST_DEVICE decltype(auto) operator[](Index i) const {
    if constexpr (N == 1)
      return data_[strides_[0] * i];
    else
      return TensorAccessor<T, N - 1, Traits, Index>(data_ + strides_[0] * i, sizes_ + 1,
                                                     strides_ + 1);
  }

private:
  T *data_;
  const Index *sizes_, *strides_;
};

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
class GenericPackedTensorAccessor {
public:
  template <class Source>
  GenericPackedTensorAccessor(T *data, const Source *sizes, const Source *strides) : data_(data) {
    for (size_t axis = 0; axis < N; ++axis)
      sizes_[axis] = sizes[axis], strides_[axis] = strides[axis];
  }

  C10_HOST_DEVICE Index size(Index axis) const { return sizes_[axis]; }
  C10_HOST_DEVICE Index stride(Index axis) const { return strides_[axis]; }
  C10_HOST_DEVICE T *data() const { return data_; }
  C10_HOST_DEVICE decltype(auto) operator[](Index i) const {
    return TensorAccessor<T, N, Traits, Index>(data_, sizes_, strides_)[i];
  }

private:
  T *data_;
  Index sizes_[N], strides_[N];
};

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, Traits, int32_t>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, Traits, int64_t>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, N, Traits, Index>;

} // namespace at
