#pragma once

#include "analyzer/frontend/CompilerMacros.h"
#include "analyzer/frontend/Program.h"
#include "analyzer/frontend/Questions.h"

#include <set>

namespace clang {
class Preprocessor;
} // namespace clang

namespace kcheck::frontend {

/// The macros that the user's code and libraries see: those of the real compiler. The Toolkit's
/// headers, the C++ library's and the prelude see Clang's, without which Clang cannot compile them.
struct UserView {
  explicit UserView(const Source &source);

  /// Whether a normalized flag is for the view alone, so that Clang must not get it.
  static bool owns(llvm::StringRef flag);

  /// Swaps the macros whenever the preprocessor passes from one kind of file to the other, and
  /// notes what the user's code asks.
  void installIn(clang::Preprocessor &preprocessor);

  /// Changes with anything that a library's headers can see of the view.
  std::string digest() const;

  launch::Toolchain toolchain;
  Macros macros;
  /// The names that a flag defines or undefines.
  std::set<std::string, std::less<>> stated;
  /// The flags choose the host's instructions, so that macros such as __AVX2__ are not known.
  bool hasOpenCpuFeatures = false;
  /// The user's, from -isystem.
  std::vector<std::string> systemFolders;

  /// Of all compilations so far.
  Questions questions;
  /// The code tested a macro or a file that only the real headers may have.
  bool asksAboutHeaders = false;
};

} // namespace kcheck::frontend
