#pragma once

#include "analyzer/launch/Signature.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace clang {
class ASTContext;
class Decl;
class FunctionDecl;
class VarDecl;
} // namespace clang

namespace llvm {
class Module;
} // namespace llvm

/// What only the syntax tree knows.
namespace kcheck::frontend {

/// Changes the bodies of functions and the initialisers of variables so that code generation keeps
/// what it would lose: which shifts are signed, undefined operations on constants, the
/// alignment that a cast demands, and the subscripts of inner arrays.
void markOperands(clang::ASTContext &context, const std::vector<clang::Decl *> &declarations);

/// Turns the marks in the generated code into ordinary instructions.
void resolveMarks(llvm::Module &module);

/// As people write it: "ns::reduce<float, 256>".
std::string kernelName(const clang::FunctionDecl &kernel);

launch::Signature signatureOf(const clang::FunctionDecl &kernel);

/// The variables among a file's declarations that the host can set. `module` is the file's code.
std::vector<launch::Variable>
variablesOf(const std::vector<clang::Decl *> &declarations, const llvm::Module &module,
            llvm::function_ref<std::string(const clang::VarDecl &)> symbolOf);

} // namespace kcheck::frontend
