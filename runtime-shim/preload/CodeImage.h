#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace kcheck::preload {

/// Larger ones are those of libraries such as cuBLAS, which have no source.
inline constexpr size_t largestImage = 16 << 20;

/// What can be read off PTX, a cubin or a fatbin without running a tool.
struct CodeImage {
  enum class Kind { Unknown, Ptx, Cubin, Fatbin } kind = Kind::Unknown;
  /// They last only as long as what was read.
  std::string_view bytes;
  /// Tells apart the images of a process. A fatbin has that of its cubin, if it has just one. Zero
  /// for the others, and for one too large to have a source.
  size_t fingerprint = 0;
  /// Such as "sm_90a"; none if it does not say.
  std::vector<std::string> targets;
  /// Whether it is a fatbin with PTX for a target of this number.
  bool hasPtxFor(int64_t arch) const { return std::ranges::count(ptxArchs, arch) != 0; }
  std::vector<int64_t> ptxArchs;
  /// Of the compiler, such as "13.0.88"; empty if it does not say.
  std::string release;
  /// Whether nvcc built it into a program, whose own host code then sets its variables.
  bool isEmbedded = false;
};

/// Takes only what the driver or NVRTC has accepted or made.
CodeImage readImage(const void *image);
/// Empty if the file cannot be read, is large or is half written.
std::string readImageFile(const std::string &path);

} // namespace kcheck::preload
