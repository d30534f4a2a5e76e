#include "driver/run/RealCompilation.h"

#include "analyzer/effects/Space.h"
#include "analyzer/frontend/Toolkit.h"
#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/launch/FloatMode.h"
#include "analyzer/model/LoweredKernel.h"
#include "analyzer/support/Digest.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <set>

namespace kcheck::run {
namespace {

using llvm::StringRef;
using shim::Message;
using Names = std::vector<std::string>;

int64_t numberOf(StringRef arch) {
  int64_t number = 0;
  arch.drop_until(llvm::isDigit).consumeInteger(10, number);
  return number;
}

/// Takes the flags, and then what the process knows better than they do.
void configure(frontend::Source &source, const Names &flags, const std::string &folder,
               const Message &identity) {
  launch::CompilerFlags normal = launch::normalizeCompilerFlags(flags, folder);
  source.flags = std::move(normal.flags);
  const std::string &device = identity.text("arch");
  if (identity.number("compiled_for") != 0) {
    source.arch = llvm::join(possibleTargets(identity, normal.arch), ",");
  } else {
    // kcheck compiles it itself, for the first of these.
    source.arch = normal.arch.empty() ? device : normal.arch;
  }

  const std::string &release = identity.text("release");
  if (release.empty())
    return;
  for (const auto [name, number] : llvm::zip(std::array{"MAJOR", "MINOR", "BUILD"},
                                             llvm::to_vector(llvm::split(release, '.')))) {
    const std::string macro = std::string("-D__CUDACC_VER_") + name + "__=";
    std::erase_if(source.flags, [&](const std::string &flag) { return flag.starts_with(macro); });
    source.flags.push_back(macro + number.str());
  }
}

/// Writes the headers that NVRTC got in memory to a folder.
void addHeaders(frontend::Source &source, const Message &identity, const std::string &scratch) {
  const Names headers = identity.all("header"), names = identity.all("header_name");
  if (headers.empty())
    return;
  const std::string folder =
      scratch + "/" + digest(llvm::join(names, "\n") + llvm::join(headers, "\n"));
  for (const auto [name, header] : llvm::zip(names, headers))
    if (!StringRef(name).contains(".."))
      writeFile(folder + "/" + name, header);
  source.flags.insert(source.flags.begin(), "-I" + folder);
  // Clang looks beside the source first.
  if (llvm::any_of(names, [](const std::string &name) { return llvm::sys::fs::exists(name); }))
    source.path = folder + "/" + source.path;
}

bool computesIndicesInFloat(const model::LoweredKernel &kernel) {
  return llvm::any_of(llvm::instructions(kernel.function), [&](const llvm::Instruction &each) {
    return kernel.flow.feeds(each) && llvm::any_of(each.operand_values(), [](const llvm::Value *v) {
             return v->getType()->isFPOrFPVectorTy();
           });
  });
}

/// The compiler may drop any variable, split small ones and pad between them.
bool canHaveSharedBytes(const model::LoweredKernel &kernel, uint64_t real) {
  constexpr uint64_t smallBytes = 256, usualAlignment = 16;
  std::set<uint64_t> sums{0};
  uint64_t slack = 0;
  for (const llvm::GlobalVariable &global : kernel.source.module->globals()) {
    if (global.getAddressSpace() != effects::Shared || global.use_empty())
      continue;
    const uint64_t bytes = global.getDataLayout().getTypeAllocSize(global.getValueType());
    slack += std::max(usualAlignment, global.getAlign().valueOrOne().value());
    if (bytes <= smallBytes)
      slack += bytes;
    else
      for (const uint64_t sum : std::set(sums))
        sums.insert(sum + bytes);
  }
  return llvm::any_of(sums, [&](uint64_t sum) { return sum <= real && real <= sum + slack; });
}

} // namespace

Names possibleTargets(const Message &identity, StringRef stated) {
  constexpr int64_t firstSpecific = 90, firstFamily = 100;
  const int64_t number = identity.number("compiled_for"), device = numberOf(identity.text("arch"));
  const std::string plain = "sm_" + std::to_string(number);
  Names runnable;
  if (number == device && number >= firstSpecific)
    runnable.push_back(plain + "a");
  if (number / 10 == device / 10 && number >= firstFamily)
    runnable.push_back(plain + "f");
  runnable.push_back(plain);

  const Names held = identity.all("target");
  for (const std::string &target : runnable)
    if (held.empty() ? llvm::is_contained(llvm::split(stated, ','), target)
                     : llvm::is_contained(held, target))
      return {target};
  return held.empty() ? Names(runnable.rbegin(), runnable.rend()) : Names{plain};
}

frontend::Source sourceIn(const Message &identity, const Settings &settings) {
  const std::string &folder = identity.text("folder");
  frontend::Source source{.path = identity.text("path")};
  if (!identity.all("text").empty())
    source.text = identity.text("text");
  else
    source.path = resolvePath(folder, source.path);
  Names flags = identity.all("flag");
  if (identity.number("nvrtc") == 0) {
    configure(source, flags, folder, identity);
    return source;
  }

  const std::string stem = llvm::sys::path::stem(source.path).str();
  source.path = (stem.empty() || stem.front() == '.' ? "nvrtc" : stem) + ".cu";
  flags.insert(flags.begin(), "-D__CUDACC_RTC__");
  configure(source, flags, folder, identity);
  // NVRTC has part of the Toolkit's headers built in, so its callers may name an incomplete set.
  std::erase_if(source.flags, [](const std::string &flag) {
    const std::string include(launch::pathInFlag(flag));
    return !include.empty() && frontend::isToolkitIncludeFolder(include);
  });
  addHeaders(source, identity, settings.scratchFolder);
  return source;
}

frontend::Source givenSource(const std::string &path, const Message &identity,
                             const Settings &settings) {
  frontend::Source source{.path = path};
  configure(source, settings.flags, "", identity);
  return source;
}

std::vector<Names> otherFloatModes(const verify::CompiledKernel &kernel) {
  // Machine code does not say how floats were compiled; IR does.
  if (!kernel.prepared().fromSource || llvm::any_of(kernel.source.flags, launch::isFloatFlag) ||
      !computesIndicesInFloat(kernel.lowered()))
    return {};
  return {{"-use_fast_math"}, {"-ftz=true"}, {"-prec-div=false", "-prec-sqrt=false"}};
}

void requireSameCode(const verify::CompiledKernel &kernel, const Message &identity) {
  if (const uint64_t real = identity.number("static_shared");
      !canHaveSharedBytes(kernel.lowered(), real))
    throw InputError("it has " + std::to_string(real) + " bytes of __shared__ variables, and " +
                     std::to_string(kernel.lowered().source.footprint.staticShared.most) + " in " +
                     kernel.source.path + ": the source or its macros are not the program's");
}

} // namespace kcheck::run
