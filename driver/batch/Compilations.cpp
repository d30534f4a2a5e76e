#include "driver/batch/Compilations.h"

#include "analyzer/launch/ParameterKeys.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/STLExtras.h>

namespace kcheck::batch {

frontend::PointerKeys pointerKeysOf(const launch::Launch &launch) {
  frontend::PointerKeys keys;
  for (const launch::ArgumentSpec &argument : launch.arguments)
    if (argument.describesBuffer() || argument.value)
      keys[argument.key] = argument.describesBuffer() || launch::spellsNull(*argument.value);
  return keys;
}

Compilation::Compilation(const frontend::Source &source) : source(source) {
  try {
    program = std::make_unique<frontend::Program>(source);
  } catch (const frontend::CompileFailure &error) {
    failure = {.error = error.what(),
               .questions = error.questions,
               .isExcluded = error.isDeliberate,
               .errorPlaces = error.places};
  } catch (const InputError &error) {
    failure.error = error.what();
  }
}

bool Compilation::serves(const frontend::Source &other,
                         const std::optional<std::string> &kernel) const {
  if (source.path != other.path || source.flags != other.flags || source.arch != other.arch ||
      source.text != other.text)
    return false;
  // Only a template depends on having been asked for, and a failure on all that was.
  if (!program)
    return source.wantedKernels == other.wantedKernels;
  if (program->isPtx())
    return source.pointerKeys == other.pointerKeys;
  return !kernel || kernel->starts_with("_Z") ||
         llvm::is_contained(source.wantedKernels, *kernel) ||
         (!kernel->empty() && llvm::is_contained(program->kernelNames(), *kernel));
}

std::shared_ptr<verify::CompiledKernel> Compilation::kernel(const std::string &name) {
  constexpr size_t mostKept = 32;
  if (!program)
    throw InputError(failure.error);
  if (const auto found = kernels.find(name); found != kernels.end())
    return found->second;
  if (kernels.size() == mostKept)
    kernels.clear();
  auto fresh = std::make_shared<verify::CompiledKernel>(source, *program, name);
  return kernels[name] = std::move(fresh);
}

Reading Compilation::reading(const std::string &name) {
  if (!program)
    return failure;
  Reading result{.questions = questions()};
  try {
    result.kernel = kernel(name);
  } catch (const frontend::MissingKernel &error) {
    result.error = error.what();
    result.isExcluded = true;
  } catch (const frontend::CompileFailure &error) {
    result.error = error.what();
    result.errorPlaces = error.places;
  } catch (const InputError &error) {
    result.error = error.what();
  }
  return result;
}

Compilation &Compilations::of(const frontend::Source &source,
                              const std::optional<std::string> &kernel) {
  const auto found =
      llvm::find_if(kept, [&](const Compilation &known) { return known.serves(source, kernel); });
  if (found != kept.end()) {
    if (reuse != Reuse::Service ||
        (found->error().empty() && found->compiled().dependencies().areUnchanged())) {
      kept.splice(kept.begin(), kept, found);
      return kept.front();
    }
    kept.erase(found);
  }
  // The next launch of this source needs all its readings again.
  const bool isAnotherReading = !kept.empty() && kept.front().source.path == source.path &&
                                !kept.front().questions().expressions.empty();
  while (kept.size() >= (reuse == Reuse::Batch && !isAnotherReading ? 2U : 64U))
    kept.pop_back();
  kept.emplace_front(source);
  onCompiled();
  return kept.front();
}

} // namespace kcheck::batch
