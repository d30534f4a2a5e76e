#pragma once

#include "verify/causes/Suspect.h"

/// An access's offset read as the kernel's author meant it: as indices along axes. These are
/// guesses, fit only to choose and word a repair.
namespace kcheck::verify {

/// In bytes, by axis. An array's are those of its declaration.
term::Terms stridesOf(const model::Object &object);

/// A part of an offset that varies between threads or iterations.
struct Digit {
  Term value, stride;
  /// The magnitude of the stride in bytes, at the witness's dims.
  Int step = 0;
  /// How many values lie from its least to its greatest, as far as is known.
  Int width = 0;
};

/// From the least step to the greatest.
std::vector<Digit> digitsOf(Suspect &suspect, const model::Access &access);

/// Whether each stride follows from what lies below it, or from the object's shape or this size.
/// Where one does not, a guard or a larger buffer would only hide that it is wrong.
bool hasRegularStrides(Suspect &suspect, const model::Access &access, Int objectBytes);

struct Coordinate {
  /// That of the access's first element.
  Term index, size;
  /// How many elements the access takes along it.
  Term lanes;
  /// Its place in the object's shape, if it is one of several there.
  std::optional<size_t> axis;

  Term holdsFirst() const { return both(nonNegative(index), lessThan(index, size)); }
  Term holdsAll() const { return both(nonNegative(index), lessEqual(index + lanes, size)); }
};

/// The index from where the argument points, up to the end of its storage.
Coordinate flatCoordinate(Suspect &suspect, const model::Access &access);
/// Outermost first: by the object's axes, or by the rows that the offset suggests of a flat one.
std::vector<Coordinate> coordinatesOf(Suspect &suspect, const model::Access &access);
/// Whether those that are loaded, or otherwise not known, surely lie in range.
bool loadedOnesFit(Suspect &suspect, const model::Access &access,
                   llvm::ArrayRef<Coordinate> coordinates);

} // namespace kcheck::verify
