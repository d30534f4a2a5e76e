// The functions that interpreter.py gives the same programs in Python.
#define ALL 0xffffffffU
__device__ int pick(bool condition, int yes, int no) { return condition ? yes : no; }
__device__ int popc(unsigned bits) { return __popc(bits); }
__device__ int ffs32(unsigned bits) { return __ffs(bits); }
__device__ unsigned below(int lane) { return (1U << lane) - 1; }

__device__ int shuffle(int value, int lane) { return __shfl_sync(ALL, value, lane); }
__device__ unsigned ballot(bool vote) { return __ballot_sync(ALL, vote); }
__device__ int warp_any(bool vote) { return __any_sync(ALL, vote); }
__device__ int warp_sum(int value) { return __reduce_add_sync(ALL, value); }
__device__ int warp_min(int value) { return __reduce_min_sync(ALL, value); }
__device__ int warp_max(int value) { return __reduce_max_sync(ALL, value); }

__device__ int add(int *cells, int at, int value) { return atomicAdd(cells + at, value); }
__device__ int sub(int *cells, int at, int value) { return atomicSub(cells + at, value); }
__device__ int lift(int *cells, int at, int value) { return atomicMax(cells + at, value); }
__device__ int exchange(int *cells, int at, int value) { return atomicExch(cells + at, value); }
__device__ int claim(int *cells, int at, int value) { return atomicCAS(cells + at, 0, value); }
__device__ int cycle(int *cells, int at, int limit) {
  return atomicInc(reinterpret_cast<unsigned *>(cells + at), limit);
}
