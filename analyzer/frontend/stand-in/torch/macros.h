// A stand-in for torch/extension.h and the usual headers of ATen and c10. The files of this folder
// are one header, in the order of CMakeLists.txt. A tensor has a layout and a storage; what the
// operators compute is not known.

#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <cuda_runtime_api.h>
#include <float.h>
#include <functional>
#include <initializer_list>
#include <iostream>
#include <limits.h>
#include <limits>
#include <math.h>
#include <math_constants.h>
#include <memory>
#include <numeric>
#include <optional>
#include <stddef.h>
#include <stdexcept>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

// End of the includes that a later one repeats in vain. This one depends on NDEBUG.
#include <cassert>

extern "C" {
/// The program throws.
[[noreturn]] void __kcheck_refuse(const char *why);
[[noreturn]] void __kcheck_unmodelled(const char *what);
/// `space` is 0 for the host and 1 for the device.
void *__kcheck_allocate(size_t bytes, int space);
/// Adds to the handles of the storage that a tensor's body has. The body may be null.
void __kcheck_count_handle(const void *body, int more) noexcept;
void __kcheck_forget(void *start, size_t bytes);
/// Fills memory with copies of one element.
void __kcheck_fill(void *start, size_t bytes, const void *element, size_t elementBytes);
/// Each element of the storage is an integer in this range.
void __kcheck_fill_range(void *storage, size_t elementBytes, long least, long greatest);
/// Each element of the storage is one of the view's, converted.
void __kcheck_fill_from(void *storage, const char *dtype, const void *view);
void __kcheck_copy(void *to, const void *from, size_t bytes);
/// The address of the first element, which remembers the view.
void *__kcheck_view(void *storage, const char *dtype, long offset, long rank, const long *sizes,
                    const long *strides);
/// Takes a view apart again, and returns its storage.
void *__kcheck_layout(const void *view, const char **dtype, long *offset, long *rank, long *sizes,
                      long *strides, long mostAxes);
size_t __kcheck_storage_bytes(const void *storage);
void __kcheck_return_tensor(const void *view, bool isOnDevice);
}

#define __KCHECK_REQUIRE(CONDITION, WHY) ((CONDITION) ? (void)0 : __kcheck_refuse(WHY))

// The messages are left out: only a failed check would compute them.
#define TORCH_CHECK(CONDITION, ...)                                                                \
  if (!(CONDITION)) {                                                                              \
    __kcheck_refuse("the check '" #CONDITION "' fails");                                           \
  }
#define TORCH_CHECK_VALUE TORCH_CHECK
#define TORCH_CHECK_TYPE TORCH_CHECK
#define TORCH_CHECK_INDEX TORCH_CHECK
#define TORCH_CHECK_NOT_IMPLEMENTED TORCH_CHECK
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_ASSERT TORCH_CHECK
#define AT_ASSERTM TORCH_CHECK
#define TORCH_CHECK_EQ(A, B) TORCH_CHECK((A) == (B))
#define TORCH_CHECK_NE(A, B) TORCH_CHECK((A) != (B))
#define TORCH_CHECK_LE(A, B) TORCH_CHECK((A) <= (B))
#define TORCH_CHECK_LT(A, B) TORCH_CHECK((A) < (B))
#define TORCH_CHECK_GE(A, B) TORCH_CHECK((A) >= (B))
#define TORCH_CHECK_GT(A, B) TORCH_CHECK((A) > (B))
#define AT_ERROR(...) __kcheck_refuse("AT_ERROR is reached")
#define TORCH_WARN(...) ((void)0)
#define TORCH_WARN_ONCE(...) ((void)0)
#define C10_CUDA_CHECK(STATUS)                                                                     \
  do {                                                                                             \
    TORCH_CHECK((STATUS) == cudaSuccess)                                                           \
  } while (0)
#define AT_CUDA_CHECK C10_CUDA_CHECK
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())

// Unlike assert, it holds under NDEBUG too.
#define CUDA_KERNEL_ASSERT(CONDITION)                                                              \
  if (!(CONDITION)) {                                                                              \
    __assert_fail(#CONDITION, __FILE__, __LINE__, __func__);                                       \
  }
#define C10_HOST_DEVICE __host__ __device__
#define C10_DEVICE __device__
#define C10_HOST __host__
#define C10_RESTRICT __restrict
#define C10_ALWAYS_INLINE inline
#define C10_LIKELY(CONDITION) (static_cast<bool>(CONDITION))
#define C10_UNLIKELY(CONDITION) (static_cast<bool>(CONDITION))
#define C10_WARP_SIZE 32
#define C10_LAUNCH_BOUNDS_1(THREADS) __launch_bounds__((THREADS) <= 1024 ? (THREADS) : 256)
#define C10_LAUNCH_BOUNDS_2(THREADS, BLOCKS) C10_LAUNCH_BOUNDS_1(THREADS)

// Code that tests a macro of PyTorch's own build, which kcheck cannot know, does not compile.
#pragma GCC poison TORCH_VERSION_MAJOR TORCH_VERSION_MINOR TORCH_VERSION_PATCH

namespace c10 {}
namespace at {
using namespace c10;
}
namespace torch {
using namespace at;
}
