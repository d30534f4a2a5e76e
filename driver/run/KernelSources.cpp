#include "driver/run/KernelSources.h"

#include "analyzer/frontend/Toolkit.h"
#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/support/Digest.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/Path.h>

namespace kcheck::run {
namespace {

void setFlags(frontend::Source &source, const std::vector<std::string> &flags,
              const std::string &folder) {
  launch::CompilerFlags normal = launch::normalizeCompilerFlags(flags, folder);
  source.flags = std::move(normal.flags);
  if (!normal.arch.empty())
    source.arch = normal.arch;
}

/// "ns::reduce<float, 256>" for a mangled symbol; else the symbol.
std::string nameInSource(const std::string &symbol) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()))
    return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(
      demangler.getFunctionName(nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

} // namespace

frontend::Source KernelSources::sourceIn(const shim::Message &request) const {
  const std::string &folder = request.text("folder");
  frontend::Source source{.path = request.text("path"), .arch = request.text("arch")};
  if (!request.all("text").empty())
    source.text = request.text("text");
  else
    source.path = resolvePath(folder, source.path);
  if (request.number("nvrtc") == 0) {
    setFlags(source, request.all("flag"), folder);
    return source;
  }

  const std::string stem = llvm::sys::path::stem(source.path).str();
  source.path = (stem.empty() || stem.front() == '.' ? "nvrtc" : stem) + ".cu";
  setFlags(source, request.all("flag"), folder);
  // NVRTC has part of the Toolkit's headers built in, so its callers may name an incomplete set.
  std::erase_if(source.flags, [](const std::string &flag) {
    const std::string include(launch::pathInFlag(flag));
    return !include.empty() && frontend::isToolkitIncludeFolder(include);
  });
  // Headers choose their half type by these. The Toolkit's own do not compile as NVRTC's, so that
  // macro is only for a source that asks.
  const int64_t version = request.number("driver");
  source.flags.push_back("-D__CUDACC_VER_MAJOR__=" + std::to_string(version / 1000));
  source.flags.push_back("-D__CUDACC_VER_MINOR__=" + std::to_string(version % 1000 / 10));
  if (request.text("text").find("__CUDACC_RTC__") != std::string::npos)
    source.flags.emplace_back("-D__CUDACC_RTC__");
  const std::vector<std::string> headers = request.all("header"),
                                 names = request.all("header_name");
  if (headers.empty())
    return source;
  const std::string include =
      settings.scratchFolder + "/" + digest(llvm::join(names, "\n") + llvm::join(headers, "\n"));
  for (const auto [name, header] : llvm::zip(names, headers))
    if (!llvm::StringRef(name).contains(".."))
      writeFile(include + "/" + name, header);
  source.flags.insert(source.flags.begin(), "-I" + include);
  return source;
}

std::shared_ptr<verify::CompiledKernel> KernelSources::findSymbol(frontend::Source source,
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

std::shared_ptr<verify::CompiledKernel> KernelSources::find(const shim::Message &request) {
  const std::string &symbol = request.text("symbol");
  if (symbol.empty()) {
    frontend::Source source = sourceIn(request);
    source.wantedKernels = {request.text("name")};
    // The library's caller may have edited the file, and loads it again for that reason.
    compilations.clear();
    return compilations.of(source).kernel(request.text("name"));
  }
  if (!request.all("path").empty())
    return findSymbol(sourceIn(request), symbol);

  for (const std::string &path : settings.sources) {
    frontend::Source source{.path = path, .arch = request.text("arch")};
    setFlags(source, settings.flags, "");
    if (auto found = findSymbol(source, symbol))
      return found;
  }
  return nullptr;
}

} // namespace kcheck::run
