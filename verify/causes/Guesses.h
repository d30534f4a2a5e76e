#pragma once

#include "verify/causes/Suspect.h"

/// Each tries the repairs of one kind, and words the first that passes.
namespace kcheck::verify {

using Guess = std::optional<Explanation>;

// ArithmeticCauses.cpp
Guess blameTruncation(Suspect &suspect);
Guess blameNarrowArithmetic(Suspect &suspect);
Guess blameWrap(Suspect &suspect);

// IndexCauses.cpp
Guess blameStride(Suspect &suspect);
Guess blameSwappedIndices(Suspect &suspect);
Guess blameOffset(Suspect &suspect);
Guess blameSwizzle(Suspect &suspect);
Guess blameBound(Suspect &suspect);

// ClampCauses.cpp
Guess blameFloat(Suspect &suspect);
Guess blameSearch(Suspect &suspect);

// GuardCauses.cpp
Guess blameComparison(Suspect &suspect);
Guess blameLimit(Suspect &suspect);
Guess blameNull(Suspect &suspect);

// MaskCauses.cpp
Guess blameMask(Suspect &suspect);
Guess blameAlignment(Suspect &suspect);

// ContentCauses.cpp
Guess blamePadding(Suspect &suspect);
Guess blameContents(Suspect &suspect);

// ArgumentCauses.cpp
Guess blameLayout(Suspect &suspect);
Guess blameArgument(Suspect &suspect);
Guess blameDimAtEdge(Suspect &suspect);
Guess blameSize(Suspect &suspect);
Guess blameArrayShape(Suspect &suspect);

// GridCauses.cpp
Guess blameGrid(Suspect &suspect);
Guess blameGridAxis(Suspect &suspect);
Guess blameBlock(Suspect &suspect);

} // namespace kcheck::verify
