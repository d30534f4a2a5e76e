#pragma once

#include "verify/Analysis.h"

namespace kcheck::verify {

/// The items that a report shows, one for each site, faults first.
std::vector<const Item *> reportedItems(const Analysis &analysis);
report::Finding findingOf(const Analysis &analysis, const Item &item);

/// The item's point, if the replay saw the fault in the very thread, and at the very offset.
const Assignment *exactPoint(const Analysis &analysis, const Item &item);

} // namespace kcheck::verify
