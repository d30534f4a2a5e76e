// DEFINE: %{check} = kcheck %s --arch sm_90 --checks data-race --grid 2 --block 64 --dim n=1..999 --shape x=n+4,64 --shape y=128 --kernel

using Barrier = unsigned long long;
__device__ unsigned window(const void *pointer) { return __cvta_generic_to_shared(pointer); }
__device__ void init(Barrier *gate, int count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(window(gate)), "r"(count));
  asm volatile("fence.proxy.async;");
}
__device__ void arrive(Barrier *gate) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(window(gate)));
}
__device__ void expect(Barrier *gate, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(window(gate)), "r"(bytes));
}
__device__ void fetch(int *to, const int *from, Barrier *gate) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];"
               ::"r"(window(to)), "l"(from), "r"(window(gate)));
}
__device__ void wait(Barrier *gate, int parity) {
  asm volatile("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra AGAIN; }"
               ::"r"(window(gate)), "r"(parity));
}
__device__ bool test(Barrier *gate, int parity) {
  unsigned done;
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
               : "=r"(done) : "r"(window(gate)), "r"(parity));
  return done;
}
__device__ int &result(int *y) { return y[blockIdx.x * 64 + threadIdx.x]; }

enum Slip { None, NoWait, SomeWait, Parity, FewBytes, ManyBytes, Count, TwoArrive, NoInit, NoSync, Clobber, Stage };

// RUN: %{check} 'once<None>'
// RUN: %exits 1 %{check} 'once<NoWait>'
// RUN: %exits 3 %{check} 'once<SomeWait>'
// RUN: %exits 3 %{check} 'once<Parity>'
// RUN: %exits 3 %{check} 'once<FewBytes>'
// RUN: %exits 3 %{check} 'once<ManyBytes>'
// RUN: %exits 3 %{check} 'once<Count>'
// RUN: %exits 3 %{check} 'once<TwoArrive>'
// RUN: %exits 3 %{check} 'once<NoInit>'
// RUN: %exits 3 %{check} 'once<NoSync>'
// RUN: %exits 3 %{check} 'once<Clobber>'
template <Slip slip>
__global__ void once(const int *x, int *y, int n) {
  __shared__ __align__(16) int a[64], b[64];
  __shared__ Barrier gate;
  if (threadIdx.x == (slip == NoInit ? 64 : 0)) init(&gate, slip == Count ? 2 : 1);
  if (slip == Clobber && threadIdx.x == 0) gate = 0;
  if (slip != NoSync) __syncthreads();
  if (slip == TwoArrive && threadIdx.x == 1) arrive(&gate);
  if (threadIdx.x == 0) {
    expect(&gate, slip == FewBytes ? 256 : slip == ManyBytes ? 768 : 512);
    fetch(a, x, &gate);
    fetch(b, x + 64, &gate);
  }
  if (slip != NoWait && (slip != SomeWait || threadIdx.x < 32)) wait(&gate, slip == Parity);
  result(y) = a[63 - threadIdx.x] + b[threadIdx.x];
}

// Only a loop that nothing but success ends is a wait.
// RUN: %{check} 'polled<0>'
// RUN: %{check} 'polled<1>'
// RUN: %exits 3 %{check} 'polled<2>'
// RUN: %exits 3 %{check} 'polled<3>'
// RUN: %exits 3 %{check} 'polled<4>'
// RUN: %exits 3 %{check} 'polled<5>'
template <int form>
__global__ void polled(const int *x, int *y, int n) {
  __shared__ __align__(16) int tile[64];
  __shared__ Barrier gate;
  if (threadIdx.x == 0) init(&gate, 64);
  __syncthreads();
  if (threadIdx.x == 0) {
    fetch(tile, x, &gate);
    expect(&gate, 256);
  } else {
    arrive(&gate);
  }
  if (form == 0) while (!test(&gate, 0)) __nanosleep(20);
  if (form == 1) for (bool done = false; !done;) done = test(&gate, 0);
  if (form == 2) test(&gate, 0);
  if (form == 3) while (test(&gate, 0)) {}
  if (form == 4) for (int i = 0; i < n && !test(&gate, 0); ++i) {}
  if (form == 5) for (bool done = n == 7; !done;) done = test(&gate, 0);
  result(y) = tile[63 - threadIdx.x];
}

