#pragma once

#include "analyzer/frontend/Dependencies.h"
#include "analyzer/frontend/Kernel.h"
#include "analyzer/frontend/Questions.h"

namespace kcheck::frontend {

/// By the key of a launch's argument: whether it is given a buffer or null, and not a number.
using PointerKeys = std::map<std::string, bool>;

struct Source {
  /// Its extension tells CUDA from LLVM IR; PTX and binaries are known by how they start.
  /// Locations use the path as it is given here.
  std::string path;
  /// Stands in for the file's contents, as for standard input.
  std::optional<std::string> text;
  /// Compiler flags, already checked against the allow-list.
  std::vector<std::string> flags;
  /// As in a launch. The likeliest toolchain that it and the flags allow is the one that counts.
  std::string arch;
  /// The kernels that will be asked for, so that templates among them are instantiated.
  std::vector<std::string> wantedKernels;
  /// PTX does not say which parameters are pointers. Those not named here are judged by their uses.
  PointerKeys pointerKeys;
};

/// A parsed source file with all its kernels.
class Program {
public:
  /// Throws InputError if the source cannot be read, and CompileFailure if CUDA does not compile.
  explicit Program(const Source &source);
  ~Program();

  /// Takes a symbol, a C++ name, or "" for the only kernel. Throws InputError, which may be a
  /// MissingKernel.
  Kernel kernel(const std::string &name);
  /// With these in place of Source::pointerKeys.
  Kernel kernel(const std::string &name, const PointerKeys &pointerKeys);
  std::vector<std::string> kernelNames() const;
  /// Whether its kernels are PTX, so that Source::pointerKeys bears on them.
  bool isPtx() const;
  /// What the user should know about how the source was read.
  const std::vector<std::string> &warnings() const;
  /// Every file of the user's that was read, the source included.
  const std::vector<std::string> &inputFiles() const;
  const Dependencies &dependencies() const;
  const Questions &questions() const;
  /// The kernels, and the templates without an instance, that none of these names picks.
  std::vector<std::string> kernelsOtherThan(const std::vector<std::string> &names) const;

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace kcheck::frontend
