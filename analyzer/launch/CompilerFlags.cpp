#include "analyzer/launch/CompilerFlags.h"

#include "analyzer/launch/CompilerOptions.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/StringSaver.h>

namespace kcheck::launch {
namespace {

using llvm::StringRef;
using Use = CompilerOption::Use;
using Words = std::vector<std::string>;

/// What nvcc 13 builds for these.
constexpr StringRef allMajor = "sm_75,sm_80,sm_90,sm_100,sm_110,sm_120";
constexpr StringRef allMinor = "sm_86,sm_87,sm_88,sm_89,sm_103,sm_121";

/// These limit the block, move shared variables, or hide further options.
constexpr StringRef unmodelledAssemblerOptions[] = {"maxntid",
                                                    "g",
                                                    "device-debug",
                                                    "c",
                                                    "compile-only",
                                                    "Ofc",
                                                    "Ofast-compile",
                                                    "astoolspatch",
                                                    "compile-as-tools-patch",
                                                    "optf",
                                                    "options-file"};

constexpr StringRef launchers[] = {"ccache", "sccache"};
constexpr StringRef inputExtensions[] = {".cu", ".cuh", ".c",  ".cc",  ".cpp",   ".cxx",
                                         ".o",  ".a",   ".so", ".ptx", ".cubin", ".fatbin"};

Words shellWords(StringRef text) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char *> words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

/// nvcc splits a value at each comma that is not escaped or in double quotes.
Words listItems(StringRef list) {
  Words items(1);
  bool quoted = false;
  for (size_t i = 0; i < list.size(); ++i) {
    quoted ^= list[i] == '"';
    if (list.substr(i).starts_with("\\,"))
      items.back() += list[++i];
    else if (list[i] == ',' && !quoted)
      items.emplace_back();
    else
      items.back() += list[i];
  }
  std::erase(items, "");
  return items;
}

/// Whether each item starts like a macro's definition. If not, nvcc cannot have been meant to
/// split it: "F(a,b)=a" and "SIZES=1,2" are for Clang or NVRTC.
bool areDefinitions(const Words &items) {
  return llvm::all_of(items, [](StringRef item) {
    const StringRef name = item.split('=').first.trim();
    const StringRef rest = name.drop_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    return rest.size() < name.size() && !llvm::isDigit(name.front()) &&
           (rest.empty() || (rest.starts_with("(") && rest.ends_with(")")));
  });
}

std::string withEscapedCommas(StringRef text) { return llvm::join(llvm::split(text, ','), "\\,"); }

bool namesInput(StringRef word) {
  return !word.starts_with("-") &&
         (llvm::is_contained(inputExtensions, llvm::sys::path::extension(word)) ||
          word.contains(".so."));
}

class CommandReader {
public:
  explicit CommandReader(const std::string &folder) : folder(folder) {}

  CompilerFlags readCommand(llvm::ArrayRef<std::string> command) {
    while (!command.empty() && readProgram(command.front()))
      command = command.drop_front();
    Words words = nvccOptionsIn("NVCC_PREPEND_FLAGS");
    llvm::append_range(words, command);
    llvm::append_range(words, nvccOptionsIn("NVCC_APPEND_FLAGS"));
    for (const StringRef word : words) {
      splitsLists &= !word.starts_with("-D__CUDACC_RTC__") && !word.starts_with("-D__CUDA__");
      const std::optional<FoundOption> found = findCompilerOption(word);
      forwardsToHost |= found && found->option.use == Use::ForwardsToHost;
    }
    read(words);

    if (debugsDevice && !optimizesDevice)
      flags.emplace_back("-D__CUDACC_DEBUG__");
    if (isClang)
      flags.emplace_back("-D__CUDA__");
    // nvcc puts the host compiler's options first.
    flags.insert(flags.begin(), hostFlags.begin(), hostFlags.end());
    Words names;
    for (const std::string &list : llvm::concat<std::string>(lastArch, otherArchs))
      for (const StringRef name : llvm::split(list, ','))
        if (!llvm::is_contained(names, name))
          names.emplace_back(name);
    // The machine that ran the command may have had any GPU.
    return {flags, llvm::is_contained(names, "native") ? "" : llvm::join(names, ",")};
  }

private:
  const std::string &folder;
  Words flags, hostFlags, lastArch, otherArchs;
  bool splitsLists = true, isClang = false, forwardsToHost = false, inHostOptions = false;
  bool isNvcc = false, debugsDevice = false, optimizesDevice = false;
  unsigned optionsFiles = 0;

  void add(const llvm::Twine &flag) { (inHostOptions ? hostFlags : flags).push_back(flag.str()); }

  Words nvccOptionsIn(StringRef variable) const {
    return isNvcc ? shellWords(llvm::sys::Process::GetEnv(variable).value_or("")) : Words();
  }

