#pragma once

#include "analyzer/frontend/ptx/Syntax.h"

#include <llvm/IR/Module.h>

namespace kcheck::frontend::ptx {

/// Half floats and packed ones are integers, as in the registers of inline PTX.
llvm::Type *typeOf(llvm::LLVMContext &context, ScalarType type);
/// Whether a function's parameter or result is passed as a pointer to its bytes.
inline bool isInMemory(const Variable &parameter) {
  return !parameter.shape.empty() || parameter.type.totalBits() > 64;
}

/// The variables and functions of a module, made as code asks for them.
class Symbols {
public:
  Symbols(const File &file, llvm::Module &module);

  /// Null if the file has no such name. Throws InputError.
  llvm::GlobalValue *named(llvm::StringRef name);
  /// For one that a function declares.
  llvm::GlobalVariable *add(const Variable &variable);

  /// A function that was asked for and has no body yet; null if there is none.
  std::pair<const Function *, llvm::Function *> nextToLift();

  const File &file;

private:
  llvm::Function *declare(const Function &function);
  llvm::GlobalVariable *declare(const Variable &variable, const Initializer &contents);
  void initialize(llvm::GlobalVariable &global, const Initializer &contents);

  llvm::Module &module;
  llvm::DenseMap<const void *, llvm::GlobalValue *> made;
  /// Without their initialisers, until code asks for them.
  llvm::DenseMap<const Variable *, llvm::GlobalVariable *> outlines;
  std::vector<std::pair<const Function *, llvm::Function *>> unlifted;
  /// Initialisers may name each other, so these wait until no declaration is under way.
  std::vector<std::pair<llvm::GlobalVariable *, Initializer>> uninitialized;
};

} // namespace kcheck::frontend::ptx
