// An address from mapa has the bounds of the block's own, but not its contents.
// DEFINE: %{launch} = kcheck %s --arch sm_90 --grid 4 --cluster 2 --block 32 --shape 128

__device__ void meet() {
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}
__device__ int *in(int *own, unsigned rank) { return (int *)__cluster_map_shared_rank(own, rank); }

// RUN: %{launch} --kernel swap --arg shift=0 --arg flip=1
// RUN: %exits 1 %{launch} --kernel swap --arg shift=1 --arg flip=1 | grep "write to 'box' at index 32"
// RUN: %exits 1 %{launch} --kernel swap --arg shift=0 --arg flip=2 | grep "the rank of a block of the cluster, but gets"
__global__ void swap(int *y, int shift, int flip) {
  __shared__ int box[32];
  meet();
  in(box, __clusterRelativeBlockRank() ^ flip)[threadIdx.x + shift] = threadIdx.x;
  meet();
  y[blockIdx.x * 32 + threadIdx.x] = box[threadIdx.x];
}

// RUN: %exits 3 %{launch} --kernel hasty | grep "may have exited"
__global__ void hasty(int *y) {
  __shared__ int box[32];
  box[threadIdx.x] = 1;
  meet();
  y[blockIdx.x * 32 + threadIdx.x] = in(box, 0)[threadIdx.x];
}

// RUN: %exits 3 %{launch} --kernel early | grep "may not have started"
__global__ void early(int *y) {
  __shared__ int count;
  atomicAdd(in(&count, 0), 1);
  meet();
}

// The neighbour's cell holds the neighbour's index.
// RUN: %exits 3 %{launch} %no-searches --kernel theirs --arg pick=1 | grep "write to 'y'"
__global__ void theirs(int *y, int pick) {
  __shared__ int box[32];
  box[threadIdx.x] = blockIdx.x * 1000;
  __syncthreads();
  meet();
  y[in(box, pick)[threadIdx.x] - blockIdx.x * 1000] = 0;
  meet();
}

// RUN: %exits 3 %{launch} %no-searches --kernel overwritten | grep "write to 'y'"
__global__ void overwritten(int *y) {
  __shared__ int box[32];
  box[threadIdx.x] = 0;
  __syncthreads();
  meet();
  if (blockIdx.x % 2 == 0) in(box, 1)[threadIdx.x] = 1000;
  meet();
  __syncthreads();
  y[box[threadIdx.x]] = 0;
}

// RUN: %{launch} --kernel signal --arg offset=124
// RUN: %exits 1 %{launch} --kernel signal --arg offset=128 | grep "write to 'box' at index 32"
__global__ void signal(int *y, int offset) {
  __shared__ int box[32];
  __shared__ unsigned long long gate;
  unsigned cell = __cvta_generic_to_shared(box), barrier = __cvta_generic_to_shared(&gate);
  meet();
  asm volatile("{ .reg .b32 a, b; mapa.shared::cluster.u32 a, %0, 0; mapa.shared::cluster.u32 b, %1, 0;"
               "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [a], 1, [b]; }"
               ::"r"(cell + offset), "r"(barrier) : "memory");
  meet();
}

// An address holds its block's rank, so without those bits it is one of block 0.
// RUN: %exits 3 %{launch} %no-searches --kernel masked
// RUN: %{launch} %no-searches --kernel masked --cluster 1
__global__ void masked(int *y) {
  __shared__ int box[32];
  const bool isSecond = __clusterRelativeBlockRank() == 1;
  box[threadIdx.x] = isSecond ? 0 : 1000;
  __syncthreads();
  meet();
  unsigned cell = __cvta_generic_to_shared(box + threadIdx.x), index;
  asm volatile("ld.shared::cluster.u32 %0, [%1];" : "=r"(index) : "r"(cell & 0xFEFFFFFF) : "memory");
  if (isSecond) y[index] = 0;
  meet();
}

// A rank that is set by hand is no overrun, unless the cluster has no such block.
// RUN: %exits 3 %{launch} %no-searches --kernel flipped --arg flip=0x1000000
// RUN: %exits 1 %{launch} %no-searches --kernel flipped --arg flip=0x2000000 | grep "write to 'box'"
__global__ void flipped(int *y, unsigned flip) {
  __shared__ int box[32];
  const unsigned cell = __cvta_generic_to_shared(box + threadIdx.x);
  meet();
  asm volatile("st.shared::cluster.u32 [%0], 1;" ::"r"(cell ^ flip) : "memory");
  meet();
}
