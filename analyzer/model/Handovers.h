#pragma once

#include "analyzer/effects/Mbarriers.h"
#include "analyzer/model/ValueBounds.h"

#include <map>

namespace kcheck::model {

/// A variable that stands for a word which threads hand to each other. The model knows only its
/// bounds; WholeBlock follows it to the thread that computed it.
struct Handover {
  enum class Kind {
    /// What `combination` makes of `operand` in the lanes of a whole warp; of `lane` for a read.
    Exchanged,
    /// A ballot of `operand` in which only this lane is known to take part.
    OwnVote,
    /// `operand` in this thread.
    Computed,
    /// The word that `access` loads from `offset` in shared memory.
    Loaded,
    /// `operand` in the thread that stored that word.
    OfWriter,
    /// Which of `words` that word is.
    WhichStore,
  };

  Kind kind = Kind::Computed;
  Point point;
  unsigned width = 0;
  Term operand, lane;
  effects::Combination combination = effects::Combination::None;
  size_t access = 0;
  Term offset;
  /// Each as an access, and a place among the words that it stores.
  std::vector<std::pair<size_t, size_t>> words;
  /// As an integer from `least` on, the word is `step` times the variable, plus `residue`.
  Int least = 0, step = 1, residue = 0;
};

/// What a thread does to an mbarrier: an effects::MbarrierOperation.
struct MbarrierStep {
  /// An index into KernelModel::accesses.
  size_t access = 0;
  effects::MbarrierAction action = effects::MbarrierAction::Other;
  Term number;
  /// Of a test that is retried, else null: no thread gets past this point until it has succeeded.
  Point passed;
};

/// What a model knows of the values that pass between threads.
struct Handovers {
  /// Defines the variable of a value that anyWithin() has made of these bounds.
  void add(Term value, const ValueBounds &bounds, Handover handover);

  /// An atom with such variables in it may have an entry too, as the whole word of a load.
  llvm::DenseMap<Term, Handover> byVariable;
  /// By access and width: the words that a copy from a read-only buffer brings.
  std::map<std::pair<size_t, unsigned>, Terms> copied;
  /// The indices of the KernelModel::orderings at which all lanes of a warp meet.
  std::vector<size_t> warpBarriers;
  /// Whether another `__syncwarp` might be what one of those meets.
  bool hasStrayWarpBarrier = false;
  /// Only with ModelOptions::followStores.
  std::vector<MbarrierStep> mbarrierSteps;
  /// Where threads end while others may go on to a barrier: Point::reach, and the iteration.
  std::vector<std::pair<Term, unsigned>> departures;
};

/// The words of `width` bits that a plain store, or a copy that has been looked at, writes; empty
/// if they are not known.
Terms wordsOf(const KernelModel &model, size_t write, unsigned width);

} // namespace kcheck::model
