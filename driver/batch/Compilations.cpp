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

Compilation::Compilation(const frontend::Source &source)
    : source(source), wantedKernels(std::exchange(this->source.wantedKernels, {})) {
  try {
    program = std::make_unique<frontend::Program>(source);
    knownNames.insert_range(wantedKernels);
    knownNames.insert_range(program->kernelNames());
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
    return wantedKernels == other.wantedKernels;
  return program->isPtx() || !kernel || kernel->starts_with("_Z") || knownNames.contains(*kernel);
}

std::shared_ptr<verify::CompiledKernel> Compilation::kernel(const std::string &name) {
  constexpr size_t mostKept = 32;
  if (!program)
    throw InputError(failure.error);
  const std::pair key(name, program->isPtx() ? source.pointerKeys : frontend::PointerKeys());
  if (const auto found = kernels.find(key); found != kernels.end())
    return found->second;
  if (kernels.size() == mostKept)
    kernels.clear();
  auto fresh = std::make_shared<verify::CompiledKernel>(source, *program, name);
  return kernels[key] = std::move(fresh);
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

Compilation *Compilations::find(const frontend::Source &source,
                                const std::optional<std::string> &kernel) {
  const auto found =
      llvm::find_if(kept, [&](const Compilation &known) { return known.serves(source, kernel); });
  if (found == kept.end())
    return nullptr;
  if (reuse == Reuse::Service &&
      !(found->error().empty() && found->compiled().dependencies().areUnchanged())) {
    kept.erase(found);
    return nullptr;
  }
  kept.splice(kept.begin(), kept, found);
  kept.front().source.pointerKeys = source.pointerKeys;
  return &kept.front();
}

Compilation &Compilations::of(const frontend::Source &source,
                              const std::optional<std::string> &kernel) {
  if (Compilation *found = find(source, kernel))
    return *found;
  // The next launch of this source needs all its readings again.
  const bool isSameSource = !kept.empty() && kept.front().source.path == source.path;
  const bool isAnotherReading = isSameSource && !kept.front().questions().expressions.empty();
  // A source that fails is compiled for all its kernels, for none, and for one.
  while (kept.size() >= (reuse != Reuse::Batch || isAnotherReading ? 64U : isSameSource ? 3U : 2U))
    kept.pop_back();
  kept.emplace_front(source);
  onCompiled();
  return kept.front();
}

} // namespace kcheck::batch
