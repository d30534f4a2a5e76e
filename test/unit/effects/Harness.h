#pragma once

#include "analyzer/effects/Effects.h"

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <string>
#include <vector>

namespace kcheck::effects::test {

using Lines = std::vector<std::string>;

/// What one thread did.
struct Trace {
  /// The bits of the returned value; nothing if it is not modelled.
  std::optional<uint64_t> result;
  /// Accesses as "read g+16 8/4" (bytes/alignment), and calls such as "unknown tcgen05.ld".
  Lines events;
};

/// A function `@k` and its lowered copy, with the arrays `@g` (global) and `@s` (dynamic shared).
class Lowered {
public:
  explicit Lowered(const std::string &ir, const std::string &layout = "e-p3:32:32-i64:64");

  /// Interprets the lowered copy by constant folding. Every loaded byte is 0x81.
  Trace run(const std::vector<uint64_t> &arguments = {}, unsigned thread = 0) const;
  /// The accesses that emitFootprint() predicts, for a function without branches. Call it once.
  std::optional<Lines> predict(const std::vector<uint64_t> &arguments = {}, unsigned thread = 0);
  const llvm::Value &value(llvm::StringRef name) const;
  std::string text() const;

  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  llvm::Function *original = nullptr, *lowered = nullptr;
};

/// `@k` passes its integer parameters of these widths to inline PTX, and returns the result.
std::string assemblyFunction(const std::string &ptx, unsigned resultBits,
                             const std::vector<unsigned> &sourceBits);

} // namespace kcheck::effects::test
