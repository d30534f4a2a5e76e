#pragma once

#include <cstdint>

/// Past these, PTX is refused. docs/ptx.md lists them.
namespace kcheck::frontend::ptx::limits {

/// Of scopes, and of the extents of an array.
inline constexpr unsigned nesting = 64;
inline constexpr uint64_t alignment = uint64_t{1} << 20;
inline constexpr uint64_t variableBytes = uint64_t{1} << 40;
inline constexpr uint64_t initializedBytes = uint64_t{64} << 20;
inline constexpr uint64_t parameterBytes = uint64_t{64} << 10;
/// Of a kernel and the functions that it may call.
inline constexpr uint64_t instructions = 500'000;

} // namespace kcheck::frontend::ptx::limits
