#include "driver/cli/InputFiles.h"

#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>
#include <set>

namespace kcheck::cli {
namespace {

namespace fs = std::filesystem;

using Filter = llvm::function_ref<bool(const std::string &name, bool isFolder)>;

void collect(const fs::path &folder, Filter isWanted, std::set<fs::path> &visited,
             std::vector<std::string> &found) {
  if (!visited.insert(fs::canonical(folder)).second)
    return;
  std::vector<std::pair<std::string, bool>> entries;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder)) {
    std::error_code brokenLink;
    entries.emplace_back(entry.path().filename(), entry.is_directory(brokenLink));
  }
  llvm::sort(entries);
  for (const auto &[name, isFolder] : entries) {
    if (!isWanted(name, isFolder))
      continue;
    if (isFolder)
      collect(folder / name, isWanted, visited, found);
    else
      found.push_back((folder / name).string());
  }
}

std::vector<std::string> findFiles(const std::string &folder, Filter isWanted) {
  std::set<fs::path> visited;
  std::vector<std::string> found;
  try {
    collect(folder, isWanted, visited, found);
  } catch (const fs::filesystem_error &error) {
    throw InputError("cannot read '" + error.path1().string() + "': " + error.code().message());
  }
  return found;
}

} // namespace

bool isManifest(const std::string &path) {
  return llvm::StringRef(path).ends_with_insensitive(".kcheck.json");
}

bool isSource(const std::string &path) {
  const std::string extension = llvm::StringRef(fs::path(path).extension().string()).lower();
  return llvm::is_contained(
      {".cu", ".cuh", ".ll", ".llir", ".bc", ".ptx", ".cpp", ".cc", ".h", ".hpp"}, extension);
}

std::vector<std::string> findManifests(const std::string &folder) {
  return findFiles(folder, [](const std::string &name, bool isFolder) {
    // "._x" holds the attributes of x in an archive from macOS.
    return isFolder ? name != ".git" : isManifest(name) && !name.starts_with("._");
  });
}

std::vector<std::string> findVisibleFiles(const std::string &folder) {
  return findFiles(folder, [](const std::string &name, bool) { return !name.starts_with('.'); });
}

std::string standardInputName(std::string_view text) {
  if (text.starts_with("BC\xC0\xDE"))
    return "<stdin>.bc";
  for (const llvm::StringRef line : llvm::split(text, '\n'))
    if (line.starts_with("define ") && line.contains('@'))
      return "<stdin>.ll";
  return "<stdin>";
}

} // namespace kcheck::cli
