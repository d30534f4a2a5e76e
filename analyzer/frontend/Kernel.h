#pragma once

#include "analyzer/frontend/Placement.h"
#include "analyzer/launch/Signature.h"
#include "analyzer/support/SourceLocation.h"

#include <memory>

namespace llvm {
class Function;
class Instruction;
class LLVMContext;
class Module;
class Value;
} // namespace llvm

namespace kcheck::frontend {

/// One kernel as prepared NVPTX IR, in a module of its own. Preparing hides no fault:
///
/// - Every call with a body is inlined, without simplification; recursive calls remain.
/// - A local variable is in SSA form if all its accesses are provably in range and aligned.
///   What is read before it is written comes from a call to `kcheck.arbitrary.<type>()`.
/// - A short loop over a local array of indices or pointers is unrolled. If such an array stays in
///   memory, its loads remain to be checked, but their users get the values by selects.
/// - A signed `<<` in source code carries `nsw`.
/// - An access through a cast has the alignment of the type cast to. That of a variable is what
///   placementOf() says, not what the IR does.
/// - The parameter list is the original one. Each leaf of a struct passed by value is read once,
///   in the entry block, by a load for which parameterOf() answers; the body uses a local copy.
/// - There are no constant expressions and no unreachable blocks. Inline PTX is intact.
struct Kernel {
  std::shared_ptr<llvm::LLVMContext> context;
  std::shared_ptr<llvm::Module> module;
  llvm::Function *function = nullptr;
  /// As people write it: "reduce<float, 256>".
  std::string name;
  launch::Signature signature;
  /// False for LLVM IR input.
  bool fromSource = true;
  Footprint footprint;
};

/// The index in Signature::parameters of the parameter that an llvm::Argument or a marked load
/// holds. Works on copies of the function too.
std::optional<unsigned> parameterOf(const launch::Signature &signature, const llvm::Value &value);

/// Where the user's own code causes an instruction: frames of the prelude and of system headers
/// are skipped, and an instruction without a location borrows a neighbour's.
SourceLocation locate(const llvm::Instruction &instruction);
/// Where a kernel is defined.
SourceLocation locateKernel(const Kernel &kernel);

/// The source name of an alloca, a global or a loop's phi; empty if it has none.
std::string variableName(const llvm::Value &value);

/// The size of one element of a local, shared or global array, and the array's extents.
struct ArrayLayout {
  uint64_t elementBytes = 1;
  std::vector<uint64_t> shape;
};
ArrayLayout arrayLayout(const llvm::Value &allocaOrGlobal);

/// Whether a global's initialiser still holds at launch: the host cannot overwrite it.
bool isTrueConstant(const llvm::Value &global);

} // namespace kcheck::frontend
