#pragma once

#include "report/Format.h"

namespace kcheck::cli {

/// Every name that a finding's `check` can hold.
report::Rules allRules();

} // namespace kcheck::cli
