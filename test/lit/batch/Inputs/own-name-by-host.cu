#if defined(BEHIND)
#define KERNEL(index) __global__ void mark(float *out) { out[index] = 1; }
void idle() {}
KERNEL(sizeof(__FILE__))
#elif defined(INSTANCE)
template <int index> __global__ void mark(float *out) { out[index] = 1; }
void start(float *out) { mark<sizeof(__FILE__)><<<1, 1>>>(out); }
#else
#include "s.h"
__global__ void mark(float *out) { out[length] = 1; }
#endif
