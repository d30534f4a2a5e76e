#pragma once

#include "runtime-shim/client/Protocol.h"
#include "runtime-shim/cuda/Driver.h"
#include "runtime-shim/preload/CodeStore.h"

#include <map>
#include <set>

namespace kcheck::preload {

/// A job of the driver's linker or of nvJitLink.
struct Link {
  struct Input {
    int type;
    std::string bytes;
  };

  std::vector<std::string> options;
  /// Only for link-time optimisation.
  std::vector<Input> inputs;
  Origins origins;
};

/// Remembers what each module was compiled from.
class Sources {
public:
  explicit Sources(const std::string &folder) : store(folder) {}

  const CodeStore store;

  struct Loaded {
    CodeImage image;
    /// The file that it was read from, if any, and the program or library that loaded it.
    std::string path, owner;
    /// Whether the image is a constant of that file, and so can wait until a kernel of it runs.
    bool isInOwner = false;
    std::optional<Origins> origins;
    std::set<std::string> exposed;

    bool expose(const std::string &variable);
  };

  /// One of NVRTC's, as the fields that the worker expects.
  struct Program {
    shim::Message source, compilation;
  };
  std::map<const void *, Program> programs;
  std::map<const void *, Link> links;

  void compiled(const void *program, const void *image);
  void loaded(CUmodule module, Loaded image);
  void loaded(CUlibrary library, Loaded image);
  /// A module does not tell its library, but the call that gave it or a function of it does.
  void belongs(CUmodule module, CUlibrary library) { libraryOf[module] = library; }
  void unloaded(void *moduleOrLibrary);
  /// The program has a variable's address, and so may write it. Returns whether that is news.
  bool exposed(const cuda::Driver &driver, CUmodule module, const std::string &variable);
  bool exposed(CUlibrary library, const std::string &variable);

  /// The fields that say how a kernel was compiled, as far as that is known, and its "owner".
  shim::Message find(const cuda::Driver &driver, CUmodule module, const std::string &kernel,
                     int64_t compiledFor);

private:
  Loaded settled(Loaded loaded) const;
  Loaded *findLoaded(const cuda::Driver &driver, CUmodule module);

  std::map<size_t, Program> byFingerprint;
  std::map<void *, Loaded> modules, libraries;
  std::map<CUmodule, CUlibrary> libraryOf;
};

} // namespace kcheck::preload
