#pragma once

#include "analyzer/model/KernelModel.h"

#include <llvm/ADT/BitVector.h>

#include <map>

namespace kcheck::model {

/// How many threads a block has; 0 if that is not a number, or more than a block can have.
unsigned fixedThreadCount(const LaunchTerms &launch);
/// The variables of threadIdx, with their values in one thread of a block of fixed size.
llvm::SmallVector<std::pair<Term, Int>, 3> indicesOf(const LaunchTerms &launch, unsigned thread);
/// Whether it has no variables but threadIdx, and perhaps one count.
bool dependsOnThreadAlone(Term term, Term count = {});

/// Which bytes of shared memory the threads of a block touch in one access. That is found by
/// running its offset and its guard over all threads. Accesses are given by their index.
class Footprints {
public:
  explicit Footprints(KernelModel &model) : model(model) {}

  struct Touch {
    Int offset;
    unsigned thread;
  };
  struct Touches {
    std::vector<Touch> list;
    /// Whether no other thread makes the access, and none makes it more often.
    bool isComplete = false;
  };

  /// Those that are sure to be made by a block that gets to a later barrier with all its threads.
  const Touches &touchesBefore(size_t access, const Point &barrier);
  /// The bytes of those.
  llvm::BitVector surelyTouched(size_t access, const Point &barrier);
  /// All bytes that it may touch, in any block and iteration.
  const llvm::BitVector &mayTouch(size_t access);
  /// The same for each warp. Empty if the block has no fixed size.
  std::vector<llvm::BitVector> mayTouchByWarp(size_t access);
  /// Whether a byte that one thread touches in `first` is touched by no other thread in `second`.
  bool staysInThread(size_t first, size_t second);

private:
  const Touches &enumerate(size_t access, Term taken, Term count);
  const Touches &possibleTouches(size_t access);
  llvm::BitVector bytesInRange(size_t access, Term guard);
  llvm::BitVector bytesOf(size_t access, const Touches &touches) const;

  KernelModel &model;
  std::map<std::tuple<size_t, unsigned, bool>, Touches> enumerated;
  std::map<size_t, llvm::BitVector> possible;
};

/// The count of the loop in which a store is repeated before a barrier, if that loop has none
/// and ends only at its head, as in `for (i = threadIdx.x; i < size; i += blockDim.x)`.
Term repetitionOf(const KernelModel &model, const Access &store, const Point &barrier);

} // namespace kcheck::model
