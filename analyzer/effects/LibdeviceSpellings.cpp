#include "analyzer/effects/Spellings.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

/// An opcode alone takes the result and the arguments in order.
StringRef fixedSpelling(StringRef name) {
  static const StringMap<StringRef> spellings = {
      {"min", "min.s32"},
      {"umin", "min.u32"},
      {"llmin", "min.s64"},
      {"ullmin", "min.u64"},
      {"max", "max.s32"},
      {"umax", "max.u32"},
      {"llmax", "max.s64"},
      {"ullmax", "max.u64"},
      {"abs", "abs.s32"},
      {"llabs", "abs.s64"},
      {"mul24", "mul24.lo.s32"},
      {"umul24", "mul24.lo.u32"},
      {"mulhi", "mul.hi.s32"},
      {"umulhi", "mul.hi.u32"},
      {"mul64hi", "mul.hi.s64"},
      {"umul64hi", "mul.hi.u64"},
      {"sad", "sad.s32"},
      {"usad", "sad.u32"},
      {"popc", "popc.b32"},
      {"popcll", "popc.b64"},
      {"clz", "clz.b32"},
      {"clzll", "clz.b64"},
      {"brev", "brev.b32"},
      {"brevll", "brev.b64"},
      {"byte_perm", "and.b32 $0, $3, 0x7777; prmt.b32 $0, $1, $2, $0;"},
      {"hadd", "xor.b32 $0, $1, $2; shr.s32 $0, $0, 1; and.b32 $1, $1, $2; add.s32 $0, $1, $0;"},
      {"uhadd", "xor.b32 $0, $1, $2; shr.u32 $0, $0, 1; and.b32 $1, $1, $2; add.u32 $0, $1, $0;"},
      {"rhadd", "xor.b32 $0, $1, $2; shr.s32 $0, $0, 1; or.b32 $1, $1, $2; sub.s32 $0, $1, $0;"},
      {"urhadd", "xor.b32 $0, $1, $2; shr.u32 $0, $0, 1; or.b32 $1, $1, $2; sub.u32 $0, $1, $0;"},
      {"int_as_float", "mov.b32"},
      {"uint_as_float", "mov.b32"},
      {"float_as_int", "mov.b32"},
      {"float_as_uint", "mov.b32"},
      {"longlong_as_double", "mov.b64"},
      {"double_as_longlong", "mov.b64"},
      {"hiloint2double", "mov.b64 $0, {$2, $1};"},
      {"double2loint", "mov.b64 {$0, _}, $1;"},
      {"double2hiint", "mov.b64 {_, $0}, $1;"},
      {"half2float", "cvt.f32.f16"},
      {"floorf", "cvt.rmi.f32.f32"},
      {"floor", "cvt.rmi.f64.f64"},
      {"ceilf", "cvt.rpi.f32.f32"},
      {"ceil", "cvt.rpi.f64.f64"},
      {"truncf", "cvt.rzi.f32.f32"},
      {"trunc", "cvt.rzi.f64.f64"},
      {"rintf", "cvt.rni.f32.f32"},
      {"rint", "cvt.rni.f64.f64"},
      {"nearbyintf", "cvt.rni.f32.f32"},
      {"nearbyint", "cvt.rni.f64.f64"},
      {"llrintf", "cvt.rni.s64.f32"},
      {"llrint", "cvt.rni.s64.f64"},
      {"saturatef", "cvt.sat.f32.f32"},
      {"fabsf", "abs.f32"},
      {"fabs", "abs.f64"},
      {"fminf", "min.f32"},
      {"fmin", "min.f64"},
      {"fmaxf", "max.f32"},
      {"fmax", "max.f64"},
      {"copysignf", "copysign.f32 $0, $2, $1;"},
      {"copysign", "copysign.f64 $0, $2, $1;"},
      {"fmaf", "fma.rn.f32"},
      {"fmaf_rn", "fma.rn.f32"},
      {"fmaf_ieee_rn", "fma.rn.f32"},
      {"fma", "fma.rn.f64"},
      {"fma_rn", "fma.rn.f64"},
      {"fadd_rn", "add.rn.f32"},
      {"dadd_rn", "add.rn.f64"},
      {"fsub_rn", "sub.rn.f32"},
      {"dsub_rn", "sub.rn.f64"},
      {"fmul_rn", "mul.rn.f32"},
      {"dmul_rn", "mul.rn.f64"},
      {"fdiv_rn", "div.rn.f32"},
      {"ddiv_rn", "div.rn.f64"},
      {"fast_fdividef", "div.approx.f32"},
      {"frcp_rn", "rcp.rn.f32"},
      {"drcp_rn", "rcp.rn.f64"},
      {"sqrtf", "sqrt.rn.f32"},
      {"fsqrt_rn", "sqrt.rn.f32"},
      {"sqrt", "sqrt.rn.f64"},
      {"dsqrt_rn", "sqrt.rn.f64"},
      {"isnanf", "testp.notanumber.f32"},
      {"isnand", "testp.notanumber.f64"},
      {"isinff", "testp.infinite.f32"},
      {"isinfd", "testp.infinite.f64"},
      {"finitef", "testp.finite.f32"},
      {"isfinited", "testp.finite.f64"},
      {"signbitf", "shr.u32 $0, $1, 31;"},
      {"cvta_generic_to_global_impl", "cvta.to.global.u64"},
      {"cvta_generic_to_shared_impl", "cvta.to.shared.u64"},
      {"cvta_generic_to_constant_impl", "cvta.to.const.u64"},
      {"cvta_generic_to_local_impl", "cvta.to.local.u64"},
      {"cvta_global_to_generic_impl", "cvta.global.u64"},
      {"cvta_shared_to_generic_impl", "cvta.shared.u64"},
      {"cvta_constant_to_generic_impl", "cvta.const.u64"},
      {"cvta_local_to_generic_impl", "cvta.local.u64"},
      {"isGlobal_impl", "isspacep.global"},
      {"isShared_impl", "isspacep.shared"},
      {"isConstant_impl", "isspacep.const"},
      {"isLocal_impl", "isspacep.local"},
  };
  return spellings.lookup(name);
}

StringRef ptxType(StringRef name) {
  return StringSwitch<StringRef>(name)
      .Case("int", "s32")
      .Case("uint", "u32")
      .Case("ll", "s64")
      .Case("ull", "u64")
      .Case("half", "f16")
      .Case("float", "f32")
      .Case("double", "f64")
      .Default("");
}

} // namespace

std::optional<std::string> spellLibdevice(StringRef name, const FunctionType &type) {
  if (StringRef fixed = fixedSpelling(name); !fixed.empty())
    return fixed.ends_with(";") ? fixed.str() : spellPlainly(fixed, type);
  // float2int_rd and the like.
  auto [types, mode] = name.split('_');
  StringRef from = ptxType(types.split('2').first), to = ptxType(types.split('2').second);
  StringRef rounding = StringSwitch<StringRef>(mode)
                           .Cases({"rn", "rz"}, mode)
                           .Case("rd", "rm")
                           .Case("ru", "rp")
                           .Default("");
  if (from.empty() || to.empty() || rounding.empty())
    return std::nullopt;
  return spellPlainly(spellConversion(to, from, rounding), type);
}

} // namespace kcheck::effects
