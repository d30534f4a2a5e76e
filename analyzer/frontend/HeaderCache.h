#pragma once

#include "analyzer/frontend/Compiler.h"

#include <llvm/Support/MemoryBuffer.h>

namespace kcheck::frontend {

/// A precompiled header, from the user's cache folder if it is there, intact and up to date.
class CachedHeader {
public:
  /// Precompiles the job if it must, and stores the result if it can. Nothing if the job fails.
  static std::optional<CachedHeader> obtain(const CompileJob &job);

  llvm::StringRef bytes() const { return header; }
  /// Whether a macro of this name could have changed the header.
  bool mentions(llvm::StringRef identifier) const;

private:
  static std::optional<CachedHeader> open(std::unique_ptr<llvm::MemoryBuffer> entry,
                                          bool checkFiles);

  std::unique_ptr<llvm::MemoryBuffer> entry;
  llvm::StringRef header;
  llvm::StringRef identifiers;
};

} // namespace kcheck::frontend
