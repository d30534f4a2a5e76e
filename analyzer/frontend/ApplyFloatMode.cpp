#include "analyzer/frontend/ApplyFloatMode.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

namespace kcheck::frontend {
namespace {

using namespace llvm;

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

void applyTo(Function &function, const launch::FloatMode &mode, bool fromSource) {
  if (mode.flushes || function.getFnAttribute("nvptx-f32ftz").getValueAsString() == "true")
    function.addFnAttr("denormal-fp-math-f32", DenormalMode::getPreserveSign().str());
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
