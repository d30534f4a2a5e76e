#pragma once

#include <cstddef>

/// Past these, input is refused. All lie far above what generators emit.
namespace kcheck::frontend::limits {

inline constexpr size_t fileBytes = size_t{64} << 20;
inline constexpr unsigned bracketDepth = 4096;
inline constexpr unsigned statementTokens = 200'000;
inline constexpr size_t inlinedInstructions = 1'000'000;
/// An array in a struct parameter that has more leaves than this is opaque.
inline constexpr size_t parameterArrayLeaves = 1024;

} // namespace kcheck::frontend::limits
