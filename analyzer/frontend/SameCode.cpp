#include "analyzer/frontend/SameCode.h"

#include "analyzer/support/Digest.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace kcheck::frontend {

std::string codeDigest(const Kernel &kernel) {
  const std::unique_ptr<llvm::Module> copy = llvm::CloneModule(*kernel.module);
  for (llvm::Function &function : *copy) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
  }
  std::string text;
  llvm::raw_string_ostream(text) << *copy;
  return digest(text);
}

} // namespace kcheck::frontend
