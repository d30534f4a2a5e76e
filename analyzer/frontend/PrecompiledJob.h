#pragma once

#include "analyzer/frontend/HeaderCache.h"

namespace kcheck::frontend {

/// A job that takes the headers from elsewhere out of a precompiled header.
class PrecompiledJob {
public:
  /// `opening` is the code that comes before the includes among `directives`.
  PrecompiledJob(const CompileJob &base, const std::string &opening,
                 const std::vector<Directive> &directives);
  PrecompiledJob(const PrecompiledJob &) = delete;

  /// Whether the headers could be precompiled.
  explicit operator bool() const { return header.has_value(); }
  /// Refers to this object.
  const CompileJob &job() const { return withHeader; }

private:
  CompileJob headerJob;
  std::optional<CachedHeader> header;
  CompileJob withHeader;
};

} // namespace kcheck::frontend
