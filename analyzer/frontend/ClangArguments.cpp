#include "analyzer/frontend/ClangArguments.h"

#include "analyzer/frontend/Limits.h"
#include "analyzer/frontend/Toolkit.h"
#include "analyzer/launch/Architecture.h"
#include "analyzer/launch/CompilerFlags.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

namespace kcheck::frontend {
namespace {

using llvm::StringRef;
using Strings = std::vector<std::string>;

/// Those that nvcc defines beside __CUDA_ARCH__.
Strings architectureMacros(StringRef arch) {
  const std::string number = "=" + arch.drop_front(3).take_while(llvm::isDigit).str() + "0";
  Strings macros{"-D__CUDA_ARCH_LIST__" + number};
  if (!llvm::isDigit(arch.back()))
    macros.push_back("-D__CUDA_ARCH_FAMILY_SPECIFIC__" + number);
  if (arch.ends_with("a"))
    macros.push_back("-D__CUDA_ARCH_SPECIFIC__" + number);
  return macros;
}

} // namespace

UserFlags sortFlags(const Strings &flags) {
  UserFlags sorted;
  for (size_t i = 0; i < flags.size(); ++i) {
    std::string joined = flags[i];
    if (llvm::is_contained({"-D", "-U", "-I", "-isystem", "-iquote", "-include"}, joined) &&
        i + 1 < flags.size())
      joined += flags[++i];
    const StringRef flag = joined;
    StringRef folder = flag;
    if ((folder.consume_front("-I") || folder.consume_front("-isystem")) &&
        isToolkitIncludeFolder(folder.str()))
      sorted.toolkitFolder = folder;
    else if (llvm::SmallString<128> absolute(folder);
             flag.starts_with("-isystem") && !llvm::sys::fs::make_absolute(absolute))
      sorted.systemFolders.emplace_back(absolute);
    else if (flag == "-funsigned-char")
      sorted.language.emplace_back("-fno-signed-char");
    else if (flag.starts_with("-std="))
      sorted.language.push_back(joined);
    else if (flag != "-fsigned-char" && !flag.starts_with("-march="))
      sorted.preprocessor.push_back(launch::withPlainCommas(joined));
  }
  return sorted;
}

Strings clangArguments(const Source &source, const UserFlags &flags) {
  // Clang knows no families, such as sm_100f, and nothing newer than kcheck does.
  const std::string processor = launch::architecture(source.arch).knownName;
  Strings arguments{
      "-triple", "nvptx64-nvidia-cuda", "-target-cpu", processor, "-target-feature", "+ptx88",
      "-target-sdk-version=12.9", "-fcuda-is-device", "-x", "cuda", "-std=gnu++17",
      "-fgnuc-version=4.2.1", "-nostdsysteminc", "-nobuiltininc", "-fexceptions",
      "-fcxx-exceptions", "-fno-threadsafe-statics", "-disable-O0-optnone", "-discard-value-names",
      "-debug-info-kind=constructor", "-dwarf-version=4", "-fdebug-compilation-dir=.",
      "-fbracket-depth", std::to_string(2 * limits::bracketDepth), "-ferror-limit", "3",
      "-fno-validate-pch",
      // nvcc accepts what these name.
      "-w", "-Wno-c++11-narrowing", "-Wno-register", "-Wno-reserved-user-defined-literal",
      "-Wno-return-mismatch", "-Wno-missing-template-arg-list-after-template-kw"};
  // The host's, which the headers turn into LDBL_DIG and std::numeric_limits<long double>.
  llvm::append_values(arguments, "-D__LDBL_MANT_DIG__=64", "-D__LDBL_DIG__=18",
                      "-D__LDBL_DECIMAL_DIG__=21", "-D__LDBL_MIN_EXP__=(-16381)",
                      "-D__LDBL_MAX_EXP__=16384", "-D__LDBL_MIN_10_EXP__=(-4931)",
                      "-D__LDBL_MAX_10_EXP__=4932");
  llvm::append_range(arguments, architectureMacros(source.arch));
  llvm::append_range(arguments, flags.language);
  return arguments;
}

} // namespace kcheck::frontend
