#include "driver/cli/Destinations.h"

#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/cli/InputFiles.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

#include <set>

namespace kcheck::cli {

using report::Format;

std::vector<Destination> chooseDestinations(const Arguments &formats, const Arguments &files) {
  std::vector<Destination> chosen;
  std::vector<Format> unplaced;
  for (const std::string &word : formats) {
    const size_t equals = word.find('=');
    for (const std::string &name : splitAtCommas({word.substr(0, equals)}))
      unplaced.push_back(report::parseFormat(name));
    if (equals != std::string::npos && !unplaced.empty()) {
      chosen.push_back({unplaced.back(), word.substr(equals + 1)});
      unplaced.pop_back();
    }
  }

  // A file has the format that its extension names. Failing that, or if it is the only file for the
  // only format, it has the next format that was asked for.
  const bool isOnlyPair = unplaced.size() == 1 && files.size() == 1;
  Arguments unmatched;
  for (const std::string &file : files) {
    const std::optional<Format> named = report::formatOfFile(file);
    if (!named || isOnlyPair) {
      unmatched.push_back(file);
      continue;
    }
    chosen.push_back({*named, file});
    std::erase(unplaced, *named);
  }
  for (const std::string &file : unmatched) {
    chosen.push_back({unplaced.empty() ? Format::Text : unplaced.front(), file});
    std::erase(unplaced, chosen.back().format);
  }
  for (const Format format : unplaced)
    chosen.push_back({format, "-"});
  if (chosen.empty())
    chosen.emplace_back();

  std::set<std::string> paths;
  for (const auto &[format, path] : chosen) {
    if (path.empty())
      throw InputError("the name of an output file is empty");
    // Annotations are lines of their own, which may follow the text in a log.
    const bool sharesLog = format == Format::GitHub && path == "-" &&
                           llvm::all_of(chosen, [](const Destination &other) {
                             return other.path != "-" || other.format == Format::GitHub ||
                                    other.format == Format::Text;
                           });
    if (!sharesLog && !paths.insert(resolvePath("", path)).second)
      throw InputError("two reports would go to " +
                       (path == "-" ? "standard output" : "'" + path + "'") +
                       "; give each its own file, as in --format json=report.json");
  }
  return chosen;
}

void checkWritable(const std::string &path, const Arguments &inputs) {
  namespace fs = llvm::sys::fs;
  if (path == "-")
    return;
  if (fs::is_directory(path) || path.ends_with('/'))
    throw InputError("cannot write '" + path + "': it is a folder");
  if (fs::is_regular_file(path) &&
      (isSource(path) || isManifest(path) ||
       llvm::any_of(inputs, [&](const std::string &input) { return fs::equivalent(input, path); })))
    throw InputError("refusing to overwrite the input '" + path + "'");
  if (fs::exists(path) && !fs::is_regular_file(path))
    return;
  std::string folder = folderOf(path);
  while (!folder.empty() && !fs::exists(folder) && folder != folderOf(folder))
    folder = folderOf(folder);
  if (folder.empty())
    folder = ".";
  if (!fs::is_directory(folder) || !fs::can_write(folder))
    throw InputError("cannot write '" + path + "': '" + folder + "' is not a writable folder");
}

} // namespace kcheck::cli
