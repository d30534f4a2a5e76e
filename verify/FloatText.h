#pragma once

#include "analyzer/launch/Signature.h"
#include "analyzer/term/Floats.h"

/// Floats as a report shows them.
namespace kcheck::verify {

/// The shortest text that reads back as the float with these low bits: "0.1", "1.0", "-inf".
std::string floatText(Int bits, term::FloatFormat format);
/// The same for a float of which only the size is known. Where formats share that size, the bits
/// and each reading: "0x38 (1.0 as e4m3, 0.5 as e5m2)". Empty if no float has that size.
std::string floatText(Int bits, uint64_t bytes);

/// Nothing unless the type is a float of one known format.
std::optional<term::FloatFormat> formatOf(const launch::ElementType &type);

} // namespace kcheck::verify
