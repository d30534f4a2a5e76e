#include "driver/cli/Inventory.h"

#include "analyzer/frontend/Dependencies.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/cli/InputFiles.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

namespace kcheck::cli {
namespace {

using llvm::StringRef;
using Kind = report::Unchecked::Kind;

/// Judges by a file's words, since compiling it would take flags that nobody has stated.
std::optional<Kind> kindOf(const std::string &path) {
  const std::string extension = llvm::sys::path::extension(path).lower();
  const bool isCuda = extension == ".cu" || extension == ".cuh";
  const bool isIr = extension == ".ll" || extension == ".llir";
  const bool mayBeManifest =
      extension == ".json" || StringRef(path).contains_insensitive(".kcheck.");
  if (extension == ".bc")
    return Kind::Source;
  if ((!isCuda && !isIr && !mayBeManifest) || !llvm::sys::fs::is_regular_file(path))
    return std::nullopt;
  const auto buffer = llvm::MemoryBuffer::getFile(path, false, false);
  const StringRef text = buffer ? (*buffer)->getBuffer() : "";
  if (isCuda ? text.contains("__global__")
             : isIr && (text.contains("ptx_kernel") || text.contains("!\"kernel\"")))
    return Kind::Source;
  if (mayBeManifest && text.contains("launches") && text.contains("source") &&
      !text.contains("\"verdict\""))
    return Kind::Manifest;
  return std::nullopt;
}

/// One spelling for each file, which holds in another checkout too.
std::string spellingOf(const std::string &path) {
  const std::string relative = relativePath("", path);
  return relative.starts_with("../") ? resolvePath("", path) : relative;
}

} // namespace

Inventory::Inventory(std::vector<std::string> folders, const batch::Plan &plan)
    : folders(std::move(folders)) {
  for (const batch::Plan::Job &job : plan.jobs)
    if (!job.origin.manifest.empty())
      named.insert(job.origin.manifest);
  for (const batch::Plan::Group &group : plan.groups)
    if (!group.sourceText)
      named.insert(group.source);
}

void Inventory::add(report::LaunchReport &launch) {
  for (const auto &[path, contents] : std::exchange(launch.inputs, {}))
    inputs.try_emplace(path, contents);
  if (launch.kernelLaunches.value_or(0) > 0)
    std::erase_if(leftByCalls.try_emplace(launch.source, launch.otherKernels).first->second,
                  [&](const std::string &kernel) {
                    return !llvm::is_contained(launch.otherKernels, kernel);
                  });
  for (std::string &kernel : std::exchange(launch.otherKernels, {}))
    if (!folders.empty())
      unchecked.insert({launch.source, std::move(kernel), Kind::Kernel});
}

void Inventory::complete(report::Report &report) {
  for (const std::string &path : named)
    inputs.try_emplace(path, report.shard ? frontend::contentsAt(path) : "");
  report::FileContents spelt;
  for (const auto &[path, contents] : inputs)
    spelt.try_emplace(spellingOf(path), contents);
  for (const std::string &folder : folders)
    for (const std::string &path : findVisibleFiles(folder))
      if (const auto kind = isManifest(path) || inputs.contains(path) ? std::nullopt : kindOf(path))
        if (const std::string file = spellingOf(path); !spelt.contains(file))
          unchecked.insert({file, "", *kind});
  std::erase_if(unchecked, [&](const report::Unchecked &item) {
    const auto left = leftByCalls.find(item.file);
    return left != leftByCalls.end() && !llvm::is_contained(left->second, item.kernel);
  });
  report.unchecked.assign(unchecked.begin(), unchecked.end());
  if (report.shard)
    report.shard->inputs = std::move(spelt);
}

void requireFresh(const std::string &reportPath, const report::Shard &shard) {
  for (const auto &[path, contents] : shard.inputs)
    if (const std::string now = frontend::contentsAt(path); !now.empty() && now != contents)
      throw InputError("'" + reportPath + "' is stale: '" + path + "' has " +
                       (contents.empty() ? "appeared" : "changed") +
                       " since that shard ran; run it again");
}

} // namespace kcheck::cli
