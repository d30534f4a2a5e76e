#include "analyzer/frontend/ApplyFloatMode.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

void useFastFunctions(Module &module) {
  for (const std::string name :
       {"sinf", "cosf", "tanf", "sincosf", "logf", "log2f", "log10f", "expf", "exp10f", "powf"})
    if (Function *exact = module.getFunction("__nv_" + name); exact && exact->isDeclaration())
      exact->replaceAllUsesWith(
          module.getOrInsertFunction("__nv_fast_" + name, exact->getFunctionType()).getCallee());
}

FastMathFlags licencesOf(const Function &function) {
  const auto says = [&](StringRef name) {
    return function.getFnAttribute(name).getValueAsString() == "true";
  };
  FastMathFlags flags;
  flags.setFast(says("unsafe-fp-math"));
  flags.setNoNaNs(says("no-nans-fp-math"));
  flags.setNoInfs(says("no-infs-fp-math"));
  flags.setNoSignedZeros(flags.noSignedZeros() || says("no-signed-zeros-fp-math"));
  flags.setApproxFunc(flags.approxFunc() || says("approx-func-fp-math"));
  return flags;
}

void replace(Instruction &instruction, Value *replacement) {
  instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

void approximateDivision(Instruction &division, const launch::FloatMode &mode) {
  const bool roughly = division.hasApproxFunc() || division.hasAllowReciprocal() ||
                       (mode.fastFunctions && !mode.preciseDivision);
  if (!roughly && mode.preciseDivision)
    return;
  if (!division.getType()->isFloatTy()) {
    division.setHasApproxFunc(true);
    return;
  }
  const bool flushes =
      division.getFunction()->getDenormalMode(APFloat::IEEEsingle()).outputsAreZero();
  const Intrinsic::ID id =
      roughly ? (flushes ? Intrinsic::nvvm_div_approx_ftz_f : Intrinsic::nvvm_div_approx_f)
              : (flushes ? Intrinsic::nvvm_div_full_ftz : Intrinsic::nvvm_div_full);
  replace(division, IRBuilder<>(&division).CreateIntrinsic(
                        id, {}, {division.getOperand(0), division.getOperand(1)}, &division));
}

/// Left to libdevice, it is always approximate under LLVM, whatever nvcc would do.
void chooseRoot(CallInst &call, bool precise) {
  if (call.getIntrinsicID() == Intrinsic::sqrt) {
    call.setHasApproxFunc(call.hasApproxFunc() || !precise);
  } else if (call.getCalledOperand()->getName() == "__nv_sqrtf" && call.arg_size() == 1 &&
             call.getArgOperand(0)->getType() == call.getType()) {
    FastMathFlags flags;
    flags.setApproxFunc(!precise);
    replace(call,
            IRBuilder<>(&call).CreateUnaryIntrinsic(Intrinsic::sqrt, call.getArgOperand(0), flags));
  }
}

/// The `float` that a double is exactly, if the code shows one.
Value *asSingle(Value *number, IRBuilder<> &builder) {
  Value *inner = nullptr;
  if (match(number, m_FPExt(m_Value(inner))))
    return inner->getType()->isFloatTy() ? inner : nullptr;
  if (match(number, m_FNeg(m_Value(inner)))) {
    Value *single = asSingle(inner, builder);
    return single ? builder.CreateFNeg(single) : nullptr;
  }
  const auto *constant = dyn_cast<ConstantFP>(number);
  if (!constant)
    return nullptr;
  APFloat value = constant->getValue();
  bool inexact = false;
  value.convert(APFloat::IEEEsingle(), APFloat::rmNearestTiesToEven, &inexact);
  return inexact || value.isDenormal() ? nullptr : ConstantFP::get(builder.getFloatTy(), value);
}

/// What an optimiser makes of an instruction, where that has the same value but may then be fused:
/// `float y = a * b - 0.5` needs no doubles, and `a * b * -1` is one product.
Value *simplified(Instruction &instruction) {
  if (!instruction.getType()->isFloatTy())
    return nullptr;
  IRBuilder<> builder(&instruction);
  Value *operand = nullptr;
  const APFloat *factor = nullptr;
  if (match(&instruction, m_c_FMul(m_Value(operand), m_APFloat(factor))) ||
      match(&instruction, m_FDiv(m_Value(operand), m_APFloat(factor)))) {
    if (!match(operand, m_FMul(m_Value(), m_Value())) || !abs(*factor).isExactlyValue(1))
      return nullptr;
    return factor->isNegative() ? builder.CreateFNeg(operand) : operand;
  }
  if (!match(&instruction, m_FPTrunc(m_Value(operand))))
    return nullptr;
  auto *wide = dyn_cast<BinaryOperator>(operand);
  if (!wide) {
    Value *single = asSingle(operand, builder);
    return isa_and_present<BinaryOperator>(single) ? single : nullptr;
  }
  Value *left = asSingle(wide->getOperand(0), builder);
  Value *right = left ? asSingle(wide->getOperand(1), builder) : nullptr;
  if (!right)
    return nullptr;
  if (wide->getOpcode() != Instruction::FDiv)
    return builder.CreateBinOpFMF(wide->getOpcode(), left, right, wide);
  // Other divisions stay exact, whatever the options say of floats.
  APFloat reciprocal(0.0F);
  return match(right, m_APFloat(factor)) && factor->getExactInverse(&reciprocal)
             ? builder.CreateFMulFMF(left, ConstantFP::get(left->getType(), reciprocal), wide)
             : nullptr;
}

void applyTo(Function &function, const launch::FloatMode &mode, bool fromSource) {
  if (mode.flushes || function.getFnAttribute("nvptx-f32ftz").getValueAsString() == "true")
    function.addFnAttr("denormal-fp-math-f32", DenormalMode::getPreserveSign().str());
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (Value *simpler = simplified(instruction))
      replace(instruction, simpler);
  // IR does not say whether its back end fuses; those of Triton and XLA do.
  FastMathFlags licences = licencesOf(function);
  licences.setAllowContract(mode.fuses);
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (!isa<FPMathOperator>(instruction))
      continue;
    if (fromSource)
      instruction.copyFastMathFlags(licences);
    else
      instruction.setFastMathFlags(licences);
    if (!instruction.getType()->getScalarType()->isFloatTy())
      continue;
    if (instruction.getOpcode() == Instruction::FDiv)
      approximateDivision(instruction, mode);
    else if (auto *call = dyn_cast<CallInst>(&instruction))
      chooseRoot(*call, mode.preciseRoot);
  }
}

} // namespace

void applyFloatMode(Kernel &kernel, const launch::FloatMode &mode) {
  Module &module = *kernel.module;
  if (mode.flushes)
    module.setModuleFlag(Module::Override, "nvvm-reflect-ftz", 1U);
  if (mode.fastFunctions)
    useFastFunctions(module);
  for (Function &function : module)
    if (!function.isDeclaration())
      applyTo(function, mode, kernel.fromSource);
}

} // namespace kcheck::frontend
