#include "driver/batch/Roots.h"

#include "analyzer/frontend/Toolkit.h"
#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/support/Files.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace kcheck::batch {
namespace {

using llvm::StringRef;
using Found = frontend::Dependencies::Found;
namespace fs = llvm::sys::fs;
namespace paths = llvm::sys::path;

StringRef plain(StringRef path) {
  path = paths::remove_leading_dotslash(path);
  return path == "." ? "" : path.size() > 1 ? path.rtrim('/') : path;
}

/// What follows a folder in a path that starts there.
std::optional<StringRef> below(StringRef folder, StringRef path) {
  folder = plain(folder);
  path = plain(path);
  if (folder.empty())
    return paths::is_absolute(path) ? std::nullopt : std::optional(path);
  if (path.consume_front(folder) && (path.empty() || path.consume_front("/") || folder == "/"))
    return path;
  return std::nullopt;
}

std::string joined(StringRef folder, StringRef rest) {
  llvm::SmallString<128> path(folder.empty() ? "." : folder);
  if (!rest.empty())
    paths::append(path, rest);
  return path.str().str();
}

bool endsPath(char c) { return StringRef(" \n'\"():,;").contains(c); }

} // namespace

Roots Roots::takeFrom(launch::Launch &launch) {
  Roots roots{launch.source, {}, {folderOf(launch.source)}};
  launch.source = paths::filename(launch.source).str();
  for (std::string &flag : launch.flags) {
    const std::string path(launch::pathInFlag(flag));
    const bool isFile = flag.starts_with("-include");
    // The Toolkit counts by its place, and so does a header that is left to the include path.
    if (path.empty() || StringRef(path).contains("\\,") ||
        (isFile ? !fs::exists(path) : frontend::isToolkitIncludeFolder(path)))
      continue;
    llvm::SmallString<128> folder(isFile ? folderOf(path) : path);
    if (flag.starts_with("-isystem") && fs::make_absolute(folder))
      continue;
    roots.flags.push_back(flag);
    roots.folders.emplace_back(folder);
    flag.replace(flag.size() - path.size(), path.size(),
                 "<root>" + (isFile ? paths::filename(path).str() : ""));
  }
  return roots;
}

json::Value toJson(const Roots &roots) {
  return json::object({{"source", json::string(roots.source)},
                       {"flags", json::strings(roots.flags)},
                       {"folders", json::strings(roots.folders)}});
}

Roots rootsFromJson(const json::Value &value) {
  return {json::asString(json::required(value, "source"), "source"),
          json::asStrings(json::required(value, "flags"), "flags"),
          json::asStrings(json::required(value, "folders"), "folders")};
}

Relocation::Relocation(const Roots &from, const Roots &to, const frontend::Dependencies &before)
    : from(from), to(to), fixedFolders(before.fixedFolders()) {
  if (from.flags.size() != to.flags.size() || from.folders.size() != to.folders.size())
    return;
  std::map<std::string, std::string> files;
  bool isAmbiguous = false;
  const auto startsAtRoot = [&](StringRef path) {
    return llvm::any_of(from.folders,
                        [&](StringRef root) { return below(root, path).has_value(); });
  };
  inputs = before.moved([&](StringRef path, Found found) -> std::vector<std::string> {
    // Clang looks at the working directory, and at all folders above the source.
    if (found == Found::Folder &&
        (plain(path).empty() || below(path, from.source) || !startsAtRoot(path)))
      return {};
    std::vector<std::string> places = pathsFor(path);
    if (found != Found::File)
      return places;
    for (const std::string &other : llvm::drop_begin(places))
      isAmbiguous |= !fs::equivalent(places.front(), other);
    if (startsAtRoot(path))
      files[path.str()] = places.front();
    return places;
  });
  if (isAmbiguous)
    inputs.reset();

  std::map<fs::UniqueID, size_t> numbers;
  const auto identify = [&](StringRef path) {
    fs::UniqueID id;
    identities += fs::getUniqueID(joined(path, ""), id)
                      ? "- "
                      : std::to_string(numbers.try_emplace(id, numbers.size()).first->second) + " ";
  };
  llvm::for_each(to.folders, identify);
  // An `-I` that repeats a system folder is not searched in its turn.
  llvm::for_each(fixedFolders, identify);
  for (const auto &[path, place] : files) {
    identify(place);
    newSpellings[path] = place;
  }
  newSpellings[from.source] = to.source;
  // In a report, a file `saxpy` cannot be told from a kernel or a buffer of that name.
  for (const auto &[old, now] : newSpellings)
    if (old != now && old.find_first_of("./") == std::string::npos)
      inputs.reset();
  for (const auto &[flag, now] : llvm::zip(from.flags, to.flags))
    newSpellings[flag] = now;
}

std::vector<std::string> Relocation::pathsFor(StringRef path) const {
  std::vector<std::string> places;
  size_t shortestRest = SIZE_MAX;
  for (const auto &[old, now] : llvm::zip(from.folders, to.folders))
    if (const std::optional<StringRef> rest = below(old, path)) {
      places.insert(rest->size() < shortestRest ? places.begin() : places.end(),
                    joined(now, *rest));
      shortestRest = std::min(shortestRest, rest->size());
    }
  if (places.empty() ||
      llvm::any_of(fixedFolders, [&](StringRef folder) { return below(folder, path).has_value(); }))
    places.push_back(path.str());
  return places;
}

std::string Relocation::respelt(StringRef text) const {
  std::string result;
  while (!text.empty()) {
    // Longer spellings come before their own beginnings.
    const auto found = llvm::find_if(newSpellings, [&](const auto &spellings) {
      const size_t size = spellings.first.size();
      return text.starts_with(spellings.first) && (text.size() == size || endsPath(text[size]));
    });
    const size_t size =
        found != newSpellings.end() ? found->first.size() : text.take_until(endsPath).size() + 1;
    result += found != newSpellings.end() ? StringRef(found->second) : text.take_front(size);
    text = text.substr(size);
  }
  return result;
}

bool Relocation::respell(json::Value &report) const {
  if (report.is(json::Value::Kind::String))
    report.text = respelt(report.text);
  for (const auto [index, item] : llvm::enumerate(report.items)) {
    const StringRef key = report.keys.empty() ? "" : StringRef(report.keys[index]);
    // Debug info and `#line` can name files that were not read.
    if (key == "file" && !item.text.empty() && !newSpellings.contains(item.text) &&
        plain(pathsFor(item.text).front()) != plain(item.text))
      return false;
    const bool isSourceLine = key == "text";
    if (!isSourceLine && !respell(item))
      return false;
  }
  return true;
}

} // namespace kcheck::batch
