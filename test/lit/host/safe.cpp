// RUN: %marked %s
#include "Inputs/views.h"

#include <memory>
#include <string_view>
#include <tuple>

void withDefault(Dims dims = {1, 1});
void refill(Dims &);
const Image &cached();
Dims lookUp(Dims key);

void owners(const Image &image, const Owned &given, bool wide, int64_t n) {
  launch({n, 3});
  launch(padded({n}));
  launch(load().extents());
  withDefault();
  Owned named = padded({n, n});
  const Owned &extended = padded({});
  std::initializer_list<int64_t> list = {n, n};
  Dims a = named, b = extended, c = list, d = n, e = {}, f = Owned(), g = image.extents();
  Dims h = wide ? named : given, i = Dims(named).slice(1), j = {image.extents()};
  Dims k = cached().extents(), l = lookUp({n}), m{named.data(), 1};
  Dims n2 = std::span(named), o = std::optional<Dims>(named).value();
  llvm::ArrayRef<char> text = std::string_view("abc");
  Owned copy = Dims{n, n}.vec();
  int64_t first = Dims{n, n}[0];
  std::vector<Dims> views = {a, b};
  Dims nested = llvm::ArrayRef<Dims>{a, b}[0];
  for (Dims each : {a, b})
    launch(each);
  a = {};
}

Dims fromStatic() {
  static const Owned table{1, 2};
  return table;
}
Dims fromExtendedStatic() {
  static const Owned &table = padded({});
  return table;
}
Dims fromReference(const Owned &owned) { return owned; }
Dims fromView(Dims dims) { return dims.slice(1); }
Dims fromElement(const std::vector<Owned> &all) {
  for (const Owned &one : all)
    return one;
  auto position = all.begin();
  return *position;
}
Dims fromLocalListOfViews(Dims given) {
  std::vector<Dims> all{given};
  for (Dims one : all)
    return one;
  return all.back();
}
Dims fromTiedBinding(Owned &sizes, Owned &strides) {
  auto [first, second] = std::tie(sizes, strides);
  return second;
}
Dims fromShared(std::shared_ptr<Owned> shared) { return *shared; }
Dims replaced(Dims given) {
  Owned local{1};
  Dims dims = local;
  launch(dims);
  dims = given;
  return dims;
}
void captured() {
  Owned local{1};
  auto get = [&]() -> Dims { return local; };
  launch(get());
}

void scopes(Dims given, int steps) {
  Dims dims;
  for (int step = 0; step < steps; ++step) {
    Owned current{step};
    dims = current;
    launch(dims);
  }
  refill(dims);
  launch(dims);
  if (steps > 1) {
    Owned early{1};
    dims = early;
    return launch(dims);
  }
  launch(dims);
  {
    Owned last{1};
    dims = last;
  }
  [&] { dims = given; }();
  launch(dims);
}

struct Pair {
  Dims sizes, strides;
  Dims first() const { return sizes; }
};
Dims otherField(Dims sizes, bool direct) {
  Owned strides{1};
  Pair pair{sizes, strides};
  return direct ? pair.sizes : pair.first();
}

struct Borrowed {
  const Owned *owner;
  Dims dims() const;
};
struct Constant {
  Dims dims() const { return fromStatic(); }
};
struct Copying {
  Owned kept;
  Dims dims;
  explicit Copying(Dims given) : kept(given.vec()), dims(kept) {}
  Dims view() const { return kept; }
  void borrow() {
    Owned local{1};
    dims = local;
    launch(dims);
    dims = kept;
  }
};
void temporariesThatOwnNothing(const Owned &owned) {
  Dims a = Borrowed{&owned}.dims(), b = Constant().dims(), c = Pair{owned, owned}.first();
  Copying copying({1, 2});
}

Dims recursive(Dims dims, int depth) { return depth ? recursive(dims.slice(1), depth - 1) : dims; }
