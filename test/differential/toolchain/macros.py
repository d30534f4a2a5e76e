"""Conditions on what the compiler predefines, and on what its flags add."""

from .case import Case

# Flags, and tests whose result they may change.
FLAGS = [
    (["-std=c++14"], ["__cplusplus >= 201703L", "defined(__cpp_if_constexpr)"]),
    (["-std=c++20"], ["__cplusplus > 201703L", "defined(__cpp_concepts)"]),
    (["--std", "c++17"], ["__cplusplus == 201703L", "defined(__STRICT_ANSI__)"]),
    (["--expt-relaxed-constexpr"], ["defined(__CUDACC_RELAXED_CONSTEXPR__)"]),
    (["--extended-lambda"], ["defined(__CUDACC_EXTENDED_LAMBDA__)"]),
    (["-G"], ["defined(__CUDACC_DEBUG__)"]),
    (["-O3"], ["defined(__OPTIMIZE__)", "defined(__NO_INLINE__)"]),
    (["-lineinfo", "-Xptxas", "-O1"], ["defined(__CUDACC_DEBUG__)"]),
    (["--default-stream", "per-thread"], ["defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)"]),
    (["-DNDEBUG"], ["defined(NDEBUG)"]),
    (["-DTILE=8,WIDE"], ["defined(WIDE)"]),
    (["-D", "TILE=4", "-DWIDE=0"], ["TILE > 4", "WIDE", "defined(WIDE)"]),
    (["--define-macro", "WIDE,TILE=16"], ["TILE == 16", "WIDE == 1"]),
    (["-DWIDE", "-UWIDE"], ["defined(WIDE)"]),
    (["-UWIDE", "-DWIDE"], ["defined(WIDE)"]),
    (["-Xcompiler", "-DWIDE"], ["defined(WIDE)"]),
    (["-Xcompiler=-Wall,-DTILE=2"], ["TILE == 2"]),
    (["-Xcompiler", "-fopenmp"], ["defined(_OPENMP)"]),
    (["-Xcompiler", "-O2"], ["defined(__OPTIMIZE__)"]),
    (["-Xcompiler", "-ffast-math"], ["defined(__FAST_MATH__)", "__FINITE_MATH_ONLY__"]),
    (["-Xcompiler", "-funsigned-char"], ["defined(__CHAR_UNSIGNED__)"]),
    (["-Xcompiler", "-fno-exceptions"], ["defined(__cpp_exceptions)", "defined(__EXCEPTIONS)"]),
]
# All of these run on sm_90. The second value: whether they name no other architecture.
TARGETS = [
    (["-arch=sm_90"], True),
    (["-arch", "sm_90a"], True),
    (["--gpu-architecture=compute_80"], True),
    (["-gencode", "arch=compute_90,code=sm_90"], True),
    (["-gencode=arch=compute_86,code=compute_86"], True),
    (["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90"], False),
    ([], False),
]
ARCH_TESTS = [
    *(f"__CUDA_ARCH__ >= {version}" for version in (800, 860, 890, 900, 1000)),
    "__CUDA_ARCH__ == 900",
    "defined(__CUDA_ARCH_FEAT_SM90_ALL)",
    "defined(__CUDA_ARCH_SPECIFIC__)",
]
COMPILER_TESTS = [
    *(f"defined({name})" for name in ("__NVCC__", "__CUDACC__", "__clang__", "__CUDA__")),
    *(f"defined({name})" for name in ("__CUDACC_RTC__", "__NVPTX__", "__llvm__", "__GNUG__")),
    *(f"defined({name})" for name in ("__CUDA_ARCH_LIST__", "__CUDACC_VER_BUILD__", "__linux__")),
    *(f"defined({name})" for name in ("__CUDA_RUNTIME_H__", "__CUDA_FP16_TYPES_EXIST__")),
    *(f"defined({name})" for name in ("__USE_FAST_MATH__", "__FAST_MATH__", "CUDA_VERSION")),
    *(f"defined({name})" for name in ("INT_MAX", "M_PI", "__SIZEOF_INT128__", "__CUDACC_RDC__")),
    "__GNUC__ >= 5",
    "__clang_major__ >= 10",
    "__CUDACC_VER_MAJOR__ >= 9",
    "CUDART_VERSION >= 9000",
    "__SIZEOF_LONG_DOUBLE__ == 16",
    "__has_include(<cuda_runtime.h>)",
]
# A launch does not say which release builds it.
VERSION_TESTS = [
    "__CUDACC_VER_MAJOR__ >= 13",
    "__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1204",
    "CUDART_VERSION >= 12080",
    "__GNUC__ >= 13",
]
EXPRESSIONS = [
    "sizeof(long double) > 8",
    "alignof(long double) == 16",
    "(char)200 < 0",
    "sizeof(wchar_t) == 4",
    "alignof(double4) == 16",
]


def choose_flags(case: Case, probability: float) -> None:
    if case.chance(probability):
        case.flags += case.pick(*FLAGS)[0]
    if case.chance(probability / 2):
        case.flags += case.pick(*TARGETS)[0]
        case.arch_key = False


def has(case: Case, flags: list[str]) -> bool:
    return any(case.flags[i : i + len(flags)] == flags for i in range(len(case.flags)))


def choose_test(case: Case) -> str:
    flagged = [test for flags, tests in FLAGS if has(case, flags) for test in tests]
    if flagged and case.chance(0.55):
        return case.pick(*flagged)
    tests = case.pick(ARCH_TESTS, ARCH_TESTS, *[COMPILER_TESTS] * 4, VERSION_TESTS)
    one_target = case.arch_key or any(has(case, flags) for flags, alone in TARGETS if alone)
    if tests is VERSION_TESTS or (tests is ARCH_TESTS and not one_target):
        case.latent.add("unstated")
    return case.pick(*tests)


def condition(case: Case) -> str:
    if case.chance(0.08):
        return case.pick(*EXPRESSIONS)
    test = choose_test(case)
    if case.chance(0.2):
        test = f"({test}) {case.pick('&&', '||', '!=')} ({choose_test(case)})"
    name = case.fresh("CHOICE")
    branch, use = case.pick(
        (f"#define {name} VALUE", name),
        (f"constexpr bool {name} = VALUE;", name),
        (f"enum {{ {name} = VALUE }};", f"{name} == 1"),
        (f"__device__ bool {name}() {{ return VALUE; }}", f"{name}()"),
        (f"struct {name} {{ char bytes[1 + VALUE]; }};", f"sizeof({name}) == 2"),
    )
    case.declare(*case.pick([f"#if {test}"], [f"#if {test}"], ["#if 0", f"#elif {test}"]))
    case.declare(branch.replace("VALUE", "1"), "#else", branch.replace("VALUE", "0"), "#endif")
    return use
