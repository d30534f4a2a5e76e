// What generated kernels mean to kcheck.
#include <assert.h>
#define KERNEL extern "C" __global__ void
// The plus keeps it from being half of a sign extension, which kcheck lets lose bits.
#define SHL(value, amount) (+((value) << (amount)))
#define LOCAL(name, length, slot) __align__(16) int name[length]
#define SHARED(name, length, slot) __shared__ __align__(16) int name[length]
#define DYNAMIC(name, length, slot) extern __shared__ int name[]
template <class Vector>
__device__ int first(Vector vector) {
  return vector.x;
}
