// nvcc tests a bool's byte against zero, and takes the byte itself for its number.
// DEFINE: %{check} = kcheck %s --shape 2 --shape 4 --grid 1 --block 4 --kernel

// RUN: %{check} as_number
// RUN: %exits 1 %{check} as_number --dtype mask=u8 --values mask=0..2 | grep "at index 2"
__global__ void as_number(int *y, const bool *mask) {
  const bool chosen = threadIdx.x % 2 ? mask[threadIdx.x] : mask[0];
  y[chosen] = 0;
}

// RUN: %{check} as_condition --dtype mask=u8
// RUN: %{check} even --dtype mask=u8 --values mask=2..2
__global__ void as_condition(int *y, const bool *mask) {
  y[mask[0] ? 1 : 0] = y[!mask[1]] + y[mask[2] && mask[3]];
}
__global__ void even(int *y, const bool *mask) { y[mask[0] ? 0 : 2] = 0; }

// RUN: %{check} as_bytes --dtype mask=bool
// RUN: %exits 1 %{check} as_bytes | grep out-of-bounds
__global__ void as_bytes(int *y, const char *mask) {
  y[mask[threadIdx.x]] = y[*(const unsigned *)mask >> 24];
}

struct Cell {
  bool alive;
};
// RUN: %{check} members | grep "assumes: a bool in a struct"
__global__ void members(int *y, const Cell *cells) {
  __shared__ bool seen[4];
  seen[threadIdx.x] = y[0] > 0;
  __syncthreads();
  y[cells[0].alive] = y[seen[0]];
}

// RUN: %{check} staged | FileCheck %s --implicit-check-not="a bool in"
// CHECK: proved
// RUN: %exits 1 %{check} staged --dtype mask=u8 --values mask=0..2 | grep "at index 2"
__global__ void staged(int *y, const bool *mask) {
  __shared__ bool copy[4];
  copy[threadIdx.x] = mask[threadIdx.x];
  __syncthreads();
  y[copy[3 - threadIdx.x]] = 0;
}

// RUN: %{check} untyped --dtype mask=bool
// RUN: %exits 1 %{check} untyped --dtype mask=u8 | grep out-of-bounds
__global__ void untyped(int *y, const void *mask) { y[((const bool *)mask)[threadIdx.x]] = 0; }

// RUN: %{check} as_float
// RUN: %exits 1 %{check} as_float --dtype mask=u8 --values mask=0..2 | grep "at index 2"
__global__ void as_float(int *y, const bool *mask) { y[(int)(1.0f * mask[threadIdx.x])] = 0; }
