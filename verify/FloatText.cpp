#include "verify/FloatText.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <array>
#include <charconv>
#include <cmath>

namespace kcheck::verify {
namespace {

using Format = term::FloatFormat;

std::string printed(auto value, auto... format) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value, format...).ptr};
}

/// Never looks like an integer.
std::string shortest(auto value) {
  if (std::isnan(value))
    return "nan";
  constexpr double leastPlain = 1e-4, greatestPlain = 1e7;
  const bool isPlain =
      value == 0 || (std::abs(value) >= leastPlain && std::abs(value) < greatestPlain);
  const std::string text =
      printed(value, isPlain ? std::chars_format::fixed : std::chars_format::scientific);
  return isPlain && text.find('.') == std::string::npos ? text + ".0" : text;
}

/// The number of the fewest digits that rounds to the same float.
double withFewestDigits(double value, Format format) {
  for (int decimals = 0; std::isfinite(value); ++decimals)
    if (double rounded = 0;
        llvm::to_float(printed(value, std::chars_format::scientific, decimals), rounded) &&
        fromDouble(format, rounded) == fromDouble(format, value))
      return rounded;
  return value;
}

/// Exact, since it takes few digits.
std::string byteText(uint64_t bits, const llvm::fltSemantics &format) {
  return shortest(llvm::APFloat(format, llvm::APInt(8, bits)).convertToDouble());
}

} // namespace

std::string floatText(Int bits, Format format) {
  const double value = toDouble(format, floorMod(bits, pow2(bitWidth(format))));
  if (format == Format::Single)
    return shortest(static_cast<float>(value));
  return shortest(format == Format::Double ? value : withFewestDigits(value, format));
}

std::string floatText(Int bits, uint64_t bytes) {
  if (bytes == 4 || bytes == 8)
    return floatText(bits, bytes == 4 ? Format::Single : Format::Double);
  if (bytes != 1 && bytes != 2)
    return "";
  const auto low = static_cast<uint64_t>(floorMod(bits, pow2(8 * bytes)));
  const auto [one, other] =
      bytes == 2 ? std::pair(floatText(low, Format::Half), floatText(low, Format::BFloat))
                 : std::pair(byteText(low, llvm::APFloat::Float8E4M3FN()),
                             byteText(low, llvm::APFloat::Float8E5M2()));
  if (one == other)
    return one;
  return "0x" + llvm::utohexstr(low, true, 2 * bytes) + " (" + one +
         (bytes == 2 ? " as f16, " + other + " as bf16)" : " as e4m3, " + other + " as e5m2)");
}

std::optional<Format> formatOf(const launch::ElementType &type) {
  return llvm::StringSwitch<std::optional<Format>>(type.name)
      .Case("f16", Format::Half)
      .Case("bf16", Format::BFloat)
      .Case("f32", Format::Single)
      .Case("f64", Format::Double)
      .Default(std::nullopt);
}

} // namespace kcheck::verify
