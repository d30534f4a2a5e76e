#pragma once

#include "analyzer/model/Footprints.h"

namespace kcheck::model {

/// What one thread loads from one cell of shared memory, in a finished model of a block of fixed
/// size. It walks back over the stores to that cell until one has surely happened. Each must be
/// ordered before the load, by a barrier, a `__syncwarp` or the thread's own order, and each other
/// write to the cell after it. Otherwise nothing is known.
class SharedCells {
public:
  /// A term of the model as the given thread computes it.
  using InThread = llvm::function_ref<Term(unsigned, Term)>;

  struct Load {
    size_t access;
    unsigned thread;
    Int offset;
    unsigned width;
  };
  struct Writer {
    size_t access, word;
    unsigned thread;
  };
  struct Contents {
    /// Null if nothing is known.
    Term word;
    /// If there is only one, and it stores only once.
    std::optional<Writer> writer;
  };

  explicit SharedCells(KernelModel &model) : model(model), footprints(model) {}

  Contents read(const Load &load, InThread in);

private:
  struct Touch {
    unsigned thread;
    Int round;
  };
  /// By the offset of the first byte.
  using Touches = std::multimap<Int, Touch>;
  class Walk;

  /// All that a write may make, if the thread and the count of its own loop decide them.
  const std::optional<Touches> &touchesOf(size_t write);

  KernelModel &model;
  Footprints footprints;
  std::map<size_t, std::optional<Touches>> touches;
  std::optional<bool> barriersAgree;
};

} // namespace kcheck::model
