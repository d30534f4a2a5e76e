// What generated kernels mean to the oracle. It includes nothing, so that they compile quickly.
#pragma once

struct Extent {
  unsigned x, y;
};
using int2 = int __attribute__((ext_vector_type(2)));
using int4 = int __attribute__((ext_vector_type(4)));
using KernelFunction = void (*)(void *, void *, void *, int, int);

extern Extent threadIdx, blockIdx, blockDim, gridDim;
extern bool inAtomic;
extern const KernelFunction kernels[];

int *arrayInSlot(int slot);
/// Offers a value to the warp, and returns what the source lane offered.
int exchange(int value, int source);
void waitAtBarrier(int line);
[[noreturn]] void failAssertion();

#ifdef GENERATED_KERNELS
#define KERNEL extern "C" void
// A signed shift is a fault if it fits neither signed nor unsigned. UBSan's rule for shifts
// differs, so the fault is shown to it as a product, on the kernel's own line.
#define SHL(value, amount)                                                                         \
  ({                                                                                               \
    const auto shifted = +(value);                                                                 \
    const __int128 factor = (__int128)1 << (amount), exact = shifted * factor;                     \
    exact >> 8 * sizeof shifted == 0 ? (decltype(+shifted))exact                                   \
                                     : shifted *(decltype(+shifted))factor;                        \
  })
// A stack's or a global's red zone is too narrow to catch every overrun.
#define LOCAL(name, length, slot) int *name = arrayInSlot(slot)
#define SHARED LOCAL
#define DYNAMIC LOCAL
#define assert(condition) ((condition) ? void() : failAssertion())
#define __syncthreads() waitAtBarrier(__LINE__)

template <class Vector>
int first(Vector vector) {
  return vector.x;
}
template <class Integer>
Integer min(Integer a, Integer b) {
  return a < b ? a : b;
}
template <class Integer>
Integer max(Integer a, Integer b) {
  return a > b ? a : b;
}
inline void atomicAdd(int *cell, int value) {
  inAtomic = true;
  *cell = static_cast<unsigned>(*cell) + value;
  inAtomic = false;
}

inline int __shfl_sync(unsigned, int value, int lane, int width) {
  return exchange(value, threadIdx.x / width * width + lane % width);
}
inline int __shfl_up_sync(unsigned, int value, int distance, int width) {
  const int own = threadIdx.x;
  return exchange(value, own % width >= distance ? own - distance : own);
}
inline int __shfl_down_sync(unsigned, int value, int distance, int width) {
  const int own = threadIdx.x;
  return exchange(value, own % width + distance < width ? own + distance : own);
}
inline int __shfl_xor_sync(unsigned, int value, int bits, int width) {
  const int own = threadIdx.x;
  return exchange(value, (own ^ bits) / width <= own / width ? own ^ bits : own);
}
#endif
