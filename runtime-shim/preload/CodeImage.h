#pragma once

#include <string>
#include <vector>

namespace kcheck::preload {

/// What can be read off PTX, a cubin or a fatbin without running a tool.
struct CodeImage {
  /// Tells apart the images of a process. Zero for a fatbin, and for one too large to have a
  /// source.
  size_t fingerprint = 0;
  /// Such as "sm_90a"; none if it does not say.
  std::vector<std::string> targets;
  /// Of the compiler, such as "13.0.88"; empty if it does not say.
  std::string release;
  /// Whether nvcc built it into a program, whose own host code then sets its variables.
  bool isEmbedded = false;
};

/// Takes only what the driver or NVRTC has accepted or made.
CodeImage readImage(const void *image);
CodeImage readImageFile(const std::string &path);

} // namespace kcheck::preload
