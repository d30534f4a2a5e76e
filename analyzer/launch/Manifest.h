#pragma once

#include "analyzer/launch/Launch.h"
#include "analyzer/support/Json.h"

namespace kcheck::launch {

/// Whether a launch must state its grid and block. A manifest file always must.
enum class Geometry { Required, Optional };

/// A launch manifest. Its launches are read one at a time, so a bad one spoils no other.
class Manifest {
public:
  /// Paths in it are relative to `folder`. Throws InputError.
  Manifest(std::string_view text, std::string folder, Geometry geometry = Geometry::Required);
  /// Reads a file in any common encoding. Throws InputError.
  static Manifest fromFile(const std::string &path);

  size_t size() const { return launches.size(); }
  /// Throws InputError.
  Launch launch(size_t index) const;

private:
  std::string folder;
  Geometry geometry;
  /// Holds what the top level says.
  Launch common;
  /// As JSON text, which is far smaller than a tree.
  std::vector<std::string> launches;
};

/// Throws InputError if the launch is a call, and yet states what the host function decides.
void requireNoGeometryInCall(const Launch &launch);

/// A manifest of one launch, with paths as they stand in it.
json::Value toManifest(const Launch &launch);
/// Makes the launch's paths relative to `folder`, to be saved there.
Launch relocated(Launch launch, const std::string &folder);

} // namespace kcheck::launch
