#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace clang {
class VarDecl;
} // namespace clang

namespace kcheck::frontend {

/// Those device variables that have an initialiser, and that nothing in the user's files may write
/// or hand to a host API. Code that was not compiled for the device counts too.
llvm::SmallPtrSet<const clang::VarDecl *, 4>
keepingInitializers(llvm::ArrayRef<const clang::VarDecl *> variables);

} // namespace kcheck::frontend
