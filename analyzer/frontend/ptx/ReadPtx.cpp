#include "analyzer/frontend/ptx/ReadPtx.h"

#include "analyzer/frontend/JoinedDescriptors.h"
#include "analyzer/frontend/Prepare.h"
#include "analyzer/frontend/ReadIr.h"
#include "analyzer/frontend/ptx/Divisions.h"
#include "analyzer/frontend/ptx/FatBinary.h"
#include "analyzer/frontend/ptx/Lift.h"
#include "analyzer/frontend/ptx/LostFacts.h"
#include "analyzer/frontend/ptx/Parameters.h"
#include "analyzer/frontend/ptx/Pointers.h"
#include "analyzer/launch/Toolchain.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include <set>

namespace kcheck::frontend::ptx {
namespace {

using llvm::StringRef;

/// Named metadata of a module that was lifted.
constexpr llvm::StringLiteral liftedMetadata = "kcheck.ptx";
/// The hardware looks at only 32 bits of a shared address.
constexpr llvm::StringLiteral dataLayout =
    "e-p3:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";

StringRef withoutSuffix(StringRef arch) { return arch.rtrim("af"); }

/// numba adds long ones to each kernel's name.
std::string withoutAbiTags(std::string name) {
  for (size_t tag = name.find("[abi:"); tag != std::string::npos; tag = name.find("[abi:", tag))
    name.erase(tag, StringRef(name).slice(tag, name.find(']', tag)).size() + 1);
  return name;
}

std::string chooseTarget(const Source &source, const std::vector<EmbeddedPtx> &embedded) {
  const std::string file = "'" + source.path + "'";
  std::set<std::string> targets;
  for (const EmbeddedPtx &module : embedded)
    targets.insert(module.target);
  if (targets.empty() && StringRef(source.path).ends_with_insensitive(".cubin"))
    throw InputError(file +
                     " carries no PTX, and kcheck does not read machine code; a cubin keeps "
                     "it only under -lineinfo, so add that, or give the output of nvcc -ptx");
  if (targets.empty())
    throw InputError(file + " carries no PTX, and kcheck does not read machine code; build it with "
                            "-arch=sm_NN, or add -gencode arch=compute_NN,code=compute_NN");
  const std::string listed = llvm::join(targets, ", ");
  if (source.arch.empty() && targets.size() > 1)
    throw InputError(file + " has PTX for " + listed + "; choose one with --arch");
  std::string arch =
      source.arch.empty() ? *targets.begin() : launch::firstArchitecture(source.arch);
  if (targets.contains(arch))
    return arch;
  for (const std::string &target : targets)
    if (withoutSuffix(target) == arch)
      return target;
  throw InputError(file + " has no PTX for " + arch + ", only for " + listed +
                   ", which may be other code; to check that, name it with --arch");
}

/// The producer is the first string of the debug info, which is listed byte by byte.
bool isWrittenByTriton(StringRef text) {
  constexpr size_t headerLength = 2000;
  std::string bytes;
  for (StringRef line :
       llvm::split(text.split(".debug_info").second.take_front(headerLength), '\n'))
    if (uint8_t byte = 0; line.consume_front(".b8 ") && !line.consumeInteger(10, byte))
      bytes += static_cast<char>(byte);
  return StringRef(bytes).contains("\1triton");
}

void setProducer(llvm::Function &function, StringRef producer) {
  constexpr unsigned producerOperand = 1;
  function.getSubprogram()->getUnit()->replaceOperandWith(
      producerOperand, llvm::MDString::get(function.getContext(), producer));
}

/// Brings the whole kernel into one function, in which addresses pass through no parameter's bytes.
void flatten(llvm::Function &function) {
  for (bool changed = true; changed;) {
    changed = inlineCalls(function);
    changed |= foldDefinedOperations(function);
    changed |= recoverPointers(function);
    changed |= splitLocals(function);
    changed |= promoteLocals(function);
  }
}

void requireValid(const llvm::Module &module, const File &file, const Function &kernel) {
  std::string problems;
  if (llvm::raw_string_ostream out(problems); llvm::verifyModule(module, &out))
    throw InputError("the kernel '" + kernel.name + "' in '" + file.path +
                     "' is not valid PTX: " + StringRef(problems).take_front(600).rtrim().str());
}

} // namespace

bool isPtx(StringRef text) {
  for (text = text.ltrim(); text.starts_with("//") || text.starts_with("/*"); text = text.ltrim())
    text = text.split(text.starts_with("//") ? "\n" : "*/").second;
  return text.starts_with(".version");
}

bool isFromPtx(const Kernel &kernel) {
  return kernel.module->getNamedMetadata(liftedMetadata) != nullptr;
}

struct Reader::Module {
  std::string text;
  File file;
  bool isTritons = false;
};

Reader::Reader(const Source &source, std::string text) : path(source.path) {
  add(source.path, std::move(text));
  const std::string &target = modules.front()->file.target;
  for (const std::string &arch : launch::namedArchitectures(source.arch))
    if (launch::isOlder(withoutSuffix(arch), withoutSuffix(target)))
      throw InputError("'" + path + "' is PTX for " + target + ", which does not run on " + arch);
}

Reader::Reader(const Source &source) : path(source.path) {
  std::vector<EmbeddedPtx> embedded = embeddedPtx(source.path);
  const std::string target = chooseTarget(source, embedded);
  for (const auto [index, module] : llvm::enumerate(embedded))
    if (module.target == target)
      add(path + "(" + std::to_string(index + 1) + "." + target + ".ptx)", std::move(module.text));
}

Reader::~Reader() = default;

void Reader::add(std::string name, std::string text) {
  Module &module = *modules.emplace_back(std::make_unique<Module>(std::move(text)));
  module.file = parseFile(std::move(name), module.text);
  module.isTritons = isWrittenByTriton(module.text);
}

Unit Reader::outline() const {
  Unit unit{.fromSource = false, .inputFiles = {path}};
  llvm::StringSet<> seen;
  for (const std::unique_ptr<Module> &module : modules)
    for (const Function &function : module->file.functions)
      if (function.isKernel && !function.body.empty() && seen.insert(function.name).second)
        unit.kernels.push_back({function.name, withoutAbiTags(nameOfSymbol(function.name))});
  return unit;
}

Kernel Reader::kernel(const KernelEntry &entry, const PointerKeys &stated) const {
  bool isTritons = false;
  const File *file = nullptr;
  const Function *source = nullptr;
  for (const std::unique_ptr<Module> &module : llvm::reverse(modules))
    if (const auto index = module->file.functionNamed.find(entry.symbol);
        index != module->file.functionNamed.end())
      if (const Function &each = module->file.functions[index->second];
          each.isKernel && !each.body.empty()) {
        isTritons = module->isTritons;
        file = &module->file;
        source = &each;
      }

  Unit unit{.context = std::make_shared<llvm::LLVMContext>(),
            .fromSource = false,
            .isOptimised = !file->isDebugBuild};
  unit.module = std::make_shared<llvm::Module>(file->path, *unit.context);
  unit.module->setTargetTriple(llvm::Triple("nvptx64-nvidia-cuda"));
  unit.module->setDataLayout(dataLayout);
  unit.module->getOrInsertNamedMetadata(liftedMetadata);
  llvm::Function &lifted = liftKernel(*file, *source, *unit.module);
  requireValid(*unit.module, *file, *source);
  flatten(lifted);
  restoreDivisions(lifted);
  llvm::Function &typed = typeParameters(lifted, *source, stated);
  allowForLostFacts(typed);
  rebuildJoinedDescriptors(typed);

  KernelEntry described{entry.symbol, entry.name, signatureOf(typed, stated)};
  if (isTritons)
    setProducer(typed, "triton");
  showElements(typed);
  unit.variables = variablesOf(*unit.module);
  // Where variables lie depends on whether the file has other kernels.
  unit.kernels.resize(1 + llvm::any_of(file->functions, [&](const Function &other) {
                        return other.isKernel && &other != source;
                      }));
  return prepare(unit, described);
}

} // namespace kcheck::frontend::ptx
