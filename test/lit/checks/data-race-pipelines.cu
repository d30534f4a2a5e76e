// DEFINE: %{check} = kcheck %s --arch sm_80 --checks data-race --grid 1 --block 32 --dim n=3..99 --shape x=n,32 --shape y=32 --kernel

__device__ void fetch(int *to, const int *from) {
  const unsigned window = __cvta_generic_to_shared(to + threadIdx.x);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(window), "l"(from + threadIdx.x));
}
__device__ void commit() { asm volatile("cp.async.commit_group;"); }
template <int Pending>
__device__ void wait() { asm volatile("cp.async.wait_group %0;" ::"n"(Pending)); }

// RUN: %{check} two_stages --arg drains=1 --arg releases=1
// RUN: %exits 1 %{check} two_stages --arg drains=0 --arg releases=1 | grep "has not waited for it"
// RUN: %exits 1 %{check} two_stages --arg drains=1 --arg releases=0
__global__ void two_stages(const int *x, int *y, int n, bool drains, bool releases) {
  __shared__ int tiles[2][32];
  int sum = 0;
  fetch(tiles[0], x);
  commit();
  for (int k = 0; k < n; ++k) {
    if (k + 1 < n) {
      fetch(tiles[(k + 1) % 2], x + (k + 1) * 32);
      commit();
      wait<1>();
    } else if (drains) {
      wait<0>();
    }
    __syncthreads();
    sum += tiles[k % 2][31 - threadIdx.x];
    if (releases) __syncthreads();
  }
  y[threadIdx.x] = sum;
}

// RUN: %{check} 'three_stages<1>' --arg pads=1
// RUN: %exits 1 %{check} 'three_stages<2>' --arg pads=1
// Without empty groups at the end, the last copy is never old enough.
// RUN: %exits 1 %{check} 'three_stages<1>' --arg pads=0
template <int Pending>
__global__ void three_stages(const int *x, int *y, int n, bool pads) {
  __shared__ int tiles[3][32];
  int sum = 0;
  for (int k = 0; k < 2; ++k) {
    fetch(tiles[k], x + k * 32);
    commit();
  }
  for (int k = 0; k < n; ++k) {
    wait<Pending>();
    __syncthreads();
    if (k + 2 < n) fetch(tiles[(k + 2) % 3], x + (k + 2) * 32);
    if (k + 2 < n || pads) commit();
    sum += tiles[k % 3][31 - threadIdx.x];
  }
  y[threadIdx.x] = sum;
}

// RUN: %{check} peeled --arg ahead=0
// RUN: %exits 1 %{check} peeled --arg ahead=1
__global__ void peeled(const int *x, int *y, int n, int ahead) {
  __shared__ int tiles[2][32];
  int sum = 0;
  fetch(tiles[0], x);
  commit();
  for (int k = 0; k < n - 1; ++k) {
    __syncthreads();
    fetch(tiles[(k + 1) & 1], x + (k + 1) * 32);
    commit();
    wait<1>();
    __syncthreads();
    sum += tiles[(k + ahead) & 1][31 - threadIdx.x];
  }
  wait<0>();
  __syncthreads();
  y[threadIdx.x] = sum + tiles[(n - 1) & 1][31 - threadIdx.x];
}

// A barrier tells nothing of the copies of a thread that skipped the wait.
// RUN: %{check} some_wait --arg waiting=32
// RUN: %exits 1 %{check} some_wait --arg waiting=16
__global__ void some_wait(const int *x, int *y, int n, int waiting) {
  __shared__ int tiles[2][32];
  int sum = 0;
  for (int k = 0; k < n; ++k) {
    if (threadIdx.x < waiting) wait<0>();
    __syncthreads();
    fetch(tiles[k % 2], x + k * 32);
    commit();
    if (k > 0 && threadIdx.x < 16) sum += tiles[(k - 1) % 2][31 - threadIdx.x];
  }
  y[threadIdx.x] = sum;
}
