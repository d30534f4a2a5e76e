#pragma once

#include "analyzer/model/Machine.h"

namespace kcheck::model {

/// A word that a thread hands to others, with what holds where it does so.
struct Offer {
  Term guard, word;
};

/// What is true of a value whichever thread computed it, and in whichever iteration.
struct ValueBounds {
  /// Of an integer with the word's low bits.
  Interval range;
  term::Congruence congruence;
  /// Limits that depend on the launch alone.
  Terms lower, upper;

  bool saysNothing(unsigned width) const;
};

/// Bounds that hold for each of the offers, which are words of `width` bits.
ValueBounds boundsOf(KernelModel &model, llvm::ArrayRef<Offer> offers, unsigned width);
/// Drops the limits that do not hold for all the offers.
void keepLimits(KernelModel &model, llvm::ArrayRef<Offer> offers, unsigned width,
                ValueBounds &bounds);
bool obeys(KernelModel &model, const Offer &offer, unsigned width, const ValueBounds &bounds);
/// A new approximation that can be any value within the bounds.
Term anyWithin(Machine &machine, const ValueBounds &bounds, const std::string &what, Reason why);

} // namespace kcheck::model
