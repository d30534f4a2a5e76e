#pragma once

#include "runtime-shim/client/CheckedKernel.h"

namespace kcheck::preload {

/// A tensor map's bytes are opaque, so each is remembered as the driver encodes it.
class TensorMaps {
public:
  void encoded(const void *bytes, const shim::TensorMap &map);
  /// All zeros for one that is not known.
  shim::TensorMap find(const void *bytes) const;

private:
  using Key = std::array<uint64_t, sizeof(CUtensorMap) / sizeof(uint64_t)>;
  static Key keyOf(const void *bytes);

  std::map<Key, shim::TensorMap> maps;
};

} // namespace kcheck::preload