// RUN: %{check} 'stored<None>'
// RUN: %exits 3 %{check} 'stored<Count>'
// RUN: %exits 3 %{check} 'stored<Stage>'
template <Slip slip>
__global__ void stored(const int *x, int *y, int n) {
  __shared__ int tile[64];
  __shared__ Barrier gate;
  if (threadIdx.x == 0) init(&gate, slip == Count ? 32 : 64);
  __syncthreads();
  if (slip == Stage) arrive(&gate);
  tile[threadIdx.x] = x[threadIdx.x];
  if (slip != Stage) arrive(&gate);
  wait(&gate, 0);
  result(y) = tile[63 - threadIdx.x];
}

// RUN: %{check} 'rounds<None>'
// RUN: %exits 3 %{check} 'rounds<Parity>'
// RUN: %exits 3 %{check} 'rounds<NoSync>'
// RUN: %exits 3 %{check} 'rounds<SomeWait>'
template <Slip slip>
__global__ void rounds(const int *x, int *y, int n) {
  __shared__ __align__(16) int tile[64];
  __shared__ Barrier gate;
  if (threadIdx.x == 0) init(&gate, 1);
  __syncthreads();
  int sum = 0, phase = 0;
  for (int k = 0; k < n; ++k) {
    if (threadIdx.x == 0) {
      expect(&gate, 256);
      fetch(tile, x + k * 64, &gate);
    }
    if (slip != SomeWait || k % 3 != 1) wait(&gate, phase);
    if (slip != SomeWait || k % 3 != 1) sum += tile[63 - threadIdx.x];
    if (slip != Parity) phase ^= 1;
    if (slip != NoSync) __syncthreads();
  }
  result(y) = sum;
}

// RUN: %{check} 'staged<2, None>'
// RUN: %{check} 'staged<3, None>'
// RUN: %exits 3 %{check} 'staged<3, Parity>'
// RUN: %exits 3 %{check} 'staged<3, Stage>'
// RUN: %exits 3 %{check} 'staged<3, NoSync>'
// RUN: %exits 3 %{check} 'staged<3, NoInit>'
template <int stages, Slip slip>
__global__ void staged(const int *x, int *y, int n) {
  __shared__ __align__(16) int tiles[stages][64];
  __shared__ Barrier full[stages];
  if (threadIdx.x == 0)
    for (int s = 0; s < stages - (slip == NoInit); ++s) init(full + s, 1);
  __syncthreads();
  if (threadIdx.x == 0)
    for (int s = 0; s < stages && s < n; ++s) {
      expect(full + s, 256);
      fetch(tiles[s], x + s * 64, full + s);
    }
  int sum = 0;
  for (int k = 0; k < n; ++k) {
    const int s = k % stages;
    wait(full + s, (slip == Parity ? k : k / stages) & 1);
    sum += tiles[(k + (slip == Stage)) % stages][63 - threadIdx.x];
    if (slip != NoSync) __syncthreads();
    if (threadIdx.x == 0 && k + stages < n) {
      expect(full + s, 256);
      fetch(tiles[s], x + (k + stages) * 64, full + s);
    }
  }
  result(y) = sum;
}

// RUN: %{check} 'roles<None>'
// RUN: %exits 3 %{check} 'roles<NoWait>'
// RUN: %exits 3 %{check} 'roles<Parity>'
// RUN: %exits 3 %{check} 'roles<Count>'
// RUN: %exits 3 %{check} 'roles<Stage>'
template <Slip slip>
__global__ void roles(const int *x, int *y, int n) {
  __shared__ __align__(16) int tiles[2][64];
  __shared__ Barrier full[2], empty[2];
  if (threadIdx.x < 2) {
    init(full + threadIdx.x, 1);
    init(empty + threadIdx.x, slip == Count ? 16 : 32);
  }
  __syncthreads();
  if (threadIdx.x == 32) {
    for (int k = 0; k < n; ++k) {
      if (slip != NoWait) wait(empty + k % 2, (k / 2 & 1) ^ (slip != Parity));
      expect(full + k % 2, 256);
      fetch(tiles[k % 2], x + k * 64, full + k % 2);
    }
  } else if (threadIdx.x < 32) {
    int sum = 0;
    for (int k = 0; k < n; ++k) {
      wait(full + k % 2, k / 2 & 1);
      if (slip == Stage) arrive(empty + k % 2);
      sum += tiles[k % 2][63 - threadIdx.x];
      if (slip != Stage) arrive(empty + k % 2);
    }
    result(y) = sum;
  }
}

