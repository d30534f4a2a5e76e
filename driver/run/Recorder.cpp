#include "driver/run/Recorder.h"

#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/launch/Manifest.h"
#include "analyzer/support/Digest.h"
#include "analyzer/support/Files.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

namespace kcheck::run {
namespace {

namespace fs = std::filesystem;

fs::path normal(const std::string &path) { return fs::absolute(path).lexically_normal(); }

bool isBelow(const fs::path &path, const fs::path &folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

} // namespace

Recorder::Recorder(const verify::CompiledKernel &kernel, const std::string &root) {
  std::map<fs::path, std::string> files;
  const fs::path main = normal(kernel.source.path);
  files[main] = kernel.source.text ? *kernel.source.text : readFile(kernel.source.path);
  for (const std::string &path : kernel.inputFiles)
    if (!files.contains(normal(path)))
      files[normal(path)] = readFile(path);

  // The copies keep their places relative to each other, so that #include still finds them.
  fs::path common = main.parent_path();
  std::string everything;
  for (const auto &[path, contents] : files) {
    while (!isBelow(path, common))
      common = common.parent_path();
    everything += contents;
  }
  const auto copyOf = [&](const fs::path &path) {
    return (fs::path("source") / path.lexically_relative(common)).lexically_normal().string();
  };
  source = copyOf(main);
  for (std::string flag : kernel.source.flags) {
    const std::string given(launch::pathInFlag(flag));
    const auto isUsed = [&](const auto &file) { return isBelow(file.first, normal(given)); };
    if (!given.empty() && isBelow(normal(given), common) && std::ranges::any_of(files, isUsed))
      flag.replace(flag.size() - given.size(), given.size(), copyOf(normal(given)));
    else if (!given.empty() && fs::exists(given))
      flag.replace(flag.size() - given.size(), given.size(), normal(given));
    flags.push_back(flag);
  }

  std::string stem = kernel.prepared().name.substr(0, 60);
  std::ranges::replace_if(stem, [](char c) { return !llvm::isAlnum(c); }, '_');
  folder = root + "/" + stem + "-" + digest(everything + source).substr(0, 8);
  for (const auto &[path, contents] : files)
    writeFile(folder + "/" + copyOf(path), contents);
}

void Recorder::record(launch::Launch launch) const {
  launch.source = source;
  launch.flags = flags;
  const std::string text = json::pretty(launch::toManifest(launch));
  writeFile(folder + "/" + digest(text).substr(0, 16) + ".kcheck.json", text);
}

} // namespace kcheck::run
