// From comparing `nvcc -E -Xcompiler -dM` and NVRTC with `clang -dM`, on x86-64 Linux.

#include "analyzer/frontend/CompilerMacros.h"

#include "analyzer/launch/FloatMode.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::frontend {
namespace {

using llvm::StringRef;
using Compiler = launch::Toolchain::Compiler;

// Each list has NAME=VALUE, NAME for the value 1, or !NAME for no macro, between spaces.

constexpr StringRef ofNvidia =
    "!__CUDA__ !__NVPTX__ !__PTX__ !__CLANG_CUDA_APPROX_TRANSCENDENTALS__ __CUDACC_VER_BUILD__=88 "
    "__NVCC_DIAG_PRAGMA_SUPPORT__ __STDCPP_DEFAULT_NEW_ALIGNMENT__=16 "
    "__cpp_threadsafe_static_init=200806L";

/// What Clang's wrapper of the Toolkit's headers leaves defined.
constexpr StringRef withoutWrapper =
    "!__USE_FAST_MATH__ !__CUDA_PREC_DIV !__CUDA_INTERNAL_COMPILATION__ !__CUDA_BUILTIN_VARS_H "
    "!__DEVICE_FUNCTIONS_DECLS_H__ !__CLANG_CUDA_RUNTIME_WRAPPER_H__ !_NV_RSQRT_SPECIFIER";

constexpr StringRef ofNvcc = "__NVCC__ CUDA_DOUBLE_MATH_FUNCTIONS";

constexpr StringRef withoutClang =
    "!__clang__ !__clang_major__ !__clang_minor__ !__clang_patchlevel__ !__clang_version__ "
    "!__clang_literal_encoding__ !__clang_wide_literal_encoding__ !__llvm__ !__LITTLE_ENDIAN__ "
    "!__POINTER_WIDTH__ !__BITINT_MAXWIDTH__ !__BOOL_WIDTH__ !__LLONG_WIDTH__ !__NO_MATH_ERRNO__ "
    "!__NO_MATH_INLINES !__FLOAT128__ !__GNUC_GNU_INLINE__ !__MEMORY_SCOPE_DEVICE "
    "!__OPENCL_MEMORY_SCOPE_DEVICE !__has_warning !__is_identifier !__has_declspec_attribute "
    "!__has_constexpr_builtin !__building_module !__is_target_arch !__is_target_os "
    // Clang offers these in older standards too.
    "!__cpp_deleted_function !__cpp_named_character_escapes !__cpp_pack_indexing "
    "!__cpp_placeholder_variables !__cpp_static_call_operator !__cpp_trivial_relocatability "
    "!__cpp_variadic_friend __cpp_static_assert=201411L __cpp_structured_bindings=201606L";

constexpr StringRef ofHost =
    "__linux__ __linux __gnu_linux__ __unix__ __unix __ELF__ __x86_64__ __x86_64 __amd64__ __amd64 "
    "__MMX__ __SSE__ __SSE2__ __SSE_MATH__ __SSE2_MATH__ __FXSR__ __SIZEOF_FLOAT128__=16 "
    "__BIGGEST_ALIGNMENT__=16 __FLT_EVAL_METHOD__=0 _GNU_SOURCE __STDC_IEC_559__ "
    "__PIC__=2 __pic__=2 __DEPRECATED __k8 __k8__ __code_model_small__";

constexpr StringRef ofGcc =
    "__GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=0 __GNUC_STDC_INLINE__ "
    "__GXX_ABI_VERSION=1018 __GCC_IEC_559=2 __FLOAT_WORD_ORDER__=1234 "
    "__LONG_LONG_WIDTH__=64 __SIZEOF_LONG_DOUBLE__=16 "
    "__SIZEOF_FLOAT80__=16 __SCHAR_WIDTH__=8 __WCHAR_MIN__=(-2147483647-1) __WINT_MIN__=0U "
    "__INT_FAST16_WIDTH__=64 __INT_FAST32_WIDTH__=64 __cpp_rvalue_reference=200610L";

constexpr StringRef ofNvrtc =
    "!__GNUC__ !__GNUG__ !__GNUC_MINOR__ !__GNUC_PATCHLEVEL__ !__VERSION__ !__GXX_ABI_VERSION "
    "!__GXX_RTTI !__GXX_EXPERIMENTAL_CXX0X__ !__linux__ !__linux !__gnu_linux__ !__unix__ !__unix "
    "!linux !unix !__ELF__ !__x86_64__ !__x86_64 !__amd64__ !__amd64 !__MMX__ !__SSE__ !__SSE2__ "
    "!_LP64 !_GNU_SOURCE !__SIZEOF_INT128__ !__SIZEOF_FLOAT128__ !__SIZEOF_POINTER__ "
    "!__SIZEOF_LONG__ !__BYTE_ORDER__ !__ORDER_LITTLE_ENDIAN__ !__ORDER_BIG_ENDIAN__ "
    "!__NO_INLINE__ "
    "__NV_BUILTIN_MOVE_FORWARD __NV_BUILTIN_INITIALIZER_LIST";

void add(Macros &macros, StringRef list) {
  for (StringRef item : llvm::split(list, ' ')) {
    const bool absent = item.consume_front("!");
    const auto [name, value] = item.split('=');
    macros[name.str()] = absent ? std::nullopt : std::optional(value.empty() ? "1" : value.str());
  }
}

bool startsWithAny(StringRef name, std::initializer_list<StringRef> starts) {
  return llvm::any_of(starts, [&](StringRef start) { return name.starts_with(start); });
}

} // namespace

