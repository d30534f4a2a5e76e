#pragma once

#include "analyzer/launch/Launch.h"
#include "runtime-shim/client/Protocol.h"

namespace kcheck::run {

/// A launch as a process made it.
struct SeenLaunch {
  /// Reads the "launch" of a request. Throws std::runtime_error.
  SeenLaunch(std::string_view bytes, size_t leafCount);

  /// A manifest's storage starts on a 256-byte boundary. One that does not is either described with
  /// the right bounds, or padded in front so that its alignment is right.
  enum class Keep { Bounds, Alignment };
  launch::Launch describe(const launch::Signature &signature, Keep keep) const;
  bool isSkewed() const;

  shim::Geometry geometry;
  std::vector<shim::LeafValue> values;
};

} // namespace kcheck::run
