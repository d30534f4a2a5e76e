// The macros of nvcc and NVRTC choose the same branches here.
// DEFINE: %{holds} = kcheck %s --shape 1 --grid 1 --block 1 --arch sm_90 --
// RUN: %exits 1 %{holds} -DHOLDS=0 | grep out-of-bounds
// RUN: %{holds} '-DHOLDS=__NVCC__ && __CUDACC__ && __GNUC__ >= 9 && __linux__ && __x86_64__'
// RUN: %{holds} '-DHOLDS=!defined(__clang__) && !defined(__CUDA__) && !defined(__NVPTX__)'
// RUN: %{holds} '-DHOLDS=!defined(__CUDACC_RTC__) && CHAR_MIN == -128 && !defined(CUDA_VERSION)'
// RUN: %{holds} '-DHOLDS=CUDART_VERSION == __CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10'
// RUN: %{holds} '-DHOLDS=__LDBL_MANT_DIG__ == 64 && __LDBL_MAX_EXP__ == 16384 && __PIC__'
// RUN: %{holds} '-DHOLDS=__SANITIZE_ADDRESS__' -Xcompiler -fsanitize=address,-fno-builtin,--coverage
// RUN: %{holds} '-DHOLDS=!(__OPTIMIZE__ || __CUDACC_RDC__ || __CUDACC_DEBUG__)'
// RUN: %{holds} '-DHOLDS=__OPTIMIZE__ && __CUDACC_RDC__ && __CUDACC_DEBUG__' -O2 -dc -G
// RUN: %{holds} '-DHOLDS=__CUDACC_EXTENDED_LAMBDA__' --extended-lambda
// RUN: %{holds} '-DHOLDS=CHAR_MAX == 255' -Xcompiler -funsigned-char
// RUN: %{holds} '-DHOLDS=__has_builtin(__builtin_expect) && !__has_builtin(__builtin_assume)'
// RUN: %{holds} '-DHOLDS=__has_attribute(packed) && !__has_attribute(ext_vector_type)'
// RUN: %{holds} '-DHOLDS=__has_cpp_attribute(nodiscard) && !__has_cpp_attribute(clang::noinline)'
// RUN: %{holds} '-DHOLDS=!defined(__has_feature)' -ccbin g++-12

// RUN: %{holds} '-DHOLDS=!__NVCC__ && !__GNUC__ && !__linux__ && !__clang__ && __CUDA_FTZ' \
// RUN:   -D__CUDACC_RTC__ --ftz=true
// RUN: %{holds} '-DHOLDS=__NVCC__ && __clang__ && !__CUDA__' -ccbin clang++
// RUN: %{holds} clang++ '-DHOLDS=!__NVCC__ && __clang__ && __CUDA__'

// RUN: %{holds} '-DHOLDS=!__CUDA_ARCH_FAMILY_SPECIFIC__ && __CUDA_ARCH_LIST__ == 900'
// RUN: kcheck %s --shape 1 --grid 1 --block 1 --arch sm_90a -- \
// RUN:   '-DHOLDS=__CUDA_ARCH_SPECIFIC__ == 900 && __CUDA_ARCH_FEAT_SM90_ALL'
// RUN: kcheck %s --shape 1 --grid 1 --block 1 --arch sm_100f -- \
// RUN:   '-DHOLDS=__CUDA_ARCH_FAMILY_SPECIFIC__ == 1000 && !__CUDA_ARCH_SPECIFIC__'
// RUN: kcheck %s --shape 1 --grid 1 --block 1 --arch sm_90,sm_75 -- -DHOLDS=1 -DLISTED=2
#include <climits>

// Libraries choose this spelling for nvcc.
#define UNROLLED #pragma unroll 2

__global__ void k(float *y) {
  UNROLLED
  for (int i = 0; i < 2; ++i)
    y[0] = i;
#if !(HOLDS)
  y[1] = 0;
#endif
#ifdef LISTED
  constexpr int listed[] = {__CUDA_ARCH_LIST__};
  y[sizeof listed == LISTED * sizeof(int) && listed[0] == 750 ? 0 : 1] = 0;
#endif
}
