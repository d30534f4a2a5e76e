#include "replay/cpu/Calls.h"

#include <llvm/IR/Intrinsics.h>

using namespace llvm;

namespace kcheck::replay::cpu {

bool isExactIntrinsic(const CallBase &call) {
  using namespace Intrinsic;
  constexpr ID exact[] = {
      smin, smax, umin, umax, Intrinsic::abs, scmp, ucmp, ctpop, ctlz, cttz, bswap, bitreverse,
      fshl, fshr, sadd_sat, ssub_sat, uadd_sat, usub_sat, sadd_with_overflow, ssub_with_overflow,
      smul_with_overflow, uadd_with_overflow, usub_with_overflow, umul_with_overflow, fptosi_sat,
      fptoui_sat, Intrinsic::fabs, Intrinsic::copysign, Intrinsic::sqrt, Intrinsic::fma, fmuladd,
      Intrinsic::floor, Intrinsic::ceil, Intrinsic::trunc, Intrinsic::rint, Intrinsic::nearbyint,
      Intrinsic::round, Intrinsic::roundeven, Intrinsic::minnum, Intrinsic::maxnum,
      Intrinsic::minimum, Intrinsic::maximum, Intrinsic::minimumnum, Intrinsic::maximumnum,
      // Only computeElementaryFunctions() puts these in.
      Intrinsic::exp, Intrinsic::exp2, Intrinsic::exp10, Intrinsic::log, Intrinsic::log2,
      Intrinsic::log10, Intrinsic::tanh, is_fpclass, expect, ptrmask, vector_reduce_add,
      vector_reduce_mul, vector_reduce_and, vector_reduce_or, vector_reduce_xor, vector_reduce_smin,
      vector_reduce_smax, vector_reduce_umin, vector_reduce_umax};
  return is_contained(exact, call.getIntrinsicID());
}

} // namespace kcheck::replay::cpu
