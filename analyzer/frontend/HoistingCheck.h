#pragma once

#include "analyzer/frontend/HeaderCache.h"
#include "analyzer/frontend/UserView.h"

namespace kcheck::frontend {

/// A precompiled header is read before the user's first line, wherever the user includes its
/// parts. This watches a compilation for anything by which code could tell the difference.
class HoistingCheck : public CompileObserver {
public:
  /// `includeLines` are the lines of the header's text that hold the user's includes.
  HoistingCheck(const CachedHeader &header, std::vector<unsigned> includeLines,
                const UserView &view)
      : header(header), includeLines(std::move(includeLines)), view(view) {}

  void begin(clang::CompilerInstance &compiler) override;
  void end(clang::CompilerInstance &compiler) override;

  /// How many of the includes, from the first, may be read early.
  size_t harmless = 0;
  /// What the user's code did, now that its conditions saw the headers' macros.
  std::vector<Directive> directives;
  /// The compilation gave up before the end of the file.
  bool stoppedEarly = false;

private:
  class Watcher;

  const CachedHeader &header;
  const std::vector<unsigned> includeLines;
  const UserView &view;
  /// Belongs to the running compilation.
  Watcher *watcher = nullptr;
};

} // namespace kcheck::frontend
