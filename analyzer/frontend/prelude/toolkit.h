// The Toolkit's headers as Clang wraps them, less what the prelude's `@+` parts declare instead.
// clang-format off

// Clang's built-in variables have types of their own, and its intrinsics lack many overloads.
#define __CUDA_BUILTIN_VARS_H
#define __CLANG_CUDA_INTRINSICS_H__
#define CURAND_MTGP32_KERNEL_H
// Cooperative groups have clusters only for a compiler that says it has their intrinsics.
#define _CG_CLUSTER_INTRINSICS_AVAILABLE
struct uint3;
struct dim3;
#define __KCHECK_UNUSED(NAME) struct __cuda_builtin_##NAME##_t { \
  unsigned x, y, z; \
  __attribute__((device)) operator dim3() const; \
  __attribute__((device)) operator uint3() const; \
};
__KCHECK_UNUSED(threadIdx) __KCHECK_UNUSED(blockIdx) __KCHECK_UNUSED(blockDim) __KCHECK_UNUSED(gridDim)
#include <ctime>
#define clock __kcheck_unused_clock
#define __tanhf __kcheck_unused_tanhf
#include <__clang_cuda_runtime_wrapper.h>
#undef __tanhf
#undef clock
#undef CURAND_MTGP32_KERNEL_H

#undef __managed__
#define __managed__ __attribute__((device))

// The Toolkit's functions for address spaces call these.
#define __KCHECK_SPACE(NAME, N) \
  extern "C" inline __device__ size_t __nv_cvta_generic_to_##NAME##_impl(const void *__p) { return (size_t)(const void __attribute__((address_space(N))) *)__p; } \
  extern "C" inline __device__ void *__nv_cvta_##NAME##_to_generic_impl(size_t __a) { return (void *)(void __attribute__((address_space(N))) *)__a; }
__KCHECK_SPACE(global, 1) __KCHECK_SPACE(shared, 3) __KCHECK_SPACE(constant, 4) __KCHECK_SPACE(local, 5)
__device__ inline int __signbit(double __x) { return __builtin_signbit(__x); }
static inline __device__ clock_t clock() { return __nvvm_read_ptx_sreg_clock(); }
static inline __device__ double nan(const char *) { return __builtin_nan(""); }
static inline __device__ float nanf(const char *) { return __builtin_nanf(""); }

// Host code may call these too.
#define __KCHECK_PICKED(NAME, HOW, R, A, B) inline R NAME(A __a, B __b) { return __builtin_elementwise_##HOW((R)__a, (R)__b); }
#define __KCHECK_PICKS(NAME, T) __KCHECK_PICKED(NAME, NAME, T, T, T) __KCHECK_PICKED(NAME, NAME, unsigned T, unsigned T, unsigned T) \
  __KCHECK_PICKED(NAME, NAME, unsigned T, T, unsigned T) __KCHECK_PICKED(NAME, NAME, unsigned T, unsigned T, T)
#define __KCHECK_PICK(NAME) __KCHECK_PICKS(NAME, int) __KCHECK_PICKS(NAME, long) __KCHECK_PICKS(NAME, long long) \
  __KCHECK_PICKED(NAME, NAME##num, float, float, float) __KCHECK_PICKED(NAME, NAME##num, double, double, double) \
  __KCHECK_PICKED(NAME, NAME##num, double, float, double) __KCHECK_PICKED(NAME, NAME##num, double, double, float) \
  __KCHECK_PICKED(u##NAME, NAME, unsigned, unsigned, unsigned) __KCHECK_PICKED(ll##NAME, NAME, long long, long long, long long) \
  __KCHECK_PICKED(ull##NAME, NAME, unsigned long long, unsigned long long, unsigned long long)
__KCHECK_PICK(min) __KCHECK_PICK(max)
#undef __KCHECK_PICKED
#undef __KCHECK_PICK
#undef __KCHECK_PICKS

// What `std` stands for in code for NVRTC that fills that namespace itself.
namespace __kcheck_std { using namespace ::std; }
namespace cuda { namespace std {} namespace __kcheck_std = std; }
