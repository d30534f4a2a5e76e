#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include <string>
#include <vector>

namespace kcheck::frontend {

/// Our own declarations of CUDA's built-ins, in parts, so that a file pays only for what it names.
///
/// In the files of prelude/, a line `@ NAME...` starts a part that provides those names; the part
/// `*` is always included. Between `@each ITEM...` and `@end`, parts are repeated for each item,
/// with `$1`, `$2`... standing for its fields, which colons separate and in which `~` is a space.
/// A part that starts with `@+` is also used on top of the Toolkit's headers.
class Prelude {
public:
  /// Read once: it never changes.
  static const Prelude &get();

  /// The parts that provide these names, and the parts that those use.
  std::string declarationsFor(const llvm::StringSet<> &names) const;
  std::string allDeclarations() const;
  /// The Toolkit's headers as Clang wraps them, and what nvcc declares beyond that.
  std::string toolkitDeclarations() const;
  bool provides(llvm::StringRef name) const { return providers.contains(name); }

private:
  Prelude();
  struct Part {
    llvm::StringRef text;
    llvm::StringRef item;
    bool withToolkit;
  };

  std::vector<Part> parts;
  llvm::StringMap<llvm::SmallVector<unsigned, 2>> providers;
};

/// The light stand-ins for common headers, by the name under which they are included.
llvm::StringMap<std::string> lightHeaders();

/// Adds every word of the text that could be an identifier.
void addIdentifiers(llvm::StringRef text, llvm::StringSet<> &names);

} // namespace kcheck::frontend
