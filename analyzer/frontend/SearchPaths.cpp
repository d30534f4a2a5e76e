#include "analyzer/frontend/SearchPaths.h"

#include "analyzer/frontend/Toolkit.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace kcheck::frontend {
namespace {

using llvm::StringRef;

/// Such a folder keeps its own place in the order.
bool isSearchedAnyway(StringRef folder, Dependencies &dependencies) {
  const auto isSame = [&](StringRef other) { return llvm::sys::fs::equivalent(folder, other); };
  return isToolkitIncludeFolder(folder.str()) || llvm::any_of(dependencies.hostFolders(), isSame);
}

} // namespace

std::vector<std::string> withSearchPaths(std::vector<std::string> flags,
                                         Dependencies &dependencies) {
  const bool isNvrtc =
      llvm::any_of(flags, [](StringRef flag) { return flag.starts_with("-D__CUDACC_RTC__"); });
  for (const auto &[variable, option] :
       {std::pair("CPATH", "-I"), std::pair("CPLUS_INCLUDE_PATH", "-isystem")})
    if (const std::string list = dependencies.environmentVariable(variable);
        !list.empty() && !isNvrtc)
      for (const StringRef entry : llvm::split(list, ':'))
        if (const StringRef folder = entry.empty() ? "." : entry;
            !isSearchedAnyway(folder, dependencies)) {
          flags.push_back(option + folder.str());
          if (llvm::sys::path::is_relative(folder))
            dependencies.noteSpelling();
        }
  for (std::string &flag : flags)
    if (StringRef folder = flag;
        folder.consume_front("-isystem") && !folder.empty() && llvm::sys::path::is_relative(folder))
      flag = "-isystem" + dependencies.absolutePath(folder);
  return flags;
}

} // namespace kcheck::frontend
