// RUN: %marked %s
#include "Inputs/views.h"

Dims fromVector(Dims dims) {
  Owned local = dims.vec();
  return local; // BAD
}
Dims fromParameter(Owned owned) { return owned; } // BAD
Dims fromScalar(int64_t n) { return n; }          // BAD
Dims fromArray() {
  int64_t local[] = {1, 2};
  return local; // BAD
}
Dims fromImage() {
  Image image = load();
  return image.extents(); // BAD
}
Dims throughCopies(bool cut) {
  Owned local{1, 2};
  Dims whole = local, part = whole.slice(1);
  return cut ? part : Dims(); // BAD
}
std::span<const int64_t> throughPointer() {
  Owned local{1, 2};
  const int64_t *second = local.data() + 1;
  return {second, 1}; // BAD
}
std::span<int64_t> throughIterators() {
  Owned local{1, 2};
  return std::span(local.begin(), local.end()).first(1); // BAD
}
std::optional<Dims> throughReference() {
  const Owned &extended = padded({});
  return extended; // BAD
}
Dims fromBinding() {
  auto [sizes, strides] = std::pair<Owned, Owned>();
  return strides; // BAD
}
Dims inHandler(Dims dims) {
  try {
    launch(dims);
  } catch (...) {
    Owned local{1};
    return local; // BAD
  }
  return dims;
}
auto fromLambda = [](int64_t n) -> Dims {
  Owned local{n};
  return local; // BAD
};

void innerScope(Dims dims, bool pad) {
  if (pad) {
    Owned wider = padded(dims);
    dims = wider; // BAD
  }
  launch(dims);
}
void nextIteration(int steps) {
  Dims previous;
  for (int step = 0; step < steps; ++step) {
    launch(previous);
    Owned current{step};
    previous = current; // BAD
  }
}
void collected(int count) {
  std::vector<Dims> all;
  for (int i = 0; i < count; ++i) {
    Owned one{i};
    all.push_back(one); // BAD
  }
  [&] { launch(all[0]); }();
}

struct Pair {
  Dims sizes, strides;
};
Pair inAggregate(Dims sizes) {
  Owned strides{1};
  return {sizes, strides}; // BAD
}
void outParameters(Dims &sizes, Pair *pair) {
  Owned local{1};
  sizes = local;         // BAD
  pair->strides = local; // BAD
}

struct Launcher {
  Dims dims;
  Owned kept;
  Launcher(Owned owned) : dims(owned) {}                             // BAD
  Launcher(Owned owned, int) : dims(owned), kept(std::move(owned)) {} // MAYBE
  void finish();
  void configure() {
    Owned local{1};
    dims = local; // BAD
  }
  void run() {
    Owned local{1};
    dims = local; // MAYBE
    finish();
  }
};
