#pragma once

#include "analyzer/frontend/ptx/Syntax.h"

#include <llvm/IR/DIBuilder.h>

namespace kcheck::frontend::ptx {

/// Debug info from `.loc`. A function without any gets its lines in the PTX itself.
class Lines {
public:
  Lines(const File &file, llvm::Module &module);

  /// Describes a function, and returns the location of each of its instructions.
  std::vector<llvm::DILocation *> locate(llvm::Function &lifted, const Function &function,
                                         const Body &body);
  void finish() { builder.finalize(); }

private:
  llvm::DIFile *sourceFile(uint64_t index);
  llvm::DISubprogram *newScope(llvm::StringRef name, llvm::DIFile *where, unsigned line);

  const File &file;
  llvm::DIBuilder builder;
  llvm::DIFile *own;
  std::map<uint64_t, llvm::DIFile *> sourceFiles;
  /// All that is inlined from one file counts as one function.
  std::map<uint64_t, llvm::DISubprogram *> inlinedScopes;
};

} // namespace kcheck::frontend::ptx
