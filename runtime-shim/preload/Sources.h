#pragma once

#include "runtime-shim/client/Protocol.h"
#include "runtime-shim/cuda/Driver.h"

#include <map>

namespace kcheck::preload {

/// Tells apart the code images of a process. Zero for one whose size cannot be read from it.
using Fingerprint = size_t;
Fingerprint fingerprintOf(const void *image);
Fingerprint fingerprintOfFile(const std::string &path);

/// Remembers what each module was compiled from.
class Sources {
public:
  /// NVRTC's programs, by handle, as the fields that the worker expects.
  std::map<const void *, shim::Message> programs;

  void compiled(const void *program, const void *image);
  void loaded(CUmodule module, Fingerprint image, std::string path);
  void loaded(CUlibrary library, Fingerprint image, std::string path);
  void unloaded(void *moduleOrLibrary);

  /// The fields that name a kernel's source; none if it is not known.
  shim::Message find(const cuda::Driver &driver, CUmodule module, const std::string &kernel) const;

private:
  struct Loaded {
    Fingerprint image = 0;
    std::string path;
  };

  std::map<Fingerprint, shim::Message> byImage;
  /// Only those with a fingerprint.
  std::map<void *, Loaded> modules, libraries;
};

} // namespace kcheck::preload