  /// Whether a word names a compiler. It is never run.
  bool readProgram(StringRef path) {
    const StringRef name = llvm::sys::path::filename(path);
    if (path.starts_with("-") || namesInput(path))
      return false;
    if (name == "nvcc" && name != path)
      addToolkitOf(resolvePath(folder, path.str()));
    if (name.starts_with("clang")) {
      isClang = true;
      splitsLists = false;
    }
    isNvcc |= name == "nvcc";
    forwardsToHost |= isNvcc;
    return name == "nvcc" || name.starts_with("clang") || llvm::is_contained(launchers, name);
  }

  /// The headers beside an nvcc are the ones that it uses, and they tell its version.
  void addToolkitOf(const std::string &nvcc) {
    llvm::SmallString<128> real;
    if (llvm::sys::fs::real_path(nvcc, real))
      return;
    const std::string include = folderOf(folderOf(real.str().str())) + "/include";
    if (!llvm::sys::fs::is_regular_file(include + "/cuda_runtime_api.h"))
      return;
    const std::string header = readFile(include + "/cuda_runtime_api.h");
    StringRef number = StringRef(header).split("#define CUDART_VERSION").second.ltrim();
    if (unsigned version = 0; !number.consumeInteger(10, version))
      hostFlags = {"-I" + include, "-D__CUDACC_VER_MAJOR__=" + std::to_string(version / 1000),
                   "-D__CUDACC_VER_MINOR__=" + std::to_string(version % 1000 / 10)};
  }

  [[noreturn]] static void refuse(const llvm::Twine &flag) {
    throw InputError("the compiler flag '" + flag.str() +
                     "' is not allowed; kcheck takes the options of nvcc and NVRTC, and those of "
                     "the host compiler that cannot change a verdict or that it models");
  }

  void read(llvm::ArrayRef<std::string> words) {
    while (!words.empty()) {
      const StringRef word = StringRef(words.consume_front()).trim();
      if (word.starts_with("@")) {
        readFileOfOptions(word.drop_front().str());
        continue;
      }
      if (namesInput(word))
        continue;
      std::optional<FoundOption> found = findCompilerOption(word);
      if (!found)
        refuse(word);
      const CompilerOption::Value kind = found->option.value;
      const bool valueFollows =
          !words.empty() && !words.front().starts_with('-') && !words.front().starts_with('@');
      // The host compiler takes -O without a level.
      if (!found->value && found->option.use == Use::Optimization && !valueFollows)
        found->value = "1";
      else if (!found->value && kind != CompilerOption::Value::None &&
               (kind != CompilerOption::Value::Optional || valueFollows))
        found->value = words.empty() ? "" : StringRef(words.consume_front());
      if (found->value && found->value->empty())
        throw InputError("the compiler flag '" + word.str() + "' needs a value");
      apply(found->option, found->name, found->value.value_or(""));
    }
  }

