#pragma once

#include "analyzer/launch/Launch.h"

namespace kcheck::launch {

/// The command-line options that describe a launch, as they were typed.
struct LaunchFlags {
  std::vector<std::string> shapes, strides, dtypes, values, contents, bytes, offsets, aliases, args;
  std::vector<std::string> sorted, pointers, roles, variables, dims, assumptions, compilerFlags;
  std::optional<std::string> grid, block, cluster, sharedMem, arch, call;
};

/// Lays the flags over a launch: an empty one, or one from a manifest. Throws InputError.
void applyFlags(const LaunchFlags &flags, Launch &launch);

} // namespace kcheck::launch