Macros predefinedMacros(const launch::Toolchain &toolchain, std::string_view arch,
                        const std::vector<std::string> &flags) {
  Macros macros;
  if (toolchain.compiler != Compiler::Clang) {
    add(macros, ofNvidia);
    add(macros, withoutWrapper);
  }
  if (toolchain.compiler == Compiler::Nvcc)
    add(macros, ofNvcc);
  if (toolchain.compiler == Compiler::Nvrtc) {
    add(macros, withoutClang);
    add(macros, ofNvrtc);
    const launch::FloatMode mode = launch::floatModeOf(flags);
    macros["__CUDA_FTZ"] = llvm::utostr(mode.flushes ? 1 : 0);
    macros["__CUDA_PREC_DIV"] = llvm::utostr(mode.preciseDivision ? 1 : 0);
    macros["__CUDA_PREC_SQRT"] = llvm::utostr(mode.preciseRoot ? 1 : 0);
  } else {
    add(macros, ofHost);
    if (llvm::is_contained(flags, "-D__OPTIMIZE__"))
      add(macros, "!__NO_INLINE__");
  }
  if (toolchain.gcc != 0) {
    add(macros, withoutClang);
    add(macros, ofGcc);
    macros["__VERSION__"] = "\"" + std::to_string(toolchain.gcc) + ".2.0\"";
    constexpr unsigned firstWithFeatures = 14;
    if (toolchain.gcc < firstWithFeatures)
      add(macros, "!__has_feature !__has_extension");
  }
  for (const std::string &name : launch::varyingMacros(toolchain))
    macros[name] = std::to_string(launch::valueOf(name, toolchain).value_or(0));
  macros["__CUDA_ARCH_LIST__"] = launch::architectureList(arch);
  return macros;
}

bool describesCompiler(StringRef macro) {
  return startsWithAny(macro, {"__CUDACC_", "__CUDA_ARCH", "__CUDA_API_VER_", "__CUDA__", "__NVCC_",
                               "CUDART_VERSION", "__GNUC_", "__GNUG__", "__GXX_", "__clang_",
                               "__CLANG_", "__cpp_", "__EXCEPTIONS", "__OPTIMIZE__", "_OPENMP",
                               "__FAST_MATH__", "__FINITE_MATH_ONLY__"}) &&
         macro != "__CUDACC__";
}

bool mayComeFromImpliedHeaders(StringRef macro) {
  static constexpr llvm::StringLiteral listed =
#include "ImpliedMacros.inc"
      ;
  for (size_t at = listed.find(macro); at != StringRef::npos; at = listed.find(macro, at + 1))
    if ((at == 0 || llvm::isSpace(listed[at - 1])) && llvm::isSpace(listed[at + macro.size()]))
      return true;
  return startsWithAny(macro,
                       {"_CCCL", "CCCL_", "_LIBCUDACXX", "__GLIBC", "_GLIBCXX", "__glibc", "__USE_",
                        "_POSIX", "_XOPEN_", "_PSTL_", "__cpp_lib_", "cuda", "__cuda"});
}

} // namespace kcheck::frontend
