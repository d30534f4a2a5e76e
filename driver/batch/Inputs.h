#pragma once

#include "analyzer/frontend/Program.h"
#include "analyzer/support/Digest.h"

#include <chrono>
#include <map>

namespace kcheck::batch {

/// Empty if the file cannot be read, or could not be read twice.
std::string fileDigest(const std::string &path);

/// The digest of each file that a compilation read, and an empty one for each path where a new
/// file would hide one of those.
using InputDigests = std::map<std::string, std::string>;

/// Nothing if the files do not settle what was compiled: one changed after `started`, or asks
/// whether another exists.
std::optional<InputDigests> digestInputs(const frontend::Source &source,
                                         const frontend::Program &program,
                                         std::chrono::system_clock::time_point started);

bool areUnchanged(const InputDigests &inputs);

} // namespace kcheck::batch
