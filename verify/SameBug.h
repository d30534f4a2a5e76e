#pragma once

#include "verify/Analysis.h"

namespace kcheck::verify {

/// Gives the faults that are sites of one bug the same Finding::bug. `findings` are those of the
/// items, with their causes. Two sites are one bug if
///
/// - one tested change mends all faults of the launch, and it is no change that would mend any
///   overrun, as more room or a guard at each site does;
/// - their indices into one object lie a constant apart and fail at the same end, under the same
///   tests of the source, or under copies of them that differ in a constant;
/// - they stand under the same tests, and it is proved that the very same threads fail at both;
/// - a larger object mends the launch, and they need the very same size of it, as does a third
///   unless it is shared memory;
/// - one is an overflow whose result the other uses, in a thread in which it has overflowed; or
/// - they are races in shared memory whose writes stand together, as do their reads.
///
/// In doubt they stay apart. No verdict depends on this, and each site keeps its finding.
void markSameBugs(const Analysis &analysis, llvm::ArrayRef<const Item *> items,
                  llvm::MutableArrayRef<report::Finding> findings);

} // namespace kcheck::verify
