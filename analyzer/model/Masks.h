#pragma once

#include "analyzer/model/OtherLane.h"

namespace kcheck::model {

/// Reads masks of lanes, also those that are made of ballots, matches and `__activemask()`.
class Masks {
public:
  /// The last time that the model's thread and the other lane were surely together.
  struct Together {
    Point point;
    /// How many of KernelModel::branches come before it.
    size_t branchesBefore = 0;
    /// A loop around it, if the thread has since gone on alone to a later iteration.
    const llvm::Loop *repeated = nullptr;
  };

  /// For masks that are used in the given iteration.
  Masks(KernelModel &model, OtherLane &other, const Together &together, unsigned iteration)
      : model(model), other(other), together(together), iteration(iteration) {}

  /// Whether the thread's mask names its own lane, or the other.
  Term namesOwn(Term mask) { return names(mask, Lane::Own, false); }
  Term namesOther(Term mask) { return names(mask, Lane::Other, together.repeated != nullptr); }
  /// That the two have the same result of each exchange in a term which gives them one, and that a
  /// match which does not is not the whole warp.
  Term sharedResults(Term term);
  /// The exchange from which all the lanes in the mask have got it; null if there is none.
  const ExchangeResult *sourceOf(Term mask) const;

private:
  enum class Lane { Own, Other };

  /// In a later iteration, variables of the loop have other values than the terms at hand say.
  Term names(Term mask, Lane lane, bool isLater);
  Term namedByResult(Term variable, const ExchangeResult &result, Lane lane);
  const ExchangeResult *resultOf(Term variable) const;
  Term tookPart(const ExchangeResult &result);
  Term eitherWay();

  KernelModel &model;
  OtherLane &other;
  Together together;
  unsigned iteration;
};

/// Spells `__popc(mask) == 32` as `mask == ~0`, which is far easier to reason with.
Term withoutLaneCounts(const KernelModel &model, Term term);

/// Whether a term may have another value in a later iteration of a loop.
inline bool mayChange(Term term) {
  return (term->roles & (term::Counter | term::Approximation | term::Arbitrary)) != 0;
}

} // namespace kcheck::model