  void apply(const CompilerOption &option, StringRef name, StringRef value) {
    const auto requireOneOf = [&](StringRef choices) {
      if (!llvm::is_contained(llvm::split(choices, ' '), value))
        throw InputError("the compiler flag '" + name.str() + "' takes " +
                         llvm::join(llvm::split(choices, ' '), " or ") + ", not '" + value.str() +
                         "'");
    };
    const bool holdsOptions = option.use == Use::HostOptions || option.use == Use::Ignore ||
                              option.use == Use::AssemblerOptions || option.use == Use::ToolOptions;
    if (!holdsOptions &&
        llvm::any_of(std::array{" -D", " -U", " -I", " -std", " -arch", " -gencode"},
                     [&](const char *next) { return value.contains(next); }))
      throw InputError("'" + name.str() + " " + value.str() +
                       "' holds several compiler flags; give each by itself");

    switch (option.use) {
    case Use::Ignore:
    case Use::ForwardsToHost: return;
    case Use::Means:
      if (!value.empty())
        requireOneOf("true false");
      for (const StringRef flag : llvm::split(option.meaning, ' '))
        add(value == "false" ? "-U" + flag.substr(2) : llvm::Twine(flag));
      return;
    case Use::Truth: requireOneOf("true false"); [[fallthrough]];
    case Use::Text: return add(option.meaning + value);
    case Use::Macros: return addMacros(option.meaning, value);
    case Use::Folders:
    case Use::Headers: return addPaths(option, value);
    case Use::Signedness:
      // Under nvcc the option reaches the preprocessor, but a kernel's char stays signed.
      if (inHostOptions || forwardsToHost)
        return add(option.meaning == "-funsigned-char" ? "-D__CHAR_UNSIGNED__"
                                                       : "-U__CHAR_UNSIGNED__");
      return add(option.meaning);
    case Use::Optimization:
      requireOneOf("0 1 2 3 4 s g z fast");
      return add(value == "0" ? "-U__OPTIMIZE__" : "-D__OPTIMIZE__");
    case Use::DeviceDebug: debugsDevice = true; return;
    case Use::DeviceOptimization: optimizesDevice = true; return;
    case Use::FastCompile:
      // max places variables as -G does. The levels in between do so in ways of their own.
      requireOneOf("0 max");
      if (value == "max")
        add("-Ofc=max");
      return;
    case Use::DefaultStream:
      if (value == "per-thread")
        add("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
      return;
    case Use::Architecture: lastArch = {architecturesIn(value)}; return;
    case Use::ClangArchitecture:
      isClang = true;
      for (const std::string &item : listItems(value))
        otherArchs.push_back(architecturesIn(item));
      return;
    case Use::GenerateCode: return addGeneratedCode(value);
    case Use::OneOf: return requireOneOf(option.meaning);
    case Use::HostCompiler: return addHostCompiler(value);
    case Use::HostOptions: {
      const bool before = std::exchange(inHostOptions, true);
      read(innerOptions(value));
      inHostOptions = before;
      return;
    }
    case Use::AssemblerOptions:
      for (const StringRef inner : innerOptions(value))
        if (llvm::is_contained(unmodelledAssemblerOptions, inner.ltrim('-').split('=').first))
          refuse(name + " " + inner);
      return;
    case Use::ToolOptions:
      for (const StringRef inner : innerOptions(value))
        if (inner.starts_with("-") &&
            llvm::none_of(llvm::split(option.meaning, ' '),
                          [&](StringRef start) { return inner.ltrim('-').starts_with(start); }))
          refuse(name + " " + inner);
      return;
    case Use::OptionsFiles:
      for (const std::string &path : listItems(value))
        readFileOfOptions(path);
      return;
    }
  }

  /// nvcc hands them to a shell.
  static Words innerOptions(StringRef value) {
    return shellWords(llvm::join(listItems(value), " "));
  }

  void addMacros(StringRef option, StringRef value) {
    Words items = listItems(value);
    if (!splitsLists || inHostOptions || !areDefinitions(items))
      items = {withPlainCommas(value.str())};
    for (const std::string &item : items) {
      const Words again = listItems(item);
      add(option +
          (again != Words{item} && areDefinitions(again) ? withEscapedCommas(item) : item));
    }
  }

  void addPaths(const CompilerOption &option, StringRef value) {
    const bool isOnePath = llvm::sys::fs::exists(resolvePath(folder, value.str()));
    for (std::string item : isOnePath ? Words{value.str()} : listItems(value)) {
      // A header that is not beside the manifest is left to the include path.
      const std::string path = resolvePath(folder, item);
      if (option.use == Use::Folders || llvm::sys::fs::exists(path))
        item = path;
      // Joined to its option, "-pch" or "-after" would spell another one.
      add(option.meaning + (item.starts_with('-') ? "./" : "") + item);
    }
  }

  static std::string architecturesIn(StringRef value) {
    if (value == "all" || value == "all-major")
      return allMajor.str() + (value == "all" ? "," + allMinor.str() : "");
    return value.consume_front("compute_") || value.consume_front("lto_") ? "sm_" + value.str()
                                                                          : value.str();
  }

  void addGeneratedCode(StringRef value) {
    const size_t before = otherArchs.size();
    for (StringRef part : llvm::split(value, ','))
      if (part = part.trim("\" "); part.consume_front("arch="))
        otherArchs.push_back(architecturesIn(part));
    if (otherArchs.size() == before)
      throw InputError("-gencode takes arch=compute_NN,code=..., not '" + value.str() + "'");
  }

  /// The program is never run: only its name tells what it is.
  void addHostCompiler(StringRef path) {
    const StringRef name = llvm::sys::path::filename(path);
    if (name.starts_with_insensitive("cl.exe") || name == "cl" || name.starts_with("nvc"))
      throw InputError("kcheck knows the macros and types of GCC and Clang as host compilers, but "
                       "not those of '" +
                       name.str() + "'");
    unsigned version = 0;
    if (name.contains("clang"))
      add("-D__clang__");
    else if (!name.rsplit('-').second.getAsInteger(10, version))
      add("-D__GNUC__=" + llvm::Twine(version));
  }

  void readFileOfOptions(const std::string &path) {
    constexpr unsigned mostFiles = 64;
    if (++optionsFiles > mostFiles)
      throw InputError("the options file '" + path + "' includes itself, or there are too many");
    read(readOptionsFile(resolvePath(folder, path)));
  }
};

} // namespace

CompilerFlags normalizeCompilerFlags(const Words &flags, const std::string &folder) {
  return CommandReader(folder).readCommand(flags);
}

std::string_view pathInFlag(std::string_view flag) {
  for (const std::string_view option : {"-I", "-isystem", "-iquote", "-include"})
    if (flag.starts_with(option))
      return flag.substr(option.size());
  return {};
}

std::string withPlainCommas(std::string_view flag) {
  return llvm::join(llvm::split(flag, "\\,"), ",");
}

Words readOptionsFile(const std::string &path) {
  if (!llvm::sys::fs::is_regular_file(path) || path == "-")
    throw InputError("there is no options file '" + path + "'");
  return shellWords(readFile(path));
}

} // namespace kcheck::launch
