#include "driver/batch/Inputs.h"

#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/support/Files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <set>

namespace kcheck::batch {
namespace {

namespace fs = llvm::sys::fs;

std::unique_ptr<llvm::MemoryBuffer> readRegularFile(const std::string &path) {
  if (!fs::is_regular_file(path))
    return nullptr;
  auto buffer = llvm::MemoryBuffer::getFile(path, false, false, /*IsVolatile=*/true);
  return buffer ? std::move(*buffer) : nullptr;
}

bool changedSince(const std::string &path, std::chrono::system_clock::time_point started) {
  fs::file_status status;
  if (fs::status(path, status))
    return true;
  // A date in the future comes from another machine's clock.
  const auto modified = status.getLastModificationTime();
  return modified >= started && modified <= std::chrono::system_clock::now();
}

/// Adds each path that an #include could have tried before it found one of the files.
void addHidingPlaces(const frontend::Source &source, const std::vector<std::string> &files,
                     InputDigests &inputs) {
  std::set<std::string> folders, names;
  const auto addFolder = [&](const std::string &folder) {
    folders.insert(resolvePath(folder, "x").substr(0, resolvePath(folder, "x").size() - 1));
  };
  for (const std::string &flag : source.flags)
    if (const std::string_view path = launch::pathInFlag(flag); !path.empty())
      addFolder(std::string(path));
  for (const std::string &file : files)
    addFolder(folderOf(file));
  for (const std::string &file : files) {
    const std::string path = resolvePath("", file);
    for (const std::string &folder : folders)
      if (file != source.path && path.starts_with(folder) && path[folder.size()] != '/')
        names.insert(path.substr(folder.size()));
  }
  for (const std::string &folder : folders)
    for (const std::string &name : names)
      if (!fs::exists(folder + name))
        inputs.try_emplace(folder + name);
}

} // namespace

std::string fileDigest(const std::string &path) {
  const auto buffer = readRegularFile(path);
  return buffer ? digest(buffer->getBuffer()) : "";
}

std::optional<InputDigests> digestInputs(const frontend::Source &source,
                                         const frontend::Program &program,
                                         std::chrono::system_clock::time_point started) {
  constexpr const char *probe = "__has_include";
  if (source.text && source.text->find(probe) != std::string::npos)
    return std::nullopt;
  std::vector<std::string> files = program.inputFiles();
  files.push_back(source.path);
  InputDigests inputs;
  for (const std::string &file : files) {
    if ((source.text && file == source.path) || inputs.contains(file))
      continue;
    const auto buffer = readRegularFile(file);
    if (!buffer || changedSince(file, started) || buffer->getBuffer().contains(probe))
      return std::nullopt;
    inputs[file] = digest(buffer->getBuffer());
  }
  addHidingPlaces(source, files, inputs);
  return inputs;
}

bool areUnchanged(const InputDigests &inputs) {
  return llvm::all_of(inputs, [](auto &input) { return fileDigest(input.first) == input.second; });
}

} // namespace kcheck::batch
