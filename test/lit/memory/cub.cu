// REQUIRES: cuda-toolkit
// RUN: %scratch && cp %s k.cu
// DEFINE: %{check} = kcheck k.cu --arch sm_80 --dim N=1..100000 --arg n=N --shape x=N --block 64

#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

using Load = cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_TRANSPOSE>;
using Store = cub::BlockStore<int, 64, 2, cub::BLOCK_STORE_TRANSPOSE>;
using Scan = cub::BlockScan<int, 64>;
using Sort = cub::BlockRadixSort<int, 64, 2>;
union Room {
  Load::TempStorage load;
  Store::TempStorage store;
  Scan::TempStorage scan;
  Sort::TempStorage sort;
};

// The sums may overflow, but only the count that lies beside them decides an access.
// RUN: %{check} --kernel sums --grid 'ceildiv(N, 128)' --shape y=N
// RUN: %exits 1 %{check} --kernel sums --grid 'ceildiv(N, 128)' --shape y=N-1
__global__ void sums(const int *x, int *y, int n) {
  __shared__ Room room;
  const int first = blockIdx.x * 128;
  int items[2];
  Load(room.load).Load(x + first, items, n - first, 0);
  __syncthreads();
  Scan(room.scan).ExclusiveSum(items, items);
  __syncthreads();
  Store(room.store).Store(y + first, items, n - first);
}

// A warp without valid items shuffles with a control word that no width of CUDA's gives.
// RUN: %{check} --kernel partial --grid 1
__global__ void partial(float *x, int n) {
  const float item = threadIdx.x < n ? x[threadIdx.x] : 0;
  const float sum = cub::BlockReduce<float, 64>().Sum(item, min(n, 64));
  if (threadIdx.x == 0)
    x[0] = sum;
}

// Each warp would sum the other's counters, which nobody has written.
// RUN: %exits 1 %{check} --kernel apart --grid 1 | grep "write to 'rooms'"
__global__ void apart(int *x, int n) {
  __shared__ Room rooms[2];
  int items[2] = {n, n};
  Sort(rooms[threadIdx.x / 32].sort).Sort(items);
  if (threadIdx.x < n)
    x[threadIdx.x] = items[0];
}

enum Flaw { None, SomeLeave, NoBarrier };

// RUN: %{check} --kernel 'sorts<None>' --grid 1 | FileCheck %s
// CHECK: assumes: cub::BlockRadixRank numbers a block's keys from 0
// RUN: %exits 1 %{check} --kernel 'sorts<SomeLeave>' --grid 1
// RUN: %exits 3 %{check} --kernel 'sorts<NoBarrier>' --grid 1 %no-searches
// RUN: %exits 1 kcheck k.cu --arch sm_80 --arg n=9 --shape x=9 --block 32 --grid 1 --kernel 'sorts<None>'
template <Flaw flaw>
__global__ void sorts(int *x, int n) {
  __shared__ Room room;
  int items[2];
  Load(room.load).Load(x, items, n, 0);
  if (flaw != NoBarrier)
    __syncthreads();
  if (flaw == SomeLeave && threadIdx.x >= 32)
    return;
  if (flaw == NoBarrier)
    reinterpret_cast<int *>(&room)[63 - threadIdx.x] = n;
  Sort(room.sort).SortDescending(items);
  if (threadIdx.x < n)
    x[threadIdx.x] = items[0];
}
