#include "replay/cpu/Jit.h"

#include "replay/cpu/CpuTarget.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

using namespace llvm;

namespace kcheck::replay::cpu {

namespace {

/// The register allocator takes quadratic time in the calls of one block.
void splitLongBlocks(Function &function) {
  constexpr unsigned longest = 256;
  std::vector<Instruction *> starts;
  for (BasicBlock &block : function)
    for (const auto [index, instruction] :
         enumerate(make_range(block.getFirstNonPHIIt(), block.end())))
      if (index % longest == longest - 1)
        starts.push_back(&instruction);
  for (Instruction *start : reverse(starts))
    start->getParent()->splitBasicBlock(start);
}

} // namespace

struct Jit::State {
  explicit State(std::unique_ptr<orc::ExecutorProcessControl> process)
      : session(std::move(process)), linker(session) {}
  ~State() { consumeError(session.endSession()); }

  orc::ExecutionSession session;
  orc::ObjectLinkingLayer linker;
  std::string linkErrors;
};

Jit::Jit() = default;
Jit::~Jit() = default;

Expected<Program::Entry> Jit::compile(Module &module) {
  static const bool lacksTarget = InitializeNativeTarget() || InitializeNativeTargetAsmPrinter();
  if (lacksTarget)
    return createStringError("LLVM has no back end for this processor");

  // The baseline processor, so that every machine computes the same.
  orc::JITTargetMachineBuilder builder{Triple(sys::getProcessTriple())};
  builder.setCodeGenOptLevel(CodeGenOptLevel::None).setRelocationModel(Reloc::PIC_);
  builder.setCodeModel(CodeModel::Small).getOptions().EnableFastISel = true;
  auto target = builder.createTargetMachine();
  if (!target)
    return target.takeError();
  module.setTargetTriple((*target)->getTargetTriple());
  module.setDataLayout((*target)->createDataLayout());
  std::string complaints;
  if (raw_string_ostream stream(complaints); verifyModule(module, &stream))
    return createStringError(complaints);
  splitLongBlocks(*module.getFunction(entryName));
  auto object = orc::SimpleCompiler(**target)(module);
  if (!object)
    return object.takeError();

  auto process = orc::SelfExecutorProcessControl::Create();
  if (!process)
    return process.takeError();
  state = std::make_unique<State>(std::move(*process));
  state->session.setErrorReporter(
      [this](Error error) { state->linkErrors += llvm::toString(std::move(error)); });
  orc::SymbolMap allowed;
  for (const std::vector<Symbol> &symbols : {hookSymbols(), arithmeticSymbols()})
    for (const auto &[name, address] : symbols)
      allowed[state->session.intern(name)] = {orc::ExecutorAddr::fromPtr(address),
                                              JITSymbolFlags::Exported};
  orc::JITDylib &library = state->session.createBareJITDylib("kernel");
  if (Error error = library.define(orc::absoluteSymbols(std::move(allowed))))
    return error;
  if (Error error = state->linker.add(library, std::move(*object)))
    return error;
  auto entry = state->session.lookup({&library}, entryName);
  if (!entry)
    return joinErrors(createStringError(state->linkErrors), entry.takeError());
  return entry->getAddress().toPtr<Program::Entry>();
}

} // namespace kcheck::replay::cpu
