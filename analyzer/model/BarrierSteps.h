#pragma once

#include "analyzer/model/KernelModel.h"

namespace kcheck::model {

/// One of KernelModel::barriers that a thread may get to. The terms are those of that thread.
struct BarrierStep {
  size_t site = 0;
  /// The outermost iteration around it that stands for many; 0 if there is none.
  unsigned loop = 0;
  /// Null if it does not count threads.
  Term number, count;
  /// The same for threads that surely get there equally often; 0 if that is not known.
  unsigned choice = 0;

  /// A thread gets there exactly if `entered`, which is the same for a whole block, and `inRound`
  /// hold; in a loop's last round only if it `precedesExit`. Null if that is not known.
  Term entered, inRound;
  bool precedesExit = false;
  /// Whether the loop goes on to another round.
  Term stays;

  bool operator==(const BarrierStep &) const = default;
};

/// Threads with the same steps.
struct BarrierRole {
  std::vector<BarrierStep> steps;
  /// As in Team.
  unsigned warps = 0;
};

/// The block must have a fixed size. In the steps' terms, `round` counts the rounds of any loop.
/// Nothing if there are too many roles.
std::optional<std::vector<BarrierRole>> barrierRoles(KernelModel &model, Term round);

} // namespace kcheck::model
