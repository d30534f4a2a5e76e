#pragma once

#include <string>
#include <string_view>

namespace kcheck {

/// A 128-bit hash in hexadecimal, the same on every machine. It tells accidental changes, and is
/// no defence against a forger.
std::string digest(std::string_view bytes);

} // namespace kcheck
