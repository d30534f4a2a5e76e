// A buffer that the kernel writes holds what it held at first, or what some thread stores.
// DEFINE: %{check} = kcheck %s --dim N=1..1000 --shape ids=64 --values ids=0..N-1 --shape table=N \
// DEFINE:   --grid 1 --block 64 --checks -data-race

// RUN: %{check} --values table=0..N-1 --kernel follow
// RUN: %exits 1 %{check} --values table=N --kernel follow
__global__ void follow(int *ids, const int *table) {
  ids[threadIdx.x] = table[ids[threadIdx.x]];
  __syncthreads();
  const int next = table[ids[63 - threadIdx.x]];
  __syncthreads();
  ids[threadIdx.x] = next;
}

// RUN: %exits 1 %{check} --kernel counted
__global__ void counted(int *ids, int *table) {
  atomicAdd(&ids[0], 100);
  __syncthreads();
  table[ids[0]] = 0;
}

// RUN: %exits 1 %{check} --kernel one_byte
__global__ void one_byte(int *ids, int *table) {
  reinterpret_cast<char *>(ids)[4 * threadIdx.x + 2] = 1;
  __syncthreads();
  table[ids[0]] = 0;
}
