// Measured with GCC 12.

#include "analyzer/frontend/HostFeatures.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kcheck::frontend {
namespace {

using llvm::StringRef;

/// How the names of Clang's own builtins start, after "__" or "__builtin_".
constexpr StringRef clangsBuiltins =
    "nvvm_ c11_ scoped_ hip_ opencl_ iso_ syncthreads sync_swap atomic_fetch_m atomic_fetch_u "
    "atomic_m make_integer_seq type_pack_element remove_ add_pointer add_lvalue add_rvalue decay "
    "elementwise_ reduce_ masked_ matrix_ addc subc align_ is_aligned allow_ annotation bitreverse "
    "bswapg canonicalize char_memchr clzg clzs ctzg ctzs popcountg debugtrap dump_struct "
    "flt_rounds "
    "fmaximum fminimum get_ invoke is_within isfpclass issignaling issubnormal iszero load_half "
    "store_half memcpy_inline memset_inline nondeterministic nontemporal_ operator_ readcycle "
    "readsteady rotate sincospi unpredictable verbose_trap vectorelements assume_d assume_s";

constexpr StringRef gccAttributes =
    "abi_tag access alias aligned alloc_align alloc_size always_inline artificial assume_aligned "
    "cleanup cold common const constructor copy destructor error externally_visible flatten format "
    "format_arg gnu_inline hot ifunc init_priority leaf malloc may_alias mode naked no_icf "
    "no_instrument_function no_sanitize no_sanitize_address no_sanitize_thread "
    "no_sanitize_undefined no_split_stack no_stack_protector noclone nocommon noinline noipa "
    "nonnull "
    "nonstring noplt nothrow optimize packed pure retain returns_nonnull returns_twice section "
    "sentinel simd target target_clones tls_model transparent_union unavailable uninitialized "
    "unused "
    "used vector_size visibility warn_unused warn_unused_result warning weak weakref";

constexpr std::pair<StringRef, unsigned> standardAttributes[] = {
    {"noreturn", 200809},     {"deprecated", 201309},       {"fallthrough", 201603},
    {"maybe_unused", 201603}, {"nodiscard", 201907},        {"likely", 201803},
    {"unlikely", 201803},     {"no_unique_address", 201803}};

bool startsLike(StringRef name, StringRef starts) {
  return llvm::any_of(llvm::split(starts, ' '),
                      [&](StringRef start) { return name.starts_with(start); });
}

} // namespace

bool gccHasBuiltin(StringRef name) {
  if (!name.consume_front("__builtin_"))
    name.consume_front("__");
  return name != "assume" && !startsLike(name, clangsBuiltins);
}

unsigned gccAttributeVersion(StringRef scope, StringRef name) {
  name = name.trim('_');
  if (!scope.empty() && scope.trim('_') != "gnu")
    return 0;
  for (const auto &[standard, version] : standardAttributes)
    if (name == standard)
      return scope.empty() ? version : 1;
  return llvm::is_contained(llvm::split(gccAttributes, ' '), name) ? 1 : 0;
}

bool namesCpuFeature(StringRef macro) {
  return startsLike(macro, "__AVX __SSE3 __SSSE3 __SSE4 __FMA __F16C __BMI __POPCNT __LZCNT __AMX");
}

} // namespace kcheck::frontend
