#pragma once

#include "analyzer/launch/Launch.h"

namespace kcheck::launch {

/// One way in which a source may be built, as far as its macros can tell.
struct Toolchain {
  enum class Compiler { Nvcc, Nvrtc, Clang };

  Compiler compiler = Compiler::Nvcc;
  std::string arch;
  /// As in CUDART_VERSION: 12040 for 12.4.
  unsigned cuda = 0;
  /// The major version of the host's GCC; 0 if GCC has no part.
  unsigned gcc = 0;

  bool operator==(const Toolchain &) const = default;
};

/// The respects in which toolchains may differ.
struct Respects {
  bool arch = false, cuda = false, gcc = false;

  bool operator==(const Respects &) const = default;
  void operator|=(Respects other) {
    *this = {arch || other.arch, cuda || other.cuda, gcc || other.gcc};
  }
};

/// The names in a launch's `arch`.
std::vector<std::string> namedArchitectures(std::string_view arch);
/// The first of them, or sm_80 if there is none.
std::string firstArchitecture(std::string_view arch);
bool isOlder(std::string_view arch, std::string_view other);

/// The toolchains that agree with a launch's `arch` and normalized flags, the likeliest first. They
/// differ only in the given respects, so that by default there is one.
std::vector<Toolchain> possibleToolchains(std::string_view arch,
                                          const std::vector<std::string> &flags,
                                          Respects respects = {});

/// Makes the launch state the toolchain in these respects.
Launch builtWith(Launch launch, const Toolchain &toolchain, Respects respects);

/// "sm_90 and CUDA 12.4".
std::string describe(const Toolchain &toolchain, Respects respects);
/// "sm_80 or sm_90 and CUDA 11.8 to 13.2".
std::string describeAll(const std::vector<Toolchain> &toolchains, Respects respects);
/// "state the architecture with --arch".
std::string howToState(Respects respects);

/// What a predefined macro depends on; nothing for any other name.
Respects respectsOf(std::string_view macro);
/// The value of a macro that depends on something; nothing if the toolchain does not define it.
std::optional<unsigned> valueOf(std::string_view macro, const Toolchain &toolchain);
/// The names of those that the toolchain defines.
std::vector<std::string> varyingMacros(const Toolchain &toolchain);

/// "800,900", as in __CUDA_ARCH_LIST__.
std::string architectureList(std::string_view arch);

} // namespace kcheck::launch
