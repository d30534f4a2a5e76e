#pragma once

#include "driver/batch/Readings.h"

#include <llvm/ADT/StringSet.h>

#include <functional>
#include <list>

namespace kcheck::batch {

/// How long compiled sources are kept.
enum class Reuse {
  /// Requests come grouped by source, and files do not change meanwhile.
  Batch,
  /// Requests come in any order, and files may be edited between them.
  Service,
  /// Requests come in any order, from a program that an edit no longer changes.
  Run,
};

/// What a launch adds to the Source of a kernel that may be PTX.
frontend::PointerKeys pointerKeysOf(const launch::Launch &launch);

/// A source as it was compiled, and those of its kernels that were asked for.
class Compilation {
public:
  explicit Compilation(const frontend::Source &source);

  /// Empty unless the source did not compile.
  const std::string &error() const { return failure.error; }
  /// Only if it compiled.
  const frontend::Program &compiled() const { return *program; }
  const frontend::Questions &questions() const {
    return program ? program->questions() : failure.questions;
  }
  /// Throws InputError, with error() if there is one.
  std::shared_ptr<verify::CompiledKernel> kernel(const std::string &name);
  /// The same, with errors as values.
  Reading reading(const std::string &name);

  bool serves(const frontend::Source &other, const std::optional<std::string> &kernel) const;

  /// Without its wanted kernels. The keys are those of the latest request.
  frontend::Source source;

private:
  const std::vector<std::string> wantedKernels;
  /// Those, and the kernels that it has.
  llvm::StringSet<> knownNames;
  std::unique_ptr<frontend::Program> program;
  /// Has no error if the source compiled.
  Reading failure;
  std::map<std::pair<std::string, frontend::PointerKeys>, std::shared_ptr<verify::CompiledKernel>>
      kernels;
};

/// Compiles each source once.
class Compilations {
public:
  /// `onCompiled` is called after each compilation.
  explicit Compilations(
      Reuse reuse, std::function<void()> onCompiled = [] {})
      : reuse(reuse), onCompiled(std::move(onCompiled)) {}

  /// One that has `kernel`, if the source can have it. It lasts until the next call.
  Compilation &of(const frontend::Source &source,
                  const std::optional<std::string> &kernel = std::nullopt);
  /// The same without compiling, or null.
  Compilation *find(const frontend::Source &source, const std::optional<std::string> &kernel);
  void clear() { kept.clear(); }

private:
  Reuse reuse;
  std::function<void()> onCompiled;
  /// The most recently used first.
  std::list<Compilation> kept;
};

} // namespace kcheck::batch
