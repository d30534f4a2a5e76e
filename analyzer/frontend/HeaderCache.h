#pragma once

#include "analyzer/frontend/Compiler.h"
#include "analyzer/frontend/Dependencies.h"

#include <llvm/Support/MemoryBuffer.h>

namespace kcheck::frontend {

/// What PrecompiledHeader holds, from the user's cache folder if it is there, intact and up to
/// date.
class CachedHeader {
public:
  /// Precompiles the job if it must, and stores the result if it can. Nothing if the job fails.
  /// The header's dependencies become the job's.
  static std::optional<CachedHeader> obtain(const CompileJob &job);

  llvm::StringRef bytes() const { return sections[Bytes]; }
  /// Whether a macro of this name could have changed the header.
  bool mentions(llvm::StringRef identifier) const;
  /// The last line of the job's text whose headers refer to something of this name, in the global
  /// namespace or in any. 0 if there is none.
  unsigned lastUseOf(llvm::StringRef name, bool onlyGlobal) const;
  /// Every file that the headers looked for, as they spell it.
  llvm::SmallVector<llvm::StringRef> includedNames() const;

private:
  enum Section { Bytes, Identifiers, Uses, IncludedNames, Inputs, SectionCount };
  using Sections = std::array<llvm::StringRef, SectionCount>;

  static std::string serialized(const Sections &sections);
  static std::optional<CachedHeader> open(std::unique_ptr<llvm::MemoryBuffer> entry);

  std::unique_ptr<llvm::MemoryBuffer> entry;
  Sections sections;
};

} // namespace kcheck::frontend
