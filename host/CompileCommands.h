#pragma once

#include "analyzer/launch/CompilerFlags.h"

#include <memory>
#include <string>
#include <vector>

namespace clang::tooling {
class CompilationDatabase;
struct CompileCommand;
} // namespace clang::tooling

namespace kcheck::host {

/// A build's compile_commands.json.
class CompileCommands {
public:
  /// Takes the file or its folder. Throws InputError.
  explicit CompileCommands(const std::string &location);
  ~CompileCommands();

  /// The C++ and CUDA files, sorted.
  std::vector<std::string> sources() const;
  /// Only the flags that bear on parsing, so that commands of GCC and nvcc do too and nothing is
  /// loaded or written. Their paths are made absolute. Throws InputError.
  std::vector<std::string> flagsFor(const std::string &file) const;
  /// Each different way in which the build compiles a CUDA file. Throws InputError.
  std::vector<launch::CompilerFlags> deviceFlagsFor(const std::string &file) const;

private:
  std::vector<clang::tooling::CompileCommand> commandsFor(const std::string &file) const;

  std::string path;
  std::unique_ptr<clang::tooling::CompilationDatabase> database;
};

} // namespace kcheck::host
