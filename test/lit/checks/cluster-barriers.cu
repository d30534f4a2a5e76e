// DEFINE: %{check} = kcheck %s --arch sm_90 --grid 4 --cluster 2 --block 64 --kernel

__device__ void syncCluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;"); }

// RUN: %{check} some --arg threads=64
// RUN: %exits 3 %{check} some --arg threads=32 | grep "at the cluster's barrier and at the block's"
__global__ void some(unsigned threads) {
  if (threadIdx.x < threads) syncCluster();
  __syncthreads();
}

// RUN: %{check} exits
__global__ void exits() {
  if (threadIdx.x >= 40) return;
  syncCluster();
  __syncthreads();
}

// RUN: %{check} roles --shape 2
__global__ void roles(int *out) {
  __syncthreads();
  if (threadIdx.x < 32) {
    syncCluster();
    out[0] = 0;
  } else {
    out[1] = 0;
    syncCluster();
  }
}
