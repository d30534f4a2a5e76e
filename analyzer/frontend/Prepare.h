#pragma once

#include "analyzer/frontend/Unit.h"

#include <llvm/ADT/StringRef.h>

namespace llvm {
class DISubprogram;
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
/// On a `__noinline__` function that takes an address, and on those that it is inlined into here.
/// nvcc does not see what it does with a caller's variable.
inline constexpr llvm::StringLiteral hidesAccessesAttribute = "kcheck-hides-accesses";
/// Ends the source name in the name of an alloca or phi; LLVM appends what makes it unique.
inline constexpr char nameEnd = '#';

/// In bytes, of a load or store.
inline constexpr uint64_t widestAccess = 16;

/// What the rest of a file, and the way it is built, mean for the places of a kernel's variables.
struct Surroundings {
  bool isOptimised = true, isLinked = false, hasOneKernel = true;
  /// The greatest of any `extern __shared__` array. Each kernel's static bytes are padded to it.
  uint64_t dynamicAlignment = 1;
  /// Unit::bank.
  std::vector<BankEntry> bank;
  /// The symbols and sizes of all that may lie in constant memory, those of `bank` first.
  std::vector<std::pair<std::string, uint64_t>> constants;
  /// A debug build keeps a shared variable whose uses are dead.
  struct SharedVariable {
    std::string symbol;
    uint64_t bytes, alignment;
    /// The kernel that declares it, if one does.
    const llvm::DISubprogram *kernel;
  };
  /// Of such a build, all the static ones.
  std::vector<SharedVariable> sharedVariables;
  /// If it has one kernel: the functions that are neither static, inline nor templates.
  std::vector<const llvm::DISubprogram *> plainFunctions;
  /// Footprint::constantBytes.
  uint64_t constantBytes = 0;
};

/// Fills in what a kernel's attributes ask of its blocks and clusters.
void readLaunchBounds(const llvm::Function &kernel, launch::Signature &signature);

Surroundings surroundingsIn(const Unit &unit);
/// Code reads a `float v[4]` as one float4 all the time, which is harmless in registers. This lets
/// the steps below put it there; placementOf() still tells the truth about one that stays.
void alignLikeRegisters(llvm::Function &function);
/// Records what placementOf() answers. The last step.
Footprint placeVariables(const Kernel &kernel, const Surroundings &surroundings);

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
bool resolveIndirectCalls(llvm::Function &function);
bool resolveLocalChoices(llvm::Function &function);
bool unrollIndexLoops(llvm::Function &function);
bool shadowIndexLocals(llvm::Function &function);

llvm::Value *createArbitrary(llvm::IRBuilderBase &builder, llvm::Type *type);
bool isArbitrary(const llvm::Value &value);

} // namespace kcheck::frontend
