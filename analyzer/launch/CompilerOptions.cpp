// Every option of nvcc 13 and NVRTC 13, and the common ones of Clang and GCC. What is left out
// changes the layout of types or variables, loads code, or is unknown.

#include "analyzer/launch/CompilerOptions.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::launch {
namespace {

using llvm::StringRef;
using enum CompilerOption::Use;
using enum CompilerOption::Value;

constexpr CompilerOption options[] = {
    // The preprocessor and the language.
    {"D", Joined, Macros, "-D"},
    {"define-macro", Separate, Macros, "-D"},
    {"U", Joined, Macros, "-U"},
    {"undefine-macro", Separate, Macros, "-U"},
    {"I", Joined, Folders, "-I"},
    {"include-path", Separate, Folders, "-I"},
    {"isystem idirafter", Joined, Folders, "-isystem"},
    {"system-include", Separate, Folders, "-isystem"},
    {"iquote", Joined, Folders, "-iquote"},
    {"include", Joined, Headers, "-include"},
    {"pre-include", Separate, Headers, "-include"},
    {"std", Separate, Text, "-std="},
    {"ftemplate-depth", Separate, Text, "-ftemplate-depth="},
    {"fconstexpr-depth", Separate, Text, "-fconstexpr-depth="},
    {"fconstexpr-steps", Separate, Text, "-fconstexpr-steps="},
    {"fbracket-depth", Separate, Text, "-fbracket-depth="},
    {"fsigned-char fno-unsigned-char", None, Signedness, "-fsigned-char"},
    {"funsigned-char fno-signed-char", None, Signedness, "-funsigned-char"},
    {"x", Joined, OneOf, "cu cuda"},
    {"m machine", Separate, OneOf, "64"},

    // Floats.
    {"use_fast_math", None, Means, "-use_fast_math"},
    {"ftz", Separate, Truth, "-ftz="},
    {"prec-div", Separate, Truth, "-prec-div="},
    {"prec-sqrt", Separate, Truth, "-prec-sqrt="},
    {"fmad", Separate, Truth, "-fmad="},

    // What code can see only as a macro.
    {"expt-relaxed-constexpr", None, Means, "-D__CUDACC_RELAXED_CONSTEXPR__"},
    {"extended-lambda expt-extended-lambda", None, Means, "-D__CUDACC_EXTENDED_LAMBDA__"},
    {"relocatable-device-code rdc", Separate, Means, "-D__CUDACC_RDC__"},
    {"device-c dc dlink-time-opt dlto lto", None, Means, "-D__CUDACC_RDC__"},
    {"fgpu-rdc", None, Means, "-D__CLANG_RDC__"},
    {"extensible-whole-program ewp", None, Means, "-D__CUDACC_EWP__"},
    {"device-int128", None, Means, "-D__CUDACC_RTC_INT128__"},
    {"device-float128", None, Means, "-D__CUDACC_RTC_FLOAT128__"},
    {"minimal", None, Means, "-D__CUDACC_RTC_MINIMAL__"},
    {"no-exceptions noeh fno-exceptions", None, Means, "-U__EXCEPTIONS -U__cpp_exceptions"},
    {"fno-rtti", None, Means, "-U__GXX_RTTI -U__cpp_rtti"},
    {"fopenmp", None, Means, "-D_OPENMP=201511 -D_REENTRANT"},
    {"pthread", None, Means, "-D_REENTRANT"},
    {"ffast-math", None, Means, "-D__FAST_MATH__ -D__FINITE_MATH_ONLY__"},
    {"fsanitize=address", None, Means, "-D__SANITIZE_ADDRESS__"},
    {"fsanitize=thread", None, Means, "-D__SANITIZE_THREAD__"},
    {"march", Separate, Text, "-march="},
    {"mavx* msse* mssse3 mfma mf16c mbmi* mpopcnt mlzcnt maes mpclmul mcx16 mamx* mno-avx* mno-fma",
     None, Means, "-march=native"},
    {"O", Joined, Optimization},
    {"optimize", Separate, Optimization},
    {"device-debug G", None, DeviceDebug},
    {"dopt", Separate, DeviceOptimization},
    {"Ofast-compile Ofc", Separate, FastCompile},
    {"default-stream", Separate, DefaultStream},

    // Architectures.
    {"gpu-architecture arch", Separate, Architecture},
    {"generate-code gencode", Separate, GenerateCode},
    {"cuda-gpu-arch offload-arch", Separate, ClangArchitecture},
    {"gpu-code code", Separate, Ignore},

    // Options that hold options.
    {"compiler-bindir ccbin", Separate, HostCompiler},
    {"compiler-options Xcompiler", Separate, HostOptions},
    {"Wp,", Joined, HostOptions},
    {"forward-unknown-to-host-compiler forward-unknown-opts", None, ForwardsToHost},
    {"ptxas-options Xptxas Xcuda-ptxas", Separate, AssemblerOptions},
    {"Xcudafe", Separate, ToolOptions, "diag_ display_error_number promote_warnings"},
    {"Xcicc", Separate, ToolOptions, "O1 O2 O3"},
    {"options-file optf", Separate, OptionsFiles},

    // Phases, outputs and the driver.
    {"cuda cubin fatbin ptx optix-ir ltoir preprocess E S compile c device-w dw device-link dlink "
     "link lib run generate-dependencies M generate-nonsystem-dependencies MM "
     "generate-dependencies-with-compile MD generate-nonsystem-dependencies-with-compile MMD "
     "generate-dependency-targets MP objdir-as-tempdir objtemp allow-unsupported-compiler "
     "use-local-env force-cl-env-setup forward-unknown-to-host-linker dont-use-profile noprof "
     "dryrun verbose v fdevice-syntax-only fsyntax-only keep save-temps clean-targets clean "
     "jobserver no-compress list-gpu-code code-ls list-gpu-arch arch-ls help h version V pipe "
     "no-cache pch no-source-include cuda-device-only",
     None, Ignore},
    {"output-file o dependency-output MF dependency-target-name MT MQ output-directory odir "
     "archiver-binary arbin libdevice-directory ldir target-directory target-dir threads t "
     "split-compile split-compile-extended fdevice-time-trace keep-dir time run-args "
     "input-drive-prefix idp dependency-drive-prefix ddp drive-prefix dp compress-mode "
     "create-pch use-pch pch-dir pch-verbose pch-messages "
     "instantiate-templates-in-pch modify-stack-limit cuda-path Xfatbin",
     Separate, Ignore},
    {"t0 t1* t2* t3* t4* t5* t6* t7* t8* t9*", None, Ignore},

    // Linking.
    {"l L Wl,", Joined, Ignore},
    {"library library-path cudart cudadevrt linker-options Xlinker archive-options Xarchive "
     "nvlink-options Xnvlink host-linker-script hls static-global-template-stub "
     "device-entity-has-hidden-visibility",
     Separate, Ignore},
    {"shared static* rdynamic no-device-link nodlink augment-host-linker-script aug-hls "
     "relocatable-link r relocatable-ptx reloc-ptx gen-opt-lto",
     None, Ignore},

    // Code generation, and what the language has here anyway.
    {"profile pg debug g g0 g1 g2 g3 ggdb* gdwarf* gline-tables-only generate-line-info lineinfo "
     "extra-device-vectorization keep-device-functions source-in-ptx src-in-ptx restrict m64 "
     "no-align-double no-host-device-initializer-list nohdinitlist no-host-device-move-forward "
     "nohdmoveforward device-as-default-execution-space default-device",
     None, Ignore},
    {"maxrregcount entries e jump-table-density jtd "
     "sanitize builtin-move-forward builtin-initializer-list",
     Separate, Ignore},

    // The host's code generation.
    {"fPIC fpic fPIE fpie fno-pic fno-pie fvisibility* fstrict-aliasing fno-strict-aliasing "
     "fomit-frame-pointer fno-omit-frame-pointer fstack-* fno-stack-* fcf-protection* "
     "ffunction-sections fdata-sections fno-plt fno-common fno-gnu-unique flto* fno-lto "
     "ffat-lto-objects fno-fat-lto-objects funroll-loops fexceptions frtti "
     "fpermissive fno-math-errno fno-trapping-math fno-semantic-interposition fwrapv "
     "fasynchronous-unwind-tables fdebug-prefix-map=* ffile-prefix-map=* mtune=* mcmodel=* "
     "mno-omit-leaf-frame-pointer fno-strict-overflow fno-delete-null-pointer-checks finline* "
     "fno-inline-functions fno-builtin* ftree-* fno-tree-* fno-unroll-loops fopenmp-simd "
     "ffp-contract=* fno-fast-math fuse-ld=* coverage fprofile-* ftest-coverage "
     "fsanitize=undefined fsanitize=leak fno-sanitize* funwind-tables fno-optimize-sibling-calls "
     "fmacro-prefix-map=* fmerge-constants fno-ident fno-canonical-system-headers gsplit-dwarf "
     "grecord-gcc-switches gz",
     None, Ignore},

    // Compilers disagree on whether these have a value.
    {"Werror frandom-seed device-stack-protector qpp-config", Optional, Ignore},

    // Diagnostics.
    {"disable-warnings w resource-usage res-usage display-error-number err-no "
     "no-display-error-number no-err-no pedantic* fdiagnostics-* fcolor-diagnostics "
     "fmessage-length=* fmax-errors=*",
     None, Ignore},
    {"optimization-info opt-info ftemplate-backtrace-limit diag-error diag-suppress diag-warn "
     "brief-diagnostics brief-diag",
     Separate, Ignore},
    {"W*", None, Ignore},
};

/// The first option that has a name which `fits`.
const CompilerOption *find(llvm::function_ref<bool(const CompilerOption &, StringRef)> fits) {
  for (const CompilerOption &option : options)
    for (const StringRef name : llvm::split(option.names, ' '))
      if (fits(option, name))
        return &option;
  return nullptr;
}

} // namespace

