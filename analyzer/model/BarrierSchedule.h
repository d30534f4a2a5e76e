#pragma once

#include "analyzer/model/KernelModel.h"

namespace kcheck::model {

/// Whether it is proved that no thread waits for ever at a block's numbered barriers, and that
/// every order of the warps pairs their arrivals alike. Other waits and loops are taken to end.
///
/// The threads of a block fall into a few roles (BarrierSteps.h), which are run against each other
/// (BarrierMatching.h). A barrier whose whole count is made up of threads that agree on each branch
/// before it opens however often they pass it. Any other needs exact arrivals: each condition on
/// the way is tried both ways, and loops are unrolled. Loops of a length that is not fixed must end
/// on one and the same test. They are run for each length until the state repeats, which covers all
/// greater lengths, since their arrivals repeat too.
bool allBarriersOpen(KernelModel &model);

} // namespace kcheck::model
