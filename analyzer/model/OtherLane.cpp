#include "analyzer/model/OtherLane.h"

namespace kcheck::model {

Term threadNumber(const LaunchTerms &launch) {
  const auto &[x, y, z] = launch.threadIndex;
  return x + launch.block[0] * (y + launch.block[1] * z);
}

Term threadsPerBlock(const LaunchTerms &launch) {
  return launch.block[0] * launch.block[1] * launch.block[2];
}

OtherLane::OtherLane(KernelModel &model, unsigned iteration, unsigned groupSize)
    : SecondThread(model, iteration),
      lane(model.store.variable("lane'", term::ThreadIndex, {0, groupSize - 1})) {
  const LaunchTerms &launch = model.launch;
  const auto &[width, height, depth] = launch.block;
  // Indices in terms of the group's first thread make what the group shares fold to one term.
  const auto inGroupOf = [&](Term number) {
    return floorDiv(number, groupSize) * Int(groupSize) + lane;
  };
  std::array<Term, 3> index = launch.threadIndex;
  if (floorMod(width, groupSize).isNumber(0) || (height * depth).isNumber(1)) {
    index[0] = inGroupOf(index[0]);
    exists = floorMod(width, groupSize).isNumber(0) ? model.store.truth(true)
                                                    : lessThan(index[0], width);
  } else {
    const Term number = inGroupOf(threadNumber(launch)), row = floorDiv(number, width);
    index = {floorMod(number, width), depth.isNumber(1) ? row : floorMod(row, height),
             floorDiv(row, height)};
    exists = lessThan(number, threadsPerBlock(launch));
  }
  place(index);
}

} // namespace kcheck::model