// One lane may arrive for its warp.
// RUN: %{check} 'by_warps<None>'
// RUN: %exits 3 %{check} 'by_warps<NoSync>'
// RUN: %exits 3 %{check} 'by_warps<Count>'
template <Slip slip>
__global__ void by_warps(const int *x, int *y, int n) {
  __shared__ __align__(16) int tile[64];
  __shared__ Barrier full, empty;
  if (threadIdx.x == 0) {
    init(&full, 1);
    init(&empty, slip == Count ? 1 : 2);
  }
  __syncthreads();
  int sum = 0;
  for (int k = 0; k < n; ++k) {
    if (threadIdx.x == 0) {
      if (k > 0) wait(&empty, (k - 1) & 1);
      expect(&full, 256);
      fetch(tile, x + k * 64, &full);
    }
    wait(&full, k & 1);
    sum += tile[63 - threadIdx.x];
    if (slip != NoSync) __syncwarp();
    if (threadIdx.x % (slip == Count ? 64 : 32) == 0) arrive(&empty);
  }
  result(y) = sum;
}

// DEFINE: %{bytes} = 256
// DEFINE: %{write} = echo '{"version": 1, "source": "%s", "arch": "sm_90", "launches": [{"kernel": "mapped", \
// DEFINE:   "grid": 2, "block": 64, "checks": ["data-race"], "args": {"y": {"shape": [128]}, "bytes": %{bytes}, \
// DEFINE:   "map": {"shape": [40, 32], "dtype": "i32", "tensor_map": {"box": [2, 32]}}}}]}' > %t.kcheck.json
// RUN: %{write} && kcheck %t.kcheck.json
// REDEFINE: %{bytes} = 128
// RUN: %{write} && %exits 3 kcheck %t.kcheck.json
struct alignas(64) CUtensorMap_st {
  unsigned long long opaque[16];
};
__global__ void mapped(const __grid_constant__ CUtensorMap_st map, int *y, int bytes) {
  __shared__ __align__(128) int tile[64];
  __shared__ Barrier gate;
  if (threadIdx.x == 0) init(&gate, 1);
  __syncthreads();
  if (threadIdx.x == 0) {
    expect(&gate, bytes);
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(window(tile)), "l"(&map), "r"(0), "r"(blockIdx.x * 2), "r"(window(&gate)));
  }
  wait(&gate, 0);
  result(y) = tile[63 - threadIdx.x];
}

// All but the first read a tile whose copy may belong to another phase than the one waited for.
// RUN: %{check} 'mistaken<0>'
// RUN: %exits 3 %{check} 'mistaken<1>'
// RUN: %exits 3 %{check} 'mistaken<2>'
// RUN: %exits 3 %{check} 'mistaken<3>'
template <int form>
__global__ void mistaken(const int *x, int *y, int n) {
  __shared__ __align__(16) int tiles[2][64];
  __shared__ Barrier gate;
  if (threadIdx.x == 0) init(&gate, 1);
  __syncthreads();
  if (form != 1 || n > 5) {
    if (threadIdx.x == 0) expect(&gate, 256), fetch(tiles[0], x, &gate);
    if (form != 2 || threadIdx.x == 0) wait(&gate, 0);
  }
  if (form != 2) __syncthreads();
  if (threadIdx.x == 0) expect(&gate, 256), fetch(tiles[1], x, &gate);
  wait(&gate, form != 3);
  result(y) = tiles[1][threadIdx.x];
}

// Below one tile, fewer bytes are expected than the first copy brings.
// RUN: %{check} 'with_tail<16>'
// RUN: %exits 3 %{check} 'with_tail<8>'
template <int least>
__global__ void with_tail(const int *x, int *y, int n) {
  __shared__ __align__(16) int tile[64], tail[64];
  __shared__ Barrier gate;
  if (threadIdx.x == 0) init(&gate, 1);
  __syncthreads();
  const int bytes = (least + n % 16) * 16;
  if (threadIdx.x == 0) {
    expect(&gate, bytes);
    fetch(tile, x, &gate);
    if (bytes > 256)
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                   ::"r"(window(tail)), "l"(x + 64), "r"(bytes - 256), "r"(window(&gate)));
  }
  wait(&gate, 0);
  result(y) = tile[threadIdx.x];
}
