#pragma once

#include "analyzer/frontend/Program.h"

#include <map>

namespace kcheck::frontend {

/// A kernel as its file defines it.
struct KernelEntry {
  std::string symbol;
  std::string name;
  /// Without the launch bounds, which are read from the function, and the unit's variables.
  launch::Signature signature;
};

/// The error in code that a kernel needs.
struct Breakage {
  std::string text;
  SourceLocation place;
};

/// A `__constant__` variable of the source. nvcc keeps each, whereas Clang drops a static or const
/// one that nothing refers to, and leaves an `extern` one undefined.
struct BankEntry {
  std::string symbol;
  uint64_t bytes = 0, alignment = 1;
  /// Whether it lies where the source has it. Others may go last.
  bool isInOrder = false;
};

struct Surroundings;
class ModuleCutter;

/// A file as IR, before any kernel of it is prepared.
struct Unit {
  std::shared_ptr<llvm::LLVMContext> context;
  std::shared_ptr<llvm::Module> module;
  bool fromSource = true;
  /// IR asked __nvvm_reflect for the architecture.
  bool reflectsArchitecture = false;
  /// How it is really built: without nvcc's -G, and with -rdc.
  bool isOptimised = true, isLinked = false;
  std::vector<KernelEntry> kernels;
  std::vector<launch::Variable> variables;
  /// In the order of the source.
  std::vector<BankEntry> bank;
  /// What prepare() finds out about the whole file, at its first kernel.
  std::shared_ptr<const Surroundings> surroundings;
  std::shared_ptr<ModuleCutter> cutter;
  /// The names of kernel templates, without arguments.
  std::vector<std::string> templates;
  /// For wanted kernels that only the compiler could look up: the symbol, or why there is none.
  std::map<std::string, std::string> resolvedNames;
  std::map<std::string, std::string> rejectedNames;
  /// Those that need code with an error, by name without a namespace, each with that error.
  std::map<std::string, Breakage> brokenKernels;
  std::vector<std::string> warnings;
  std::vector<std::string> inputFiles;
};

/// Throws InputError.
Unit readIr(const Source &source, const std::string &contents);

} // namespace kcheck::frontend
