#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kcheck {

/// Stands for a mathematical integer. Wide enough for any product of two signed machine words;
/// arithmetic that could go further uses the checked functions below.
using Int = __int128;

/// Magnitudes stay below this, so that negating or adding two values never overflows.
inline constexpr Int intLimit = Int(1) << 126;

struct IntOverflow : std::overflow_error {
  IntOverflow() : std::overflow_error("a number exceeds 2^126") {}
};

inline Int checkedAdd(Int a, Int b) {
  Int sum = 0;
  if (__builtin_add_overflow(a, b, &sum) || sum >= intLimit || sum <= -intLimit)
    throw IntOverflow();
  return sum;
}

inline Int checkedMul(Int a, Int b) {
  Int product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product >= intLimit || product <= -intLimit)
    throw IntOverflow();
  return product;
}

constexpr Int pow2(unsigned exponent) { return Int(1) << exponent; }
constexpr Int magnitude(Int a) { return a < 0 ? -a : a; }

/// Division that rounds down. The divisor is not zero.
constexpr Int floorDiv(Int a, Int b) {
  const Int quotient = a / b;
  return quotient * b != a && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}
constexpr Int floorMod(Int a, Int b) { return a - floorDiv(a, b) * b; }
constexpr Int ceilDiv(Int a, Int b) { return -floorDiv(-a, b); }

constexpr Int gcd(Int a, Int b) {
  while (b != 0) {
    const Int rest = a % b;
    a = b;
    b = rest;
  }
  return magnitude(a);
}

std::string toString(Int value);
/// Reads an optional minus sign and decimal digits.
std::optional<Int> parseInt(std::string_view text);

} // namespace kcheck
