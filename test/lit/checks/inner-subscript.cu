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
