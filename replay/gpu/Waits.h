#pragma once

#include <string>

namespace kcheck::replay::gpu {

/// Makes a thread that waits in vain on an mbarrier end once the fault table has a fault: what it
/// waits for may have been suppressed. This works on PTX, as such loops are often inline PTX.
std::string endWaitsAfterFaults(const std::string &ptx);

} // namespace kcheck::replay::gpu
