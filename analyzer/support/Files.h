#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace kcheck {

/// The bytes of a file, or of standard input for "-". Throws InputError.
std::string readFile(const std::string &path);

/// Turns UTF-16, with or without a byte order mark, into UTF-8, and drops UTF-8's mark.
std::string decodeText(std::string bytes);

/// Readers see the old contents or the new, never a part. Makes missing folders; "-" is standard
/// output. Throws InputError.
void writeFile(const std::string &path, std::string_view contents);
/// The same, for contents that `produce` hands over piece by piece.
using TextSink = std::function<void(std::string_view)>;
void writeFile(const std::string &path, const std::function<void(const TextSink &)> &produce);

/// `path` as seen from the working directory, given that it is relative to `folder`.
std::string resolvePath(const std::string &folder, const std::string &path);
/// The inverse: how to reach `path` from `folder`.
std::string relativePath(const std::string &folder, const std::string &path);
/// Empty for a bare file name.
std::string folderOf(const std::string &path);

} // namespace kcheck
