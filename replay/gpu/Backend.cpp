#include "replay/gpu/Backend.h"

#include "analyzer/support/InputError.h"
#include "replay/gpu/Hoisting.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/IPO/Internalize.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

using namespace llvm;

namespace kcheck::replay::gpu {
namespace {

std::string findLibdevice() {
  if (std::optional<std::string> given = sys::Process::GetEnv("KCHECK_LIBDEVICE"))
    return *given;
  std::vector<std::string> roots;
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
    if (std::optional<std::string> root = sys::Process::GetEnv(variable))
      roots.push_back(*root);
  SmallString<128> nvcc;
  if (ErrorOr<std::string> found = sys::findProgramByName("nvcc");
      found && !sys::fs::real_path(*found, nvcc))
    roots.emplace_back(sys::path::parent_path(sys::path::parent_path(nvcc)));
  roots.insert(roots.end(), {"/usr/local/cuda", "/usr/lib/cuda"});
  for (const std::string &root : roots)
    if (std::string path = root + "/nvvm/libdevice/libdevice.10.bc"; sys::fs::exists(path))
      return path;
  throw InputError("the kernel needs libdevice.10.bc to run on a GPU: install the CUDA Toolkit, "
                   "or set CUDA_HOME or KCHECK_LIBDEVICE");
}

void linkLibdevice(Module &module) {
  const auto isWanted = [](const Function &function) {
    return function.isDeclaration() && !function.use_empty() &&
           function.getName().starts_with("__nv_");
  };
  if (none_of(module, isWanted))
    return;
  const std::string path = findLibdevice();
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> library = getLazyIRFileModule(path, diagnostic, module.getContext());
  if (!library)
    throw InputError("cannot read " + path + ": " + diagnostic.getMessage().str());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded))
    throw InputError("cannot link " + path);
}

/// The newest version of PTX that both the driver and LLVM know.
std::string ptxFeature(int driverVersion) {
  const int major = driverVersion / 1000, minor = driverVersion % 1000 / 10;
  if (major != 12)
    return major < 12 ? "+ptx78" : "+ptx88";
  return "+ptx8" + std::to_string(minor <= 5 ? minor : minor - 1);
}

/// The front end marks every float operation, unless the options forbid fusing.
bool mayFuse(const Module &module) {
  return any_of(module, [](const Function &function) {
    return any_of(instructions(function), [](const Instruction &instruction) {
      return isa<FPMathOperator>(instruction) && instruction.hasAllowContract();
    });
  });
}

std::unique_ptr<TargetMachine> makeTarget(Module &module, const Plan &plan) {
  [[maybe_unused]] static const bool isRegistered = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    return true;
  }();
  const Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target)
    throw std::logic_error(error);

  // The code is for this one device, so it may use the instructions that only its kind has.
  std::string processor = plan.arch;
  if (unsigned number = 0; !StringRef(processor).substr(3).getAsInteger(10, number) && number >= 90)
    processor += 'a';
  TargetOptions options;
  options.AllowFPOpFusion = mayFuse(module) ? FPOpFusion::Fast : FPOpFusion::Strict;
  std::unique_ptr<TargetMachine> machine(
      target->createTargetMachine(triple, processor, ptxFeature(plan.driverVersion), options,
                                  Reloc::PIC_, std::nullopt, CodeGenOptLevel::Aggressive));
  module.setTargetTriple(triple);
  module.setDataLayout(machine->createDataLayout());
  return machine;
}

/// Decides comparisons such as that of `tile[threadIdx.y][k]` with the tile's size, which LLVM's
/// own passes leave although they know the range.
struct FoldByRanges : PassInfoMixin<FoldByRanges> {
  static PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
    SmallVector<std::pair<ICmpInst *, bool>> decided;
    for (Instruction &instruction : instructions(function)) {
      auto *test = dyn_cast<ICmpInst>(&instruction);
      if (!test || !test->isUnsigned() || !test->getOperand(0)->getType()->isIntegerTy())
        continue;
      const auto range = [&](unsigned operand) {
        return evolution.getUnsignedRange(evolution.getSCEV(test->getOperand(operand)));
      };
      if (range(0).icmp(test->getPredicate(), range(1)))
        decided.emplace_back(test, true);
      else if (range(0).icmp(test->getInversePredicate(), range(1)))
        decided.emplace_back(test, false);
    }
    for (const auto &[test, holds] : decided)
      test->replaceAllUsesWith(ConstantInt::getBool(test->getContext(), holds));
    return PreservedAnalyses::none();
  }
};

void optimise(Module &module, TargetMachine &machine, bool hasChecks) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder passes(&machine);
  passes.registerModuleAnalyses(modules);
  passes.registerCGSCCAnalyses(components);
  passes.registerFunctionAnalyses(functions);
  passes.registerLoopAnalyses(loops);
  passes.crossRegisterProxies(loops, functions, components, modules);
  // One round frees counted loops of their overflow checks. Only then can the next see the ranges
  // of their counters, and drop the bounds checks that cannot fail.
  if (hasChecks) {
    ModulePassManager first =
        passes.buildModuleSimplificationPipeline(OptimizationLevel::O2, ThinOrFullLTOPhase::None);
    FunctionPassManager checks;
    checks.addPass(FoldByRanges());
    checks.addPass(InstCombinePass());
    checks.addPass(SimplifyCFGPass());
    checks.addPass(LoopSimplifyPass());
    checks.addPass(HoistChecks());
    first.addPass(createModuleToFunctionPassAdaptor(std::move(checks)));
    first.run(module, modules);
  }
  passes.buildPerModuleDefaultPipeline(OptimizationLevel::O3).run(module, modules);
}

void requireBodies(const Module &module) {
  constexpr StringLiteral systemCalls[] = {"vprintf", "malloc", "free", "__assertfail"};
  for (const Function &function : module)
    if (function.isDeclaration() && !function.isIntrinsic() && !function.use_empty() &&
        !is_contained(systemCalls, function.getName()))
      throw InputError("the kernel cannot run: it calls '" + demangle(function.getName()) +
                       "', which has no body");
}

} // namespace

std::string emitPtx(Module &module, const std::vector<std::string> &exported, const Plan &plan) {
  const std::unique_ptr<TargetMachine> machine = makeTarget(module, plan);
  linkLibdevice(module);
  for (Function &function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
    function.removeFnAttr(Attribute::OptimizeNone);
  }
  internalizeModule(
      module, [&](const GlobalValue &value) { return is_contained(exported, value.getName()); });
  std::string complaints;
  if (raw_string_ostream stream(complaints); verifyModule(module, &stream))
    throw std::logic_error("the instrumented kernel is malformed: " + complaints);
  optimise(module, *machine, plan.hasChecks);
  requireBodies(module);

  SmallString<0> ptx;
  raw_svector_ostream stream(ptx);
  legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile))
    throw std::logic_error("LLVM cannot emit PTX");
  passes.run(module);
  return std::string(ptx);
}

} // namespace kcheck::replay::gpu
