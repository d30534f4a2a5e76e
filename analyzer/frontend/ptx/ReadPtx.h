#pragma once

#include "analyzer/frontend/Unit.h"

namespace kcheck::frontend::ptx {

/// Whether a text starts as PTX does.
bool isPtx(llvm::StringRef text);

/// Whether a kernel was read from PTX.
bool isFromPtx(const Kernel &kernel);

/// A file of PTX, or the modules of a binary for one architecture. Only the kernels that are asked
/// for are parsed.
class Reader {
public:
  /// These throw InputError.
  Reader(const Source &source, std::string text);
  /// Of a binary.
  explicit Reader(const Source &source);
  ~Reader();

  /// Has no module, and only the names of the kernels.
  Unit outline() const;
  /// Takes one of those. Throws InputError.
  Kernel kernel(const KernelEntry &entry, const PointerKeys &stated) const;

private:
  struct Module;
  void add(std::string path, std::string text);

  const std::string path;
  std::vector<std::unique_ptr<Module>> modules;
};

} // namespace kcheck::frontend::ptx
