#pragma once

#include "analyzer/frontend/Dependencies.h"
#include "analyzer/launch/Launch.h"
#include "analyzer/support/Json.h"

namespace kcheck::batch {

/// The paths by which a launch names its files: the source, and those in its flags. Every path that
/// a compilation asks about starts at the folder of one of them, or at a fixed one.
struct Roots {
  std::string source;
  /// The flags that name a path, and the folders: the source's, and one for each of those flags.
  std::vector<std::string> flags, folders;

  /// Leaves a launch that is the same however those paths are spelt.
  static Roots takeFrom(launch::Launch &launch);
};

json::Value toJson(const Roots &roots);
/// Throws InputError.
Roots rootsFromJson(const json::Value &value);

/// Carries the result of a compilation from some roots to others.
///
/// A path may start at several roots, and nothing says by which it was reached. All that it could
/// become must therefore be one file, with the old contents. The compiler then gets the same answer
/// to each question, in turn, and so reads the same text. Code that can tell the difference is
/// never moved: see frontend::PathUses.
class Relocation {
public:
  Relocation(const Roots &from, const Roots &to, const frontend::Dependencies &inputs);

  /// What must be unchanged at the new roots; nothing if the result cannot move there.
  std::optional<frontend::Dependencies> inputs;
  /// Which of the files and roots are one and the same, as `#pragma once` would see it.
  std::string identities;

  /// Gives a report the new paths. Fails if it names a file whose new place is not known.
  bool respell(json::Value &report) const;

private:
  /// The one by way of the longest root first.
  std::vector<std::string> pathsFor(llvm::StringRef path) const;
  std::string respelt(llvm::StringRef text) const;

  const Roots from, to;
  const std::vector<std::string> fixedFolders;
  /// Of the files that were read, and the flags.
  std::map<std::string, std::string, std::greater<>> newSpellings;
};

} // namespace kcheck::batch
