// RUN: %marked %s
#include "Inputs/views.h"

void initialisers(const Image &image, bool wide, int64_t n) {
  Dims list = {n, 3};                                // BAD
  Dims direct{n};                                    // BAD
  Dims constants = {2, 3};                           // BAD
  Dims vector = padded(image.extents());             // BAD
  Dims array = std::array<int64_t, 2>{n, n};         // BAD
  Dims single = image.extent(0);                     // BAD
  Dims converted = wide;                             // BAD
  Dims member = load().extents();                    // BAD
  Dims opaque = load().extentsOf(1);                 // MAYBE
  Dims chosen = wide ? image.extents() : Dims{n, 1}; // BAD
  Dims sliced = Dims{n, n, 3}.slice(1);              // BAD
  Dims raw(padded({}).data(), 1);                    // BAD
  Dims element = padded({})[0];                      // BAD
  auto deduced = Dims(Owned{n});                     // BAD
  const Dims &reference = {n, 2};                    // BAD
  static Dims once = {1, 2};                         // BAD
  std::optional<Dims> maybe = padded({});            // BAD
  std::span<const int64_t> span = padded({});        // BAD
  std::vector<Dims> several = {{n, 1}, {n, 2}};      // BAD
  auto *heap = new Dims{n, n};                       // BAD
  for (int64_t extent : load().extents())            // BAD
    launch(extent);
  // The fault is reported where it is made.
  Dims copy = list;
}

void assignments(Dims dims, Dims *out, std::optional<Dims> maybe, std::vector<Dims> &all) {
  dims = {dims[0], 1};        // BAD
  *out = padded(dims);        // BAD
  maybe.emplace(padded({}));  // BAD
  all.push_back({4, 4});      // BAD
  all[0] = Owned{1};          // BAD
}

Dims returnsList(int64_t n) { return {n, n}; }    // BAD
Dims returnsVector(Dims d) { return padded(d); }  // BAD
const Dims global = {8, 8};                       // BAD

struct Plan {
  Dims tile = {16, 16}; // BAD
  Dims dims;
  explicit Plan(int64_t n) : dims({n, n}) {} // BAD
  explicit Plan(Dims dims) : dims(dims) {}
};
struct Arguments {
  int rank;
  Dims dims;
};
struct Shape {
  Owned extents;
  Dims view() const { return extents; }
  operator Dims() const { return view(); }
};
Dims inner(Dims dims) { return dims.slice(1); }

void throughOthers(int64_t n) {
  Arguments arguments{2, {n, n}}; // BAD
  Plan plan(Dims{n, n});          // BAD
  Dims viewed = Shape{{n}}.view(); // BAD
  Dims converted = Shape{{n}};    // BAD
  Dims field = Shape{}.extents;   // BAD
  Dims passed = inner({n, n});    // BAD
  auto lambda = [&] {
    Dims nested = {n, 1}; // BAD
  };
  auto generic = [](auto size) {
    Dims nested = {size, size}; // BAD
  };
  generic(n);
}

template <class T>
void instantiated(T n) {
  llvm::ArrayRef<T> dims = {n, n}; // BAD
}
template void instantiated(int);
template void instantiated(int64_t);

template <class T>
struct Tiled {
  void run(const T &image) {
    Dims dims = {image.extent(0)}; // BAD
  }
};
template struct Tiled<Image>;

template <class T>
void neverInstantiated(T) {
  Dims dims = {1, 2}; // BAD
}

#define PAIR(name, a) Dims name = {a, a}
void inMacro(int64_t n) {
  PAIR(square, n); // BAD
}
