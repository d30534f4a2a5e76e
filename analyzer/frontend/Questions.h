#pragma once

#include "analyzer/support/InputError.h"
#include "analyzer/support/SourceLocation.h"

#include <map>
#include <vector>

namespace kcheck::frontend {

/// What the user's code asked about the way in which it is built.
struct Questions {
  /// Expressions in macros that the launch may not fix, as launch::parseExpr reads them, each with
  /// the first place that asked. Toolchains that agree on all of them see the same code.
  std::map<std::string, SourceLocation> expressions;

  struct Lines {
    std::string file;
    unsigned first = 0, last = 0;
  };
  /// What conditions left out, from the first question on.
  std::vector<Lines> skipped;
};

/// A CUDA source does not compile, at least not with this toolchain.
struct CompileFailure : InputError {
  CompileFailure(const std::string &message, Questions questions, bool isDeliberate,
                 std::vector<SourceLocation> places)
      : InputError(message), questions(std::move(questions)), isDeliberate(isDeliberate),
        places(std::move(places)) {}

  Questions questions;
  /// By #error or static_assert, so that no compiler would accept it.
  bool isDeliberate = false;
  /// Of the first error and its notes.
  std::vector<SourceLocation> places;
};

/// A source compiles, but does not define the kernel.
struct MissingKernel : InputError {
  using InputError::InputError;
};

} // namespace kcheck::frontend
