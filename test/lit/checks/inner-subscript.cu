// DEFINE: %{check} = kcheck %s --grid 1 --block 8 --shape 8 --kernel

// RUN: %{check} shifted --arg by=0
// RUN: %exits 1 %{check} shifted --arg by=1 | FileCheck %s
// CHECK: subscript 8 of 'tile[]' is outside 0..7 [out-of-bounds]
// CHECK: confirmed: by a replay on the CPU
// RUN: %exits 1 %{check} shifted --arg by=-1 | grep "subscript -1 of"
// RUN: %{check} shifted --arg by=1 --checks -inner-subscript
// RUN: %{check} shifted --arg by=1 --checks -out-of-bounds
// One that leaves the whole variable is reported once.
// RUN: %exits 1 %{check} shifted --arg by=99 | grep -c 'out-of-bounds' | grep -x 1
__global__ void shifted(int *y, int by) {
  __shared__ int tile[3][8];
  tile[1][int(threadIdx.x) + by] = 1;
}

struct Node {
  int keys[7], count, rest[1];
};

// RUN: %exits 1 kcheck %s --grid 1 --block 8 --shape 2 --kernel member | grep "7 of 'nodes.keys'"
__global__ void member(Node *nodes) { atomicAdd(&nodes->keys[threadIdx.x], 1); }

// RUN: kcheck %s --grid 1 --block 8 --shape 2 --kernel flexible
__global__ void flexible(Node *nodes) { nodes->rest[threadIdx.x] = 0; }

// RUN: %exits 1 %{check} in_registers | grep "subscript of 'sums\[\]'"
__global__ void in_registers(int *y) {
  int sums[2][2] = {};
  sums[0][2] = 1;
  y[threadIdx.x] = sums[1][0];
}

// RUN: %exits 1 %{check} whole_struct | grep "subscript 4 of 'tile\[\]'"
__global__ void whole_struct(int *y) {
  __shared__ float2 tile[2][4];
  tile[0][threadIdx.x] = make_float2(0, 0);
}

// RUN: %{check} walked
__global__ void walked(int *y) {
  __shared__ __align__(16) int tile[16][4];
  (&tile[0][0])[threadIdx.x] = 1;
  reinterpret_cast<int4 *>(&tile[2][0])[threadIdx.x] = {};
  int *end = &tile[14][4];
  y[threadIdx.x] = end - tile[0];
}

// RUN: %{check} named_row --arg by=0
// RUN: %exits 1 %{check} named_row --arg by=1 | grep "subscript 8 of 'row'"
__global__ void named_row(int *y, int by) {
  __shared__ int tile[3][8];
  auto &row = tile[1];
  row[threadIdx.x + by] = 1;
}

namespace own {
__device__ const int &max(const int &a, const int &b) { return a < b ? b : a; }
} // namespace own

// RUN: %{check} compared --arg by=0
// RUN: %exits 1 %{check} compared --arg by=1 | grep "subscript 8 of 'tile\[\]'"
__global__ void compared(int *y, int by) {
  __shared__ int tile[2][8];
  tile[0][threadIdx.x] = 1;
  y[threadIdx.x] = own::max(tile[0][threadIdx.x + by], 0);
}

__device__ void bump(int &counter, bool wanted) {
  if (wanted)
    ++counter;
}

// RUN: %{check} by_reference --arg last=6
// RUN: %exits 1 %{check} by_reference --arg last=7 | FileCheck %s --check-prefix=REFERENCE
// REFERENCE: :[[@LINE+3]]:{{.*}} subscript 8 of 'tile[]' is outside 0..7
__global__ void by_reference(int *y, int last) {
  __shared__ int tile[2][8];
  bump(tile[0][threadIdx.x + 1], threadIdx.x <= last);
}

__device__ void clear(int (&row)[8], int i) { row[i] = 0; }

// RUN: %{check} row_by_reference --arg by=0
// RUN: %exits 1 %{check} row_by_reference --arg by=1 | grep "subscript 8 of 'row'"
__global__ void row_by_reference(int *y, int by) {
  __shared__ int tile[2][8];
  clear(tile[0], threadIdx.x + by);
}

struct Pair {
  int first, second;
  __device__ void reset() { second = 0; }
};

struct Grid {
  Pair cells[2][8];
  __device__ Pair &at(int row, int column) { return cells[row][column]; }
};

// RUN: %{check} returned --arg by=0
// RUN: %exits 1 %{check} returned --arg by=1 | grep "subscript 8 of 'cells\[\]'"
__global__ void returned(int *y, int by) {
  Grid grid = {};
  const auto reset = [&pair = grid.at(0, threadIdx.x + by)] { pair.reset(); };
  reset();
  y[threadIdx.x] = grid.at(1, 0).second;
}

__device__ int &either(bool isFirst, int &first, int &second) { return isFirst ? first : second; }

// RUN: %{check} chosen --arg last=6
// RUN: %exits 1 %{check} chosen --arg last=7 | grep "subscript 8 of 'tile\[\]'"
__global__ void chosen(int *y, int last) {
  __shared__ int tile[2][8];
  either(threadIdx.x <= last, tile[0][threadIdx.x + 1], y[0]) = 1;
}

__device__ void fill(int &first, int i) { (&first)[i] = 0; }

// RUN: %{check} walked_from_reference
__global__ void walked_from_reference(int *y) {
  __shared__ int tile[4][4];
  fill(tile[0][4], threadIdx.x);
}

// RUN: %exits 1 %{check} in_builtin | grep "subscript 8 of 'tile\[\]'"
__global__ void in_builtin(int *y) {
  __shared__ int tile[2][8];
  y[threadIdx.x] = __builtin_popcount(tile[0][threadIdx.x + 1]);
}

// RUN: %exits 1 %{check} in_assembly | grep "subscript 8 of 'tile\[\]'"
__global__ void in_assembly(int *y) {
  __shared__ int tile[2][8];
  asm("mov.b32 %0, 1;" : "=r"(tile[0][threadIdx.x + 1]));
}
