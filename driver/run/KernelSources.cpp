#include "driver/run/KernelSources.h"

#include "analyzer/frontend/SameCode.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/run/RealCompilation.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Function.h>
#include <llvm/Support/FileSystem.h>

#include <set>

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

std::vector<Build> KernelSources::buildsByToolchain(const Kernel &likeliest) {
  const auto read = [&](const launch::Launch &launch) {
    frontend::Source source = likeliest->source;
    source.flags = launch.flags;
    source.arch = launch.arch;
    return compilations.of(source, likeliest->name).reading(likeliest->name);
  };
  const launch::Launch known{.flags = likeliest->source.flags, .arch = likeliest->source.arch};
  const batch::Readings readings(known, read(known), read, [] { return true; });

  std::vector<Build> builds{{likeliest}};
  std::set<std::string> codes;
  if (readings.all.size() > 1)
    codes.insert(frontend::codeDigest(likeliest->prepared()));
  for (const batch::Reading &other : llvm::drop_begin(readings.all)) {
    const bool fits = other.kernel && other.kernel->signature() == likeliest->signature();
    if (fits ? codes.insert(frontend::codeDigest(other.kernel->prepared())).second
             : !readings.isImpossible(other))
      builds.push_back({fits ? other.kernel : nullptr,
                        "it may have been built for " +
                            launch::describe(other.toolchains.front(), readings.respects) +
                            "; state its build among the flags",
                        true});
  }
  for (const std::string &macro : llvm::make_first_range(readings.openMacros))
    builds.push_back(
        {nullptr, "it may have been built with or without " + macro + "; state that with -D or -U",
         true});
  return builds;
}

std::vector<Build> KernelSources::buildsOfPrebuilt(const Kernel &likeliest,
                                                   const shim::Message &identity) {
  std::vector<Build> builds = buildsByToolchain(likeliest);
  if (builds.size() == 1)
    requireSameCode(*likeliest, identity);
  for (const Build &build : std::vector(builds)) {
    if (!build.kernel)
      continue;
    for (const std::vector<std::string> &mode : otherFloatModes(*build.kernel)) {
      frontend::Source source = build.kernel->source;
      llvm::append_range(source.flags, mode);
      builds.push_back({compilations.of(source, likeliest->name).kernel(likeliest->name),
                        "it may have been built with " + mode.front() +
                            "; state its float flags, or -ftz=false for none"});
    }
  }
  return builds;
}

std::vector<Build> KernelSources::findInSources(const shim::Message &identity) {
  const std::string &symbol = identity.text("symbol");
  if (symbol.empty()) {
    frontend::Source source = sourceIn(identity, settings);
    source.wantedKernels = {identity.text("name")};
    // The library's caller may have edited the file, and loads it again for that reason.
    compilations.clear();
    const Kernel kernel = compilations.of(source).kernel(identity.text("name"));
    if (identity.number("compiled_for") == 0)
      return {{kernel}};
    return buildsOfPrebuilt(kernel, identity);
  }
  const bool bringsSource = !identity.all("path").empty();
  const Kernel kernel = bringsSource ? findSymbol(sourceIn(identity, settings), symbol)
                                     : findInGivenSources(identity);
  if (!kernel)
    return {};
  return bringsSource ? buildsByToolchain(kernel) : buildsOfPrebuilt(kernel, identity);
}

std::vector<Build> KernelSources::find(const shim::Message &identity) {
  // A source has names, lines and signed overflow, all of which PTX has lost.
  std::vector<Build> builds;
  std::optional<InputError> failure;
  try {
    builds = findInSources(identity);
  } catch (const InputError &error) {
    failure = error;
  }
  if (builds.size() == 1)
    return builds;
  const std::optional<frontend::Source> ptx = runningPtx.find(identity);
  if (!ptx && failure)
    throw InputError(*failure);
  if (!ptx)
    return builds;
  const std::string cause = failure ? failure->what() : builds.empty() ? "" : builds[1].hint;
  return {{.kernel = compilations.of(*ptx).kernel(identity.text("symbol")),
           .hint = cause.empty() ? "" : "its PTX is read, and not its source: " + cause}};
}

} // namespace kcheck::run
