#pragma once

#include "analyzer/frontend/Unit.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/ADT/Twine.h>

namespace clang {
class CompilerInstance;
} // namespace clang

/// The three ways in which Clang is run. Nothing here throws.
namespace kcheck::frontend {

/// Where files that exist only in memory appear to be.
inline constexpr llvm::StringLiteral builtinFolder = "/<kcheck>";

inline std::string builtinPath(llvm::StringRef name) { return (builtinFolder + "/" + name).str(); }

/// The built-in file whose text is precompiled.
inline constexpr llvm::StringLiteral precompiledSource = "headers.cu";

/// Is shown a run of Clang before it reads the file, and after.
class CompileObserver {
public:
  virtual ~CompileObserver() = default;
  virtual void begin(clang::CompilerInstance &compiler) = 0;
  virtual void end(clang::CompilerInstance &compiler) = 0;
};

class Salvage;
struct UserView;

struct CompileJob {
  /// As for `clang -cc1`.
  std::vector<std::string> arguments;
  std::string path;
  std::string text;
  /// Notes all that Clang asks of the file system. Required.
  Dependencies *dependencies = nullptr;
  /// Required too.
  UserView *view = nullptr;
  CompileObserver *observer = nullptr;
  /// Each path with its contents, which outlive the job. Text ends in a null character.
  std::vector<std::pair<std::string, llvm::StringRef>> memoryFiles;
  /// C++ names of kernels for the compiler to look up and instantiate.
  std::vector<std::string> lookups;
  /// Leaves out what does not compile.
  Salvage *salvage = nullptr;
  /// Makes the precompiled half types convert to numbers only by a cast. Otherwise each operator on
  /// them is weighed against hundreds of built-in ones, which takes milliseconds.
  bool explicitHalfConversions = false;
};

struct CompileErrors {
  /// Ready to print; empty after success.
  std::string text;
  /// The header whose absence was the first error.
  std::string missingHeader;
  /// The first error is that of this entry of CompileJob::lookups.
  std::optional<size_t> lookup;
  /// The first error is one of grammar.
  bool syntax = false;
  bool pastLimit = false;
  /// The first error is an #error or a static_assert.
  bool deliberate = false;
  /// Where the first error and its notes are written or expanded.
  std::vector<SourceLocation> places;

  explicit operator bool() const { return !text.empty(); }
};

CompileErrors compile(const CompileJob &job, Unit &unit);

/// A directive in the user's code that bears on a header from elsewhere.
struct Directive {
  enum class Kind { Define, Undefine, Include };

  Kind kind;
  /// The macro or header.
  std::string name;
  /// What follows the name in a definition.
  std::string definition;

  bool operator==(const Directive &) const = default;
};

struct Scan {
  /// In order.
  std::vector<Directive> directives;
  /// Keywords and "..." too.
  llvm::StringSet<> identifiers;
};

/// Preprocesses the user's files alone: a header that is not found is noted and skipped.
Scan scan(const CompileJob &job);

struct PrecompiledHeader {
  std::string bytes;
  /// Every identifier that the preprocessor met, each between newlines. No macro with another name
  /// could have changed the result.
  std::string identifiers;
  /// For each name at namespace scope that the user's includes refer to: a newline, the name, a tab
  /// and the last such include's line. A global one is there with a leading "::" too.
  std::string uses;
  /// The files that the headers looked for, one a line.
  std::string includedNames;
};

CompileErrors precompile(const CompileJob &job, PrecompiledHeader &header);

/// The folders of the machine's C and C++ headers, in the order in which they are searched.
std::vector<std::string> hostIncludeFolders(const std::string &resourceFolder);

} // namespace kcheck::frontend
