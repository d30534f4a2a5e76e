#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace kcheck::launch {

/// What kcheck knows of an option of nvcc, NVRTC, Clang or the host's GCC.
struct CompilerOption {
  enum class Use {
    /// Cannot change a verdict.
    Ignore,
    /// Stands for the flags in `meaning`; if it takes a value, that is true or false.
    Means,
    /// Becomes `meaning` with its value joined on, as do the next five.
    Text,
    Truth,
    Macros,
    Folders,
    Headers,
    Signedness,
    Optimization,
    DeviceDebug,
    DeviceOptimization,
    FastCompile,
    DefaultStream,
    Architecture,
    ClangArchitecture,
    GenerateCode,
    /// Its value must be one of the words in `meaning`.
    OneOf,
    HostCompiler,
    HostOptions,
    ForwardsToHost,
    AssemblerOptions,
    /// Options for one of nvcc's inner tools, which must start like a word in `meaning`.
    ToolOptions,
    OptionsFiles,
  };
  /// A value follows '=', a space, or as the next word. `Joined` may also follow at once.
  enum class Value { None, Separate, Joined, Optional };

  /// Without their dashes, between spaces. A last '*' stands for any ending.
  llvm::StringRef names;
  Value value;
  Use use;
  llvm::StringRef meaning;
};

struct FoundOption {
  const CompilerOption &option;
  /// As it was written, with its dashes.
  llvm::StringRef name;
  /// What the word itself holds of the value.
  std::optional<llvm::StringRef> value;
};

/// Nothing if the word is no option on the allow-list.
std::optional<FoundOption> findCompilerOption(llvm::StringRef word);

} // namespace kcheck::launch
