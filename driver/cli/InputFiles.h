#pragma once

#include <string>
#include <vector>

namespace kcheck::cli {

/// These go by the file's name.
bool isManifest(const std::string &path);
bool isSource(const std::string &path);

/// Every manifest below a folder, sorted. Links are followed, each folder once. Throws InputError.
std::vector<std::string> findManifests(const std::string &folder);
/// The same for all files, but for those with a name or a folder that starts with a dot.
std::vector<std::string> findVisibleFiles(const std::string &folder);

/// The name under which source text from standard input is compiled; it tells CUDA from LLVM IR.
std::string standardInputName(std::string_view text);

} // namespace kcheck::cli
