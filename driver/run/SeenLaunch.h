#pragma once

#include "analyzer/launch/Launch.h"
#include "replay/gpu/GpuTarget.h"
#include "report/Report.h"
#include "runtime-shim/client/Protocol.h"

#include <map>
#include <span>

namespace kcheck::run {

/// A launch as a process made it.
struct SeenLaunch {
  /// Reads the "launch" of a request. Throws std::runtime_error.
  SeenLaunch(std::string_view bytes, std::span<const launch::Parameter> leaves);

  /// A manifest's storage starts on a 256-byte boundary. One that does not is either described with
  /// the right bounds, or padded in front so that its alignment is right.
  enum class Keep { Bounds, Alignment };
  launch::Launch describe(const launch::Signature &signature, Keep keep) const;
  replay::gpu::FixedLaunch fixed(const launch::Signature &signature) const;
  bool isSkewed() const;
  /// With a pointer taken for the end of a buffer of its own.
  SeenLaunch withEnd(uint32_t leaf, uint64_t bytes) const;
  /// The name of a pointer whose buffer's extent is not known; empty if there is none.
  std::string unboundedPointer(const launch::Signature &signature) const;
  /// What the parameter of that name points to.
  shim::LeafValue::Kind kindOf(const launch::Signature &signature, const std::string &name) const;
  /// A pointer to no memory is described as an empty buffer. This says what it really is.
  void explainDangling(const launch::Signature &signature, report::LaunchReport &report) const;

  shim::Geometry geometry;
  std::vector<shim::LeafValue> values;
  /// By leaf.
  std::map<size_t, shim::MapLayout> layouts;
};

/// How a process is to read a parameter.
shim::Leaf::Kind leafKindOf(const launch::Parameter &parameter);

} // namespace kcheck::run
