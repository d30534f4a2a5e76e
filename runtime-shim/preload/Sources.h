#pragma once

#include "runtime-shim/client/Protocol.h"
#include "runtime-shim/cuda/Driver.h"
#include "runtime-shim/preload/CodeImage.h"

#include <map>
#include <set>

namespace kcheck::preload {

/// Remembers what each module was compiled from.
class Sources {
public:
  /// One of NVRTC's, as the fields that the worker expects.
  struct Program {
    shim::Message source, compilation;
  };
  std::map<const void *, Program> programs;

  void compiled(const void *program, const void *image);
  void loaded(CUmodule module, CodeImage image, std::string path);
  void loaded(CUlibrary library, CodeImage image, std::string path);
  void unloaded(void *moduleOrLibrary);
  /// The program has a variable's address, and so may write it. Returns whether that is news.
  bool exposed(const cuda::Driver &driver, CUmodule module, const std::string &variable);
  bool exposed(CUlibrary library, const std::string &variable);

  /// The fields that say how a kernel was compiled, as far as that is known. `library` may be null.
  shim::Message find(const cuda::Driver &driver, CUmodule module, CUlibrary library,
                     const std::string &kernel);

private:
  struct Loaded {
    CodeImage image;
    std::string path;
    std::set<std::string> exposed;

    bool expose(const std::string &variable);
  };

  Loaded *findLoaded(const cuda::Driver &driver, CUmodule module);

  std::map<size_t, Program> byFingerprint;
  std::map<void *, Loaded> modules, libraries;
};

} // namespace kcheck::preload
