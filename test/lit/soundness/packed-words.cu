// An overflow in one half of a word says nothing about the other.
// DEFINE: %{check} = kcheck %s --shape y=32 --shape x=32 --grid 1 --block 32 --kernel

__device__ int2 exchanged(int2 pair) {
  const long word = __shfl_xor_sync(~0u, *(long *)&pair, 1);
  return *(const int2 *)&word;
}

// RUN: %{check} by_index
__global__ void by_index(int *y, const int *x) {
  const int2 pair = exchanged(make_int2(threadIdx.x, x[threadIdx.x] * 3));
  y[pair.x] = pair.y;
}

// RUN: %exits 1 %{check} by_data | grep -F '[index-overflow]'
__global__ void by_data(int *y, const int *x) {
  const int2 pair = exchanged(make_int2(threadIdx.x, x[threadIdx.x] * 3));
  y[pair.y & 31] = pair.x;
}