std::optional<FoundOption> findCompilerOption(StringRef word) {
  const StringRef bare = word.ltrim('-');
  const size_t dashes = word.size() - bare.size();
  // Clang reads a precompiled header for -include-pch.
  if (dashes == 0 || dashes > 2 || bare.starts_with("include-pch"))
    return std::nullopt;

  const StringRef head = bare.substr(0, bare.find_first_of("= "));
  if (const CompilerOption *option = find([&](const CompilerOption &candidate, StringRef name) {
        return name == (candidate.value == None ? bare : head);
      }))
    return FoundOption{*option, word.take_front(dashes + head.size()),
                       head == bare || option->value == None
                           ? std::nullopt
                           : std::optional(bare.substr(head.size() + 1).ltrim())};

  size_t length = 0;
  const CompilerOption *option = find([&](const CompilerOption &candidate, StringRef name) {
    const bool anyEnding = name.consume_back("*") && bare.find_first_of(", ") == StringRef::npos;
    length = name.size();
    return (anyEnding || (candidate.value == Joined && dashes == 1)) && bare.starts_with(name);
  });
  if (!option)
    return std::nullopt;
  if (option->value == None)
    return FoundOption{*option, word, std::nullopt};
  return FoundOption{*option, word.take_front(dashes + length), bare.substr(length)};
}

} // namespace kcheck::launch
