#pragma once

#include "analyzer/frontend/Compiler.h"
#include "analyzer/frontend/Outline.h"

#include <llvm/ADT/StringMap.h>

#include <map>
#include <string>

namespace clang {
class CompilerInstance;
class Diagnostic;
} // namespace clang

namespace kcheck::frontend {

/// Compiles a file again and again with less of it, until what is left has no error. First go the
/// bodies of host functions; then each declaration with an error, and all that mention one of its
/// names. Only a run without errors is used, since Clang recovers from one by dropping code.
class Salvage {
public:
  /// Empty files stand in for the missing headers.
  Salvage(std::vector<std::string> missingHeaders, bool lacksStandardHeaders)
      : missingHeaders(std::move(missingHeaders)), lacksStandardHeaders(lacksStandardHeaders) {}

  /// Calls `compile`, which fills in `unit` and `errors`, as often as it takes. Says whether a
  /// kernel is left.
  bool run(CompileJob job, llvm::function_ref<bool(const CompileJob &)> compile, Unit &unit,
           CompileErrors &errors);

  /// The steps of each run of Clang.
  void begin(clang::CompilerInstance &compiler);
  void take(clang::Token &token);
  void blame(const clang::Diagnostic &error);
  void end();
  bool skipsHostFunctions() const { return skipping; }

private:
  class Conditions;
  struct Error {
    /// The instantiations that led to it, outermost first, and then its own place.
    llvm::SmallVector<clang::SourceLocation, 2> places;
    Breakage breakage;
  };
  struct Test {
    size_t token;
    bool guardsDirectives;
    Breakage error;
  };

  void addWarnings(const std::string &path, Unit &unit) const;
  std::optional<size_t> declarationAt(clang::SourceLocation place) const;
  void omit(size_t index, const Breakage &cause);
  void omitDependents();
  bool hasNamesake(size_t index, llvm::StringRef name) const;

  const std::vector<std::string> missingHeaders;
  const bool lacksStandardHeaders;
  bool skipping = false, shrank = false, stuck = false;
  /// An error, if the last run tested a macro that a missing header may define.
  std::string doubt;
  /// The kernels that host functions instantiated while they were still there.
  std::vector<std::string> instantiations;
  std::map<std::string, Breakage> brokenKernels;
  /// The first error that took a declaration away.
  std::string firstError;
  /// By the position of each of the user's tokens, which is the same in every run.
  std::vector<bool> omitted;
  /// The names that nothing may mention any more, each with the error.
  llvm::StringMap<Breakage> poisoned;
  size_t followed = 0;

  /// Of the current run.
  clang::CompilerInstance *compiler = nullptr;
  std::vector<clang::Token> tokens;
  std::vector<OutlinedDeclaration> declarations;
  std::vector<Error> blamed;
  std::vector<Test> tests;
};

} // namespace kcheck::frontend
