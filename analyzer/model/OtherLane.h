#pragma once

#include "analyzer/model/SecondThread.h"

namespace kcheck::model {

/// The number of the model's thread within its block.
Term threadNumber(const LaunchTerms &launch);
Term threadsPerBlock(const LaunchTerms &launch);

/// A thread of the same warp or warpgroup, which may be the model's own. The two are together in
/// an iteration and in those around it.
class OtherLane : public SecondThread {
public:
  OtherLane(KernelModel &model, unsigned iteration, unsigned groupSize);

  /// Its place in the group.
  const Term lane;
  /// That the block has such a thread.
  Term exists;
};

} // namespace kcheck::model
