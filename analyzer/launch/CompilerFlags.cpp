#include "analyzer/launch/CompilerFlags.h"

#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/FileSystem.h>

namespace kcheck::launch {
namespace {

enum class Use { Text, Truth, Folder, Header, Arch, Drop };

/// An option that takes a value: joined, after '=' or as the next word.
struct Option {
  llvm::StringRef spelling, normal;
  Use use;
};

constexpr Option options[] = {
    {"-D", "-D", Use::Text},
    {"--define-macro", "-D", Use::Text},
    {"-U", "-U", Use::Text},
    {"--undefine-macro", "-U", Use::Text},
    {"-std", "-std=", Use::Text},
    {"--std", "-std=", Use::Text},
    {"-ftemplate-depth", "-ftemplate-depth=", Use::Text},
    {"-fconstexpr-depth", "-fconstexpr-depth=", Use::Text},
    {"-fconstexpr-steps", "-fconstexpr-steps=", Use::Text},
    {"-fbracket-depth", "-fbracket-depth=", Use::Text},
    {"-ftz", "-ftz=", Use::Truth},
    {"--ftz", "-ftz=", Use::Truth},
    {"-prec-div", "-prec-div=", Use::Truth},
    {"--prec-div", "-prec-div=", Use::Truth},
    {"-prec-sqrt", "-prec-sqrt=", Use::Truth},
    {"--prec-sqrt", "-prec-sqrt=", Use::Truth},
    {"-fmad", "-fmad=", Use::Truth},
    {"--fmad", "-fmad=", Use::Truth},
    {"-I", "-I", Use::Folder},
    {"--include-path", "-I", Use::Folder},
    {"-isystem", "-isystem", Use::Folder},
    {"-iquote", "-iquote", Use::Folder},
    {"-include", "-include", Use::Header},
    {"--pre-include", "-include", Use::Header},
    {"-arch", "", Use::Arch},
    {"--gpu-architecture", "", Use::Arch},
    {"--cuda-gpu-arch", "", Use::Arch},
    {"--offload-arch", "", Use::Arch},
    {"-maxrregcount", "", Use::Drop},
    {"--maxrregcount", "", Use::Drop},
    {"-rdc", "", Use::Drop},
    {"--relocatable-device-code", "", Use::Drop},
    {"-diag-suppress", "", Use::Drop},
    {"--diag-suppress", "", Use::Drop},
};

constexpr llvm::StringRef kept[] = {"-fsigned-char", "-funsigned-char"};

/// Optimisation, debugging, warnings, and extensions that Clang always has. Without leading dashes.
constexpr llvm::StringRef dropped[] = {"O0",
                                       "O1",
                                       "O2",
                                       "O3",
                                       "Os",
                                       "g",
                                       "G",
                                       "w",
                                       "c",
                                       "lineinfo",
                                       "generate-line-info",
                                       "expt-relaxed-constexpr",
                                       "expt-extended-lambda",
                                       "extended-lambda",
                                       "device-int128"};

bool isWarningFlag(llvm::StringRef flag) { return flag.starts_with("-W") && !flag.contains(','); }

const Option *optionOf(llvm::StringRef flag) {
  for (const Option &option : options)
    if (flag.starts_with(option.spelling) && !flag.starts_with("-include-p"))
      return &option;
  return nullptr;
}

void apply(const Option &option, std::string value, const std::string &folder,
           CompilerFlags &result) {
  if (option.use == Use::Drop)
    return;
  if (option.use == Use::Arch) {
    result.arch = value.starts_with("compute_") ? "sm_" + value.substr(8) : value;
    return;
  }
  if (option.use == Use::Truth && value != "true" && value != "false")
    throw InputError("the compiler flag '" + option.spelling.str() +
                     "' takes true or false, not '" + value + "'");
  if (option.use == Use::Folder || option.use == Use::Header) {
    // A header that is not beside the manifest is left to the include path.
    const std::string path = resolvePath(folder, value);
    if (option.use == Use::Folder || llvm::sys::fs::exists(path))
      value = path;
    // Joined to its option, "-pch" or "-after" would spell another one.
    if (value.starts_with('-'))
      value = "./" + value;
  }
  result.flags.push_back(option.normal.str() + value);
}

} // namespace

CompilerFlags normalizeCompilerFlags(const std::vector<std::string> &flags,
                                     const std::string &folder) {
  CompilerFlags result;
  for (size_t i = 0; i < flags.size(); ++i) {
    const llvm::StringRef flag = llvm::StringRef(flags[i]).trim();
    if (llvm::is_contained(kept, flag)) {
      result.flags.push_back(flag.str());
    } else if (flag == "-use_fast_math" || flag == "--use_fast_math") {
      result.flags.emplace_back("-use_fast_math");
    } else if (const Option *option = optionOf(flag)) {
      llvm::StringRef value = flag.drop_front(option->spelling.size()).ltrim();
      if (!value.consume_front("=") && value.empty() && i + 1 < flags.size())
        value = flags[++i];
      if (value.empty())
        throw InputError("the compiler flag '" + flag.str() + "' needs a value");
      if (llvm::any_of(std::array{" -D", " -U", " -I", " -std", " -arch"},
                       [&](const char *next) { return value.contains(next); }))
        throw InputError("'" + flag.str() + "' holds several compiler flags; give each by itself");
      apply(*option, value.str(), folder, result);
    } else if (!isWarningFlag(flag) &&
               !(flag.starts_with("-") && llvm::is_contained(dropped, flag.ltrim('-')))) {
      throw InputError("the compiler flag '" + flag.str() +
                       "' is not allowed; kcheck takes -D, -U, -I, -isystem, -iquote, -include, "
                       "-std, -arch and flags that cannot change a verdict, such as -O3");
    }
  }
  return result;
}

std::string_view pathInFlag(std::string_view flag) {
  const Option *option = optionOf(flag);
  const bool hasPath = option && (option->use == Use::Folder || option->use == Use::Header);
  return hasPath ? flag.substr(option->spelling.size()) : std::string_view();
}

} // namespace kcheck::launch
