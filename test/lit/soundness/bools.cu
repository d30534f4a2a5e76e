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
// RUN: %{check} members
__global__ void members(int *y, const Cell *cells) {
  __shared__ bool seen[4];
  seen[threadIdx.x] = y[0] > 0;
  __syncthreads();
  y[cells[0].alive] = y[seen[0]];
}
