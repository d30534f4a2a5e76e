#pragma once

#include "analyzer/model/KernelModel.h"

/// Which bytes of a storage are elements of a buffer's view.
namespace kcheck::model {

/// The positions of strides from the least in magnitude to the greatest, at typical sizes.
std::vector<size_t> likelyOrder(llvm::ArrayRef<Term> strides);

Term hasElements(const Object &view);

/// A view as runs of adjacent bytes, which repeat along axes.
struct Runs {
  Runs(KernelModel &model, const Object &view);

  struct Axis {
    /// The stride is in bytes, and not negative.
    Term size, stride;
  };
  /// The offset of the lowest byte, and the length of each run.
  Term begin, bytes;
  /// Outermost first.
  std::vector<Axis> axes;

  /// Conditions of which each implies that these bytes lie in one run, the likeliest first.
  Terms waysToHold(Term offset, Term length) const;
};

/// The buffers through which an access may go. An address that was an integer names only a storage.
llvm::SmallVector<unsigned, 2> viewsBehind(const KernelModel &model, const Access &access);

} // namespace kcheck::model
