#include "host/CompileCommands.h"

#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace kcheck::host {
namespace {

using llvm::StringRef;
using Words = std::vector<std::string>;

constexpr StringRef takeFolder[] = {"-I",         "-isystem",  "-iquote",
                                    "-idirafter", "-isysroot", "--sysroot"};
constexpr StringRef takeFile[] = {"-include", "-imacros"};
constexpr StringRef takeMacro[] = {"-D", "-U"};
constexpr StringRef keptPrefixes[] = {"-std=", "-stdlib=", "-nostdinc", "--gcc-toolchain=", "-mavx",
                                      "-msse", "-mfma",    "-mf16c",    "-march="};
constexpr StringRef keptFlags[] = {"-pthread",        "-fno-exceptions", "-fno-rtti",
                                   "-funsigned-char", "-fms-extensions", "-fno-char8_t"};

std::string absolute(const std::string &folder, StringRef path) {
  llvm::SmallString<256> result(path);
  if (llvm::sys::path::is_relative(path) && !folder.empty())
    result = folder + "/" + path.str();
  std::ignore = llvm::sys::fs::make_absolute(result);
  llvm::sys::path::remove_dots(result, true);
  return result.str().str();
}

/// Replaces `@FILE`, and nvcc's `--options-file FILE`, with the words in the file.
Words withOptionFiles(const clang::tooling::CompileCommand &command) {
  Words words;
  bool isFile = false;
  for (StringRef word : command.CommandLine) {
    if (std::exchange(isFile, word == "--options-file") || word.consume_front("@")) {
      llvm::append_range(words, launch::readOptionsFile(absolute(command.Directory, word)));
    } else if (word != "-Xclang") {
      words.push_back(word.str());
    }
  }
  return words;
}

Words parsingFlags(const Words &words, const std::string &folder) {
  Words flags;
  for (size_t i = 1; i < words.size(); ++i) {
    const StringRef word = words[i];
    const auto startsWord = [&](StringRef prefix) { return word.starts_with(prefix); };
    const auto valueAfter = [&](llvm::ArrayRef<StringRef> options) -> std::optional<std::string> {
      const StringRef *option = llvm::find_if(options, startsWord);
      if (option == options.end() || (word == *option && i + 1 == words.size()))
        return std::nullopt;
      flags.push_back(option->str());
      return word == *option ? words[++i] : word.substr(option->size()).ltrim('=').str();
    };
    if (word == "-include-pch" || word == "-o")
      ++i;
    else if (const auto included = valueAfter(takeFolder))
      flags.push_back(absolute(folder, *included));
    else if (const auto file = valueAfter(takeFile))
      flags.push_back(llvm::sys::fs::exists(absolute(folder, *file)) ? absolute(folder, *file)
                                                                     : *file);
    else if (const auto macro = valueAfter(takeMacro))
      flags.push_back(*macro);
    else if (llvm::any_of(keptPrefixes, startsWord) || llvm::is_contained(keptFlags, word))
      flags.push_back(word.str());
  }
  return flags;
}

} // namespace

CompileCommands::CompileCommands(const std::string &location)
    : path(llvm::sys::fs::is_directory(location) ? resolvePath(location, "compile_commands.json")
                                                 : location) {
  if (!llvm::sys::fs::exists(path))
    throw InputError("there is no '" + path +
                     "'; CMake writes compile_commands.json with "
                     "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
  std::string problem;
  database = clang::tooling::JSONCompilationDatabase::loadFromFile(
      path, problem, clang::tooling::JSONCommandLineSyntax::Gnu);
  if (!database)
    throw InputError("'" + path + "' is not a compilation database: " + problem);
}

CompileCommands::~CompileCommands() = default;

Words CompileCommands::sources() const {
  Words files = database->getAllFiles();
  std::erase_if(files, [](const std::string &file) {
    return !llvm::is_contained({".cpp", ".cc", ".cxx", ".C", ".cu"},
                               llvm::sys::path::extension(file));
  });
  std::ranges::sort(files);
  return files;
}

std::vector<clang::tooling::CompileCommand>
CompileCommands::commandsFor(const std::string &file) const {
  auto commands = database->getCompileCommands(absolute("", file));
  if (commands.empty())
    throw InputError("'" + path + "' has no command for '" + file +
                     "'; name a file that the build compiles, or give the flags after '--'");
  return commands;
}

Words CompileCommands::flagsFor(const std::string &file) const {
  const clang::tooling::CompileCommand command = commandsFor(file).front();
  return parsingFlags(withOptionFiles(command), command.Directory);
}

std::vector<launch::CompilerFlags> CompileCommands::deviceFlagsFor(const std::string &file) const {
  std::vector<launch::CompilerFlags> ways;
  for (clang::tooling::CompileCommand &command : commandsFor(file)) {
    std::erase(command.CommandLine, command.Filename);
    launch::CompilerFlags flags = inContext("'" + path + "'", [&] {
      return launch::normalizeCompilerFlags(command.CommandLine, command.Directory);
    });
    if (!llvm::is_contained(ways, flags))
      ways.push_back(std::move(flags));
  }
  return ways;
}

} // namespace kcheck::host
