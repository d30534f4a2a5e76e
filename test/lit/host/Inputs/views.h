#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace llvm {
template <class T>
class ArrayRef {
  const T *first = nullptr, *last = nullptr;

public:
  ArrayRef() = default;
  ArrayRef(const T &single) : first(&single), last(first + 1) {}
  ArrayRef(const T *first, std::size_t count) : first(first), last(first + count) {}
  ArrayRef(std::initializer_list<T> items) : ArrayRef(items.begin(), items.size()) {}
  template <class Owner, class = decltype(std::declval<const Owner &>().data())>
  ArrayRef(const Owner &owner) : ArrayRef(owner.data(), owner.size()) {}
  template <std::size_t N>
  ArrayRef(const T (&items)[N]) : ArrayRef(items, N) {}

  const T *begin() const { return first; }
  const T *end() const { return last; }
  const T &operator[](std::size_t index) const { return first[index]; }
  ArrayRef slice(std::size_t start) const;
  std::vector<T> vec() const;
};
} // namespace llvm

using Dims = llvm::ArrayRef<int64_t>;
using Owned = std::vector<int64_t>;

struct Image {
  int64_t extent(int axis) const;
  Dims extents() const;
  Dims extentsOf(int plane) const;
};

Image load();
Owned padded(Dims);
void launch(Dims);
