#include "analyzer/launch/Toolchain.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

namespace kcheck::launch {
namespace {

using llvm::StringRef;
using Compiler = Toolchain::Compiler;
using Words = std::vector<std::string>;

// What is tried where a launch says nothing, the likeliest first.
constexpr StringRef architectures[] = {
    "sm_80",   "sm_90",   "sm_86",   "sm_89",   "sm_75",   "sm_100",  "sm_120",  "sm_70",
    "sm_87",   "sm_88",   "sm_103",  "sm_110",  "sm_121",  "sm_90a",  "sm_100a", "sm_120a",
    "sm_103a", "sm_110a", "sm_121a", "sm_100f", "sm_120f", "sm_103f", "sm_110f", "sm_121f"};
constexpr unsigned cudaVersions[] = {13000, 12090, 12080, 12060, 12050, 12040, 12030,
                                     12020, 12010, 12000, 11080, 13010, 13020};
constexpr unsigned gccVersions[] = {13, 12, 11, 10, 9, 14, 15};

unsigned numberOf(StringRef arch) {
  unsigned number = 0;
  return arch.substr(3).take_while(llvm::isDigit).getAsInteger(10, number) ? 0 : number;
}

bool canBuild(unsigned cuda, StringRef arch) {
  const unsigned number = numberOf(arch);
  if (number < 75)
    return cuda < 13000;
  if (number == 88 || number == 110)
    return cuda >= 13000;
  if (number == 103 || number == 121 || arch.ends_with("f"))
    return cuda >= 12090;
  return cuda >= (number >= 100 ? 12080 : arch.ends_with("a") ? 12000 : 11080);
}

/// The number that the flags leave a macro with; 1 for a definition that is none.
std::optional<unsigned> stated(const Words &flags, StringRef macro) {
  for (const StringRef flag : llvm::reverse(flags)) {
    const auto [name, text] = flag.substr(2).split('=');
    if (name != macro || !(flag.starts_with("-D") || flag.starts_with("-U")))
      continue;
    unsigned value = 0;
    return flag.starts_with("-U") ? std::nullopt
                                  : std::optional(text.getAsInteger(10, value) ? 1 : value);
  }
  return std::nullopt;
}

std::vector<unsigned> possibleVersions(const Words &flags) {
  const auto major = stated(flags, "__CUDACC_VER_MAJOR__"),
             minor = stated(flags, "__CUDACC_VER_MINOR__");
  std::vector<unsigned> versions;
  llvm::copy_if(cudaVersions, std::back_inserter(versions), [&](unsigned cuda) {
    return cuda / 1000 == major.value_or(cuda / 1000) &&
           cuda % 1000 / 10 == minor.value_or(cuda % 1000 / 10);
  });
  if (versions.empty())
    versions = {major.value_or(cudaVersions[0] / 1000) * 1000 + minor.value_or(0) * 10};
  return versions;
}

std::string versionText(unsigned cuda) {
  return std::to_string(cuda / 1000) + "." + std::to_string(cuda % 1000 / 10);
}

std::string inWords(Respects respects, const std::string &arch, const std::string &cuda,
                    const std::string &gcc) {
  Words parts;
  if (respects.arch)
    parts.push_back(arch);
  if (respects.cuda)
    parts.push_back("CUDA " + cuda);
  if (respects.gcc)
    parts.push_back("GCC " + gcc);
  return llvm::join(parts, " and ");
}

using Value = std::optional<unsigned>;

Value when(bool defined, unsigned value) { return defined ? Value(value) : std::nullopt; }
bool isNvidia(const Toolchain &t) { return t.compiler != Compiler::Clang; }
Value archValue(const Toolchain &t) { return numberOf(t.arch) * 10; }
Value majorValue(const Toolchain &t) { return when(isNvidia(t), t.cuda / 1000); }
Value minorValue(const Toolchain &t) { return when(isNvidia(t), t.cuda % 1000 / 10); }
Value cudaValue(const Toolchain &t) { return t.cuda; }
Value gccValue(const Toolchain &t) { return when(t.gcc != 0, t.gcc); }

struct VaryingMacro {
  StringRef name;
  Respects respects;
  Value (*value)(const Toolchain &);
};

constexpr VaryingMacro varying[] = {
    {"__CUDA_ARCH__", {.arch = true}, archValue},
    {"__CUDA_ARCH_LIST__", {.arch = true}, archValue},
    {"__CUDA_ARCH_SPECIFIC__",
     {.arch = true},
     [](const Toolchain &t) { return t.arch.ends_with('a') ? archValue(t) : std::nullopt; }},
    {"__CUDA_ARCH_FAMILY_SPECIFIC__",
     {.arch = true},
     [](const Toolchain &t) { return llvm::isDigit(t.arch.back()) ? std::nullopt : archValue(t); }},
    {"__CUDACC_VER_MAJOR__", {.cuda = true}, majorValue},
    {"__CUDACC_VER_MINOR__", {.cuda = true}, minorValue},
    {"__CUDA_API_VER_MAJOR__", {.cuda = true}, majorValue},
    {"__CUDA_API_VER_MINOR__", {.cuda = true}, minorValue},
    {"__CUDACC_DEVICE_ATOMIC_BUILTINS__",
     {.cuda = true},
     [](const Toolchain &t) { return when(isNvidia(t) && t.cuda >= 12080, 1); }},
    {"CUDART_VERSION", {.cuda = true}, cudaValue},
    {"__CUDART_API_VERSION", {.cuda = true}, cudaValue},
    {"CUDA_VERSION", {.cuda = true}, cudaValue},
    {"__GNUC__", {.gcc = true}, gccValue},
    {"__GNUG__", {.gcc = true}, gccValue},
};

constexpr StringRef featurePrefix = "__CUDA_ARCH_FEAT_SM";

std::string featureMacro(StringRef arch) {
  return featurePrefix.str() + std::to_string(numberOf(arch)) + "_ALL";
}

const VaryingMacro *find(StringRef macro) {
  const auto *found = std::ranges::find(varying, macro, &VaryingMacro::name);
  return found == std::end(varying) ? nullptr : found;
}

} // namespace

Words namedArchitectures(std::string_view arch) {
  Words names;
  if (!arch.empty())
    for (const StringRef name : llvm::split(arch, ','))
      names.emplace_back(name.trim());
  return names;
}

std::string firstArchitecture(std::string_view arch) {
  return arch.empty() ? architectures[0].str() : namedArchitectures(arch).front();
}

bool isOlder(std::string_view arch, std::string_view other) {
  return std::pair(numberOf(arch), arch.size()) < std::pair(numberOf(other), other.size());
}

std::vector<Toolchain> possibleToolchains(std::string_view arch, const Words &flags,
                                          Respects respects) {
  const Compiler compiler = stated(flags, "__CUDACC_RTC__") ? Compiler::Nvrtc
                            : stated(flags, "__CUDA__")     ? Compiler::Clang
                                                            : Compiler::Nvcc;
  std::vector<unsigned> gccs(std::begin(gccVersions), std::end(gccVersions));
  if (compiler != Compiler::Nvcc || stated(flags, "__clang__"))
    gccs = {0};
  else if (const auto gcc = stated(flags, "__GNUC__"))
    gccs = {*gcc};
  Words archs = namedArchitectures(arch);
  if (archs.empty())
    archs.assign(std::begin(architectures), std::end(architectures));
  const std::vector<unsigned> versions = possibleVersions(flags);
  const auto some = [](auto &all, bool varies) {
    return llvm::ArrayRef(all).take_front(varies ? all.size() : 1);
  };

  std::vector<Toolchain> toolchains;
  for (const std::string &name : some(archs, respects.arch)) {
    std::vector<unsigned> fitting = versions;
    std::erase_if(fitting, [&](unsigned cuda) { return !canBuild(cuda, name); });
    if (fitting.empty() && (!arch.empty() || toolchains.empty()))
      fitting = versions;
    for (const unsigned cuda : some(fitting, respects.cuda))
      for (const unsigned gcc : some(gccs, respects.gcc))
        toolchains.push_back({compiler, name, cuda, gcc});
  }
  return toolchains;
}

Launch builtWith(Launch launch, const Toolchain &toolchain, Respects respects) {
  if (respects.arch && namedArchitectures(launch.arch).size() > 1)
    launch.flags.push_back("-D__CUDA_ARCH_LIST__=" + architectureList(launch.arch));
  if (respects.arch)
    launch.arch = toolchain.arch;
  if (respects.cuda) {
    launch.flags.push_back("-D__CUDACC_VER_MAJOR__=" + std::to_string(toolchain.cuda / 1000));
    launch.flags.push_back("-D__CUDACC_VER_MINOR__=" + std::to_string(toolchain.cuda % 1000 / 10));
  }
  if (respects.gcc)
    launch.flags.push_back("-D__GNUC__=" + std::to_string(toolchain.gcc));
  return launch;
}

std::string describe(const Toolchain &toolchain, Respects respects) {
  return inWords(respects, toolchain.arch, versionText(toolchain.cuda),
                 std::to_string(toolchain.gcc));
}

std::string describeAll(const std::vector<Toolchain> &toolchains, Respects respects) {
  const auto summary = [&](auto number, auto text) {
    constexpr size_t mostListed = 5;
    std::set<std::pair<unsigned, std::string>> values;
    for (const Toolchain &toolchain : toolchains)
      values.emplace(std::invoke(number, toolchain), std::invoke(text, toolchain));
    return values.size() > mostListed ? values.begin()->second + " to " +
                                            StringRef(values.rbegin()->second).rtrim("af").str()
                                      : llvm::join(llvm::make_second_range(values), " or ");
  };
  return inWords(
      respects, summary([](const Toolchain &t) { return numberOf(t.arch); }, &Toolchain::arch),
      summary(&Toolchain::cuda, [](const Toolchain &t) { return versionText(t.cuda); }),
      summary(&Toolchain::gcc, [](const Toolchain &t) { return std::to_string(t.gcc); }));
}

std::string howToState(Respects respects) {
  Words ways;
  if (respects.arch)
    ways.emplace_back("the architecture with --arch");
  if (respects.cuda)
    ways.emplace_back("CUDA's version with -D__CUDACC_VER_MAJOR__=M -D__CUDACC_VER_MINOR__=N");
  if (respects.gcc)
    ways.emplace_back("GCC's version with -D__GNUC__=N");
  return "state " + llvm::join(ways, " and ");
}

Respects respectsOf(std::string_view macro) {
  const VaryingMacro *found = find(macro);
  return found ? found->respects : Respects{.arch = macro.starts_with(featurePrefix)};
}

Value valueOf(std::string_view macro, const Toolchain &toolchain) {
  const VaryingMacro *found = find(macro);
  return found ? found->value(toolchain)
               : when(toolchain.arch.ends_with('a') && macro == featureMacro(toolchain.arch), 1);
}

Words varyingMacros(const Toolchain &toolchain) {
  Words names;
  for (const VaryingMacro &macro : varying)
    if (macro.value(toolchain))
      names.emplace_back(macro.name);
  if (toolchain.arch.ends_with('a'))
    names.push_back(featureMacro(toolchain.arch));
  return names;
}

std::string architectureList(std::string_view arch) {
  std::set<unsigned> numbers{numberOf(firstArchitecture(arch)) * 10};
  for (const std::string &name : namedArchitectures(arch))
    numbers.insert(numberOf(name) * 10);
  return llvm::join(llvm::map_range(numbers, [](unsigned n) { return std::to_string(n); }), ",");
}

} // namespace kcheck::launch
