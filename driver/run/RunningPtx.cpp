#include "driver/run/RunningPtx.h"

#include "analyzer/frontend/ptx/FatBinary.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/run/RealCompilation.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::run {
namespace {

bool namesKernel(llvm::StringRef ptx, llvm::StringRef symbol) {
  while (!(ptx = ptx.split(".entry").second.ltrim()).empty())
    if (ptx.take_until([](char c) { return c == '(' || llvm::isSpace(c); }) == symbol)
      return true;
  return false;
}

} // namespace

const std::vector<RunningPtx::Module> &RunningPtx::modulesIn(const std::string &path) {
  constexpr size_t mostKept = 64;
  if (const auto known = files.find(path); known != files.end())
    return known->second;
  if (files.size() == mostKept)
    files.clear();
  std::vector<Module> modules;
  if (path.ends_with(".ptx"))
    modules.push_back({"", readFile(path)});
  else
    for (frontend::ptx::EmbeddedPtx &module : frontend::ptx::embeddedPtx(path))
      modules.push_back({std::move(module.target), std::move(module.text)});
  return files[path] = std::move(modules);
}

std::optional<frontend::Source> RunningPtx::find(const shim::Message &identity) {
  const std::vector<std::string> targets = possibleTargets(identity, "");
  std::optional<frontend::Source> found;
  for (const std::string &path : identity.all("origin")) {
    for (const auto &[target, text] : modulesIn(path)) {
      const bool ran = target.empty() || llvm::is_contained(targets, target);
      if (!ran || !namesKernel(text, identity.text("symbol")))
        continue;
      if (found && found->text != text)
        throw InputError("it was linked from several modules of PTX that define it");
      const std::string name = target.empty() ? "generated" : identity.text("owner") + "." + target;
      found = {.path = name + ".ptx", .text = text};
    }
  }
  return found;
}

} // namespace kcheck::run
