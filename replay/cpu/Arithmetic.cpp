#include "replay/cpu/Jit.h"

#include <llvm/ADT/APFloat.h>

#include <bit>
#include <cmath>

using llvm::APFloat;

namespace kcheck::replay::cpu {
namespace {

// Both 16-bit formats travel in the low bits of a floating-point register.
float extendHalf(float half) {
  const llvm::APInt bits(16, std::bit_cast<uint32_t>(half) & 0xffff);
  return APFloat(APFloat::IEEEhalf(), bits).convertToFloat();
}

template <class Real, APFloat::Semantics Format>
float narrow(Real real) {
  APFloat value(real);
  bool inexact = false;
  value.convert(APFloat::EnumToSemantics(Format), APFloat::rmNearestTiesToEven, &inexact);
  return std::bit_cast<float>(static_cast<uint32_t>(value.bitcastToAPInt().getZExtValue()));
}

template <class Integer>
Integer quotient(Integer left, Integer right) {
  return left / right;
}

template <class Integer>
Integer rest(Integer left, Integer right) {
  return left % right;
}

} // namespace

std::vector<Symbol> arithmeticSymbols() {
  using Unary = double(double);
  using Binary = double(double, double);
  return {
      symbol("__extendhfsf2", extendHalf),
      symbol("__truncsfhf2", narrow<float, APFloat::S_IEEEhalf>),
      symbol("__truncdfhf2", narrow<double, APFloat::S_IEEEhalf>),
      symbol("__truncsfbf2", narrow<float, APFloat::S_BFloat>),
      symbol("__truncdfbf2", narrow<double, APFloat::S_BFloat>),
      symbol("__divti3", quotient<__int128>),
      symbol("__udivti3", quotient<unsigned __int128>),
      symbol("__modti3", rest<__int128>),
      symbol("__umodti3", rest<unsigned __int128>),
      symbol("floorf", floorf),
      symbol<Unary>("floor", floor),
      symbol("ceilf", ceilf),
      symbol<Unary>("ceil", ceil),
      symbol("truncf", truncf),
      symbol<Unary>("trunc", trunc),
      symbol("rintf", rintf),
      symbol<Unary>("rint", rint),
      symbol("nearbyintf", rintf),
      symbol<Unary>("nearbyint", rint),
      symbol("roundevenf", rintf),
      symbol<Unary>("roundeven", rint),
      symbol("roundf", roundf),
      symbol<Unary>("round", round),
      symbol("fminf", fminf),
      symbol<Binary>("fmin", fmin),
      symbol("fmaxf", fmaxf),
      symbol<Binary>("fmax", fmax),
      symbol("fmodf", fmodf),
      symbol<Binary>("fmod", fmod),
      symbol<Unary>("exp", exp),
      symbol<Unary>("exp2", exp2),
      symbol<Unary>("exp10", exp10),
      symbol<Unary>("log", log),
      symbol<Unary>("log2", log2),
      symbol<Unary>("log10", log10),
      symbol<Unary>("tanh", tanh),
      symbol("fmaf", fmaf),
      symbol<double(double, double, double)>("fma", fma),
  };
}

} // namespace kcheck::replay::cpu
