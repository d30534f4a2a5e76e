#pragma once

#include "analyzer/frontend/Unit.h"

#include <llvm/ADT/StringRef.h>

namespace llvm {
class IRBuilderBase;
class Type;
} // namespace llvm

/// The steps from a file's IR to a Kernel. None of them exploits undefined behaviour, and none
/// removes an access to memory other than a local variable that it is provably inside of.
namespace kcheck::frontend {

/// On a load of a struct parameter's leaf: its index in Signature::parameters.
inline constexpr llvm::StringLiteral parameterMetadata = "kcheck.parameter";
/// Named metadata of a module that was compiled from CUDA.
inline constexpr llvm::StringLiteral compiledMetadata = "kcheck.compiled";
/// Ends the source name in the name of an alloca or phi; LLVM appends what makes it unique.
inline constexpr char nameEnd = '#';

/// Takes the unit's module away if it has no other kernel. Throws InputError.
Kernel prepare(Unit &unit, const KernelEntry &entry);

/// Moves what debug info says about variables into the code, and drops the locations of functions
/// from the given folders, whose instructions will then be located at their calls.
void adoptCompiledModule(llvm::Module &module, const std::vector<std::string> &systemFolders);

/// Each of these says whether it changed the function. Inlining throws InputError past its limit.
bool inlineCalls(llvm::Function &function);
bool splitLocals(llvm::Function &function);
bool promoteLocals(llvm::Function &function);
bool foldDefinedOperations(llvm::Function &function);
bool resolveLocalChoices(llvm::Function &function);
bool unrollIndexLoops(llvm::Function &function);
bool shadowIndexLocals(llvm::Function &function);

llvm::Value *createArbitrary(llvm::IRBuilderBase &builder, llvm::Type *type);
bool isArbitrary(const llvm::Value &value);

} // namespace kcheck::frontend
