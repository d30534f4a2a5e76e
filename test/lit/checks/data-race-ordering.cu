// DEFINE: %{check} = kcheck %s --checks data-race --shape 64 --block 64 --kernel

// An atomic of block scope protects against its own block only.
// RUN: %{check} scoped --grid 1
// RUN: %exits 1 %{check} scoped --grid 2
__global__ void scoped(int *y) { atomicAdd_block(y, 1); }

// RUN: %{check} polled --grid 2
__global__ void polled(int *y) {
  int seen;
  atomicAdd(y, 1);
  asm volatile("ld.relaxed.gpu.global.s32 %0, [%1];" : "=r"(seen) : "l"(y));
}

// RUN: %exits 1 %{check} cleared_late --grid 1
__global__ void cleared_late(int *y) {
  __shared__ int sum;
  if (threadIdx.x == 0) sum = 0;
  atomicAdd(&sum, 1);
}

// RUN: %exits 1 %{check} read_early --grid 1
__global__ void read_early(int *y) {
  __shared__ int sum;
  if (threadIdx.x < 2) atomicAdd(&sum, 1);
  if (threadIdx.x == 0) y[0] = sum;
}

// Setting up an mbarrier is not atomic.
// RUN: %exits 3 %{check} unready --grid 1 | grep "write to 'gate' does not race"
__global__ void unready(int *y) {
  __shared__ unsigned long long gate;
  const unsigned at = __cvta_generic_to_shared(&gate);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(at));
  unsigned long long state;
  asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(state) : "r"(at));
}

// A barrier in a loop orders what surrounds the loop only if the loop runs.
// RUN: %{check} in_loop --grid 1 --dim n=1..9
// RUN: %exits 1 %{check} in_loop --grid 1 --dim n=0..9
__global__ void in_loop(int *y, int n) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 1;
  for (int i = 0; i < n; ++i) __syncthreads();
  y[threadIdx.x] = tile[63 - threadIdx.x];
}

// Nor does it order the end of one round of an outer loop and the start of the next.
// RUN: %exits 1 %{check} in_nest --grid 1 --dim n=1..9
__global__ void in_nest(int *y, int n) {
  __shared__ int tile[64];
  for (int round = 0; round < n; ++round) {
    tile[threadIdx.x] = round;
    for (int i = 0; i < n; ++i) __syncthreads();
    y[threadIdx.x] = tile[63 - threadIdx.x];
  }
}
