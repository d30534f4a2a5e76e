#include "driver/run/KernelSources.h"

#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/run/RealCompilation.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Function.h>
#include <llvm/Support/FileSystem.h>

namespace kcheck::run {
namespace {

/// "ns::reduce<float, 256>" for a mangled symbol; else the symbol.
std::string nameInSource(const std::string &symbol) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()))
    return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(
      demangler.getFunctionName(nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

/// A name alone also finds an overload, and a kernel of another namespace.
bool isSameKernel(const verify::CompiledKernel &kernel, const std::string &symbol) {
  return llvm::demangle(kernel.prepared().function->getName()) == llvm::demangle(symbol);
}

} // namespace

KernelSources::Kernel KernelSources::findSymbol(frontend::Source source,
                                                const std::string &symbol) {
  batch::Compilation &compiled = compilations.of(source);
  if (!compiled.error().empty())
    throw InputError(compiled.error());
  // Compilers mangle the names of static kernels differently, and NVRTC instantiates templates that
  // the source does not.
  const std::string name = nameInSource(symbol);
  for (const std::string &spelling : {symbol, name}) {
    try {
      return compiled.kernel(spelling);
    } catch (const InputError &) {
      continue;
    }
  }
  const llvm::StringRef stem = llvm::StringRef(name).split('<').first;
  const std::string text = source.text ? *source.text : readFile(source.path);
  if (stem == name || !llvm::StringRef(text).contains(stem.substr(stem.rfind(':') + 1)))
    return nullptr;
  source.wantedKernels = {name};
  return compilations.of(source, name).kernel(name);
}

KernelSources::Kernel KernelSources::findInGivenSources(const shim::Message &identity) {
  const std::string &symbol = identity.text("symbol");
  Kernel found;
  std::optional<InputError> failure;
  for (const std::string &path : settings.sources) {
    Kernel kernel;
    try {
      kernel = findSymbol(givenSource(path, identity, settings), symbol);
    } catch (const InputError &error) {
      failure = failure.value_or(error);
    }
    if (!kernel || !isSameKernel(*kernel, symbol))
      continue;
    if (!found) {
      found = kernel;
      continue;
    }
    // A header may give several files one kernel.
    const SourceLocation first = frontend::locateKernel(found->prepared()),
                         second = frontend::locateKernel(kernel->prepared());
    if (first.line != second.line || !llvm::sys::fs::equivalent(first.file, second.file))
      throw InputError("both " + first.file + " and " + second.file + " define it");
  }
  if (!found && failure)
    throw InputError(*failure);
  return found;
}

std::vector<Reading> KernelSources::readingsOfPrebuilt(const Kernel &kernel,
                                                       const shim::Message &identity,
                                                       const std::vector<std::string> &flags) {
  requireSameCode(*kernel, identity);
  std::vector<Reading> readings{{kernel}};
  for (const auto &[source, hint] : alternativesTo(*kernel, identity, flags))
    readings.push_back({compilations.of(source, kernel->name).kernel(kernel->name), hint});
  return readings;
}

std::vector<Reading> KernelSources::find(const shim::Message &identity) {
  const std::string &symbol = identity.text("symbol");
  if (symbol.empty()) {
    frontend::Source source = sourceIn(identity, settings);
    source.wantedKernels = {identity.text("name")};
    // The library's caller may have edited the file, and loads it again for that reason.
    compilations.clear();
    const Kernel kernel = compilations.of(source).kernel(identity.text("name"));
    if (identity.number("compiled_for") == 0)
      return {{kernel}};
    return readingsOfPrebuilt(kernel, identity, identity.all("flag"));
  }
  const bool bringsSource = !identity.all("path").empty();
  const Kernel kernel = bringsSource ? findSymbol(sourceIn(identity, settings), symbol)
                                     : findInGivenSources(identity);
  if (!kernel)
    return {};
  if (bringsSource)
    return {{kernel}};
  return readingsOfPrebuilt(kernel, identity, settings.flags);
}

} // namespace kcheck::run
