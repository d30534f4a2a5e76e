// Tensor maps that a kernel in CUDA takes by value, or makes itself.
// DEFINE: %{rows} = 40
// DEFINE: %{map} = {"shape": [%{rows}, 32], "bytes": 5120, "dtype": "f32", "tensor_map": {"box": [16, 32]}}
// DEFINE: %{small} = {"shape": [40, 32], "dtype": "f32", "tensor_map": {"box": [8, 32]}}
// DEFINE: %{tall} = {"shape": [40, 32], "dtype": "f32", "tensor_map": {"box": [17, 32]}}
// DEFINE: %{both} = "all.maps[0]": %{small}, "all.maps[1]": %{tall}
// DEFINE: %{made} = "slots": {"shape": [3]}, "y": {"shape": [3, "R", 32]}
// DEFINE: %{sizes} = "dims": {"R": {"min": 1, "max": 1000}}
// DEFINE: %{launch} =
// DEFINE: %{write} = echo '{"version": 1, "source": "%s", "arch": "sm_90a", "launches": [{"grid": 3, "block": 32, \
// DEFINE:   %{launch}}]}' > %t.kcheck.json
// DEFINE: %{passes} = %{write} && kcheck %t.kcheck.json
// DEFINE: %{fails} = %{write} && %exits 1 kcheck %t.kcheck.json | FileCheck %s --check-prefix
// DEFINE: %{open} = %{write} && %exits 3 kcheck %t.kcheck.json | FileCheck %s --check-prefix
// OUTSIDE: past the end{{.*}}[out-of-bounds]
// UNKNOWN: 'cp.async.bulk.tensor{{.*}}' is not modelled

struct alignas(64) CUtensorMap_st {
  unsigned long long opaque[16];
};
using Map = CUtensorMap_st;

__device__ unsigned shared(const void *pointer) { return __cvta_generic_to_shared(pointer); }
__device__ void store(const Map *map, int row) {
  __shared__ alignas(128) float tile[16][32];
  for (auto &line : tile) line[threadIdx.x] = 0;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0)
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                 ::"l"(reinterpret_cast<unsigned long long>(map)), "r"(0), "r"(row), "r"(shared(tile)) : "memory");
}

// REDEFINE: %{launch} = "kernel": "plain", "args": {"map": %{map}}
// RUN: %{passes}
// REDEFINE: %{rows} = 41
// RUN: %{fails} OUTSIDE
// REDEFINE: %{launch} = "kernel": "plain"
// RUN: %{open} UNSTATED
// UNSTATED: through the tensor map 'map', which is not described
__global__ void plain(const __grid_constant__ Map map) { store(&map, blockIdx.x * 16); }

// Without __grid_constant__ the address is that of a local copy.
// REDEFINE: %{launch} = "kernel": "copied", "args": {"map": %{small}}
// RUN: %{open} UNKNOWN
__global__ void copied(Map map) { store(&map, 0); }

// REDEFINE: %{launch} = "kernel": "cut", "args": {"map": %{small}}
// RUN: %{open} UNKNOWN
__global__ void cut(const __grid_constant__ Map map) { store((const Map *)(size_t)(unsigned)(size_t)&map, 0); }

struct Operands {
  int which;
  Map maps[2];
};
// REDEFINE: %{launch} = "kernel": "member", "args": {"all.which": 0, %{both}}
// RUN: %{passes}
// REDEFINE: %{launch} = "kernel": "member", "args": {"all.which": 1, %{both}}
// RUN: %{fails} OUTSIDE
__global__ void member(const __grid_constant__ Operands all) { store(&all.maps[all.which], 32); }

// REDEFINE: %{launch} = "kernel": "either", "args": {"first": %{small}, "second": %{tall}}
// RUN: %{fails} OUTSIDE
__global__ void either(const __grid_constant__ Map first, const __grid_constant__ Map second) {
  store(blockIdx.x == 2 ? &second : &first, 32);
}

// The map's own bytes are opaque.
// REDEFINE: %{launch} = "kernel": "peek", "args": {"map": %{small}, "y": {"shape": [64]}}
// RUN: %{write} && %exits 3 kcheck %t.kcheck.json --replay off
__global__ void peek(const __grid_constant__ Map map, float *y) {
  store(&map, 0);
  y[map.opaque[1]] = 0;
}

#define SET(field, operands, ...) \
  asm volatile("tensormap.replace.tile." field " [%0], " operands ";" ::"r"(shared(&draft)), ##__VA_ARGS__ : "memory")

template <int Cleared = 32>
__device__ void make(Map *slot, float *base, int rows, long long pitch, bool wanted = true) {
  __shared__ alignas(128) Map draft;
  if (threadIdx.x < Cleared) reinterpret_cast<int *>(&draft)[threadIdx.x] = 0;
  __syncwarp();
  if (threadIdx.x == 0) {
    SET("global_address.shared::cta.b1024.b64", "%1", "l"(base));
    SET("rank.shared::cta.b1024.b32", "1");
    SET("box_dim.shared::cta.b1024.b32", "0, 32");
    SET("box_dim.shared::cta.b1024.b32", "1, 16");
    SET("global_dim.shared::cta.b1024.b32", "0, 32");
    SET("global_dim.shared::cta.b1024.b32", "1, %1", "r"(rows));
    SET("global_stride.shared::cta.b1024.b64", "0, %1", "l"(pitch * 4));
    SET("element_stride.shared::cta.b1024.b32", "0, 1");
    SET("element_stride.shared::cta.b1024.b32", "1, 1");
    SET("elemtype.shared::cta.b1024.b32", "7");
  }
  __syncwarp();
  if (wanted)
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
                 ::"l"(slot), "r"(shared(&draft)) : "memory");
  asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(slot) : "memory");
  __syncthreads();
}

// REDEFINE: %{launch} = "kernel": "batches", %{sizes}, "args": {%{made}, "rows": "R", "claimed": "R", "pitch": 32}
// RUN: %{passes} --verbose | grep 'a copy sees the tensor map that its block published last'
// REDEFINE: %{launch} = "kernel": "batches", %{sizes}, "args": {%{made}, "rows": "R", "claimed": "R + 1", "pitch": 32}
// RUN: %{fails} OUTSIDE
// REDEFINE: %{launch} = "kernel": "batches", %{sizes}, "args": {%{made}, "rows": "R", "claimed": 1, "pitch": 33}
// RUN: %{fails} PITCH
// PITCH: strides that are multiples of 16 bytes
// REDEFINE: %{launch} = "kernel": "batches", %{sizes}, "args": {%{made}, "rows": "R", "claimed": "R - 1", "pitch": 32}
// RUN: %{fails} EMPTY
// EMPTY: a tensor map whose extents are at least 1, but gets 0
__global__ void batches(Map *slots, float *y, int rows, int claimed, int pitch) {
  make(&slots[blockIdx.x], y + blockIdx.x * rows * 32, claimed, pitch);
  store(&slots[blockIdx.x], 0);
}

// The later of two maps in one slot counts.
// REDEFINE: %{sizes} = "dims": {"R": 4}
// REDEFINE: %{launch} = "kernel": "again", %{sizes}, "args": {%{made}, "first": 16, "second": 4}
// RUN: %{passes}
// REDEFINE: %{launch} = "kernel": "again", %{sizes}, "args": {%{made}, "first": 4, "second": 16}
// RUN: %{fails} OUTSIDE
__global__ void again(Map *slots, float *y, int first, int second) {
  make(slots + blockIdx.x, y + blockIdx.x * 128, first, 32);
  make(slots + blockIdx.x, y + blockIdx.x * 128, second, 32);
  store(slots + blockIdx.x, 0);
}

// REDEFINE: %{launch} = "kernel": "doubtful<0>", %{sizes}, "args": {%{made}}
// RUN: %{open} UNKNOWN
// REDEFINE: %{launch} = "kernel": "doubtful<1>", %{sizes}, "args": {%{made}}
// RUN: %{open} UNKNOWN
// REDEFINE: %{launch} = "kernel": "doubtful<2>", %{sizes}, "args": {%{made}}
// RUN: %{open} UNKNOWN
// REDEFINE: %{launch} = "kernel": "doubtful<3>", %{sizes}, "args": {%{made}}
// RUN: %{open} CHANGED
// CHANGED: this write may change a tensor map that the kernel makes
template <int Flaw>
__global__ void doubtful(Map *slots, float *y) {
  Map *slot = slots + blockIdx.x;
  if (Flaw == 0) make(slot, y, 1 + threadIdx.x % 2, 32);
  if (Flaw == 1) make(slot, y, 1, 32, blockIdx.x == 0);
  if (Flaw == 2) make<16>(slot, y, 1, 32);
  if (Flaw == 3) {
    make(slot, y, 1, 32);
    slot->opaque[4] = 99;
  }
  store(slot, 0);
}
template __global__ void doubtful<0>(Map *, float *);
template __global__ void doubtful<1>(Map *, float *);
template __global__ void doubtful<2>(Map *, float *);
template __global__ void doubtful<3>(Map *, float *);

__device__ void publish(Map *slot, Map &draft) {
  __syncwarp();
  asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
               ::"l"(slot), "r"(shared(&draft)) : "memory");
}
__device__ void setRows(Map &draft, int rows) { SET("global_dim.shared::cta.b1024.b32", "1, %1", "r"(rows)); }
__device__ void describe(Map &draft, float *base, int rows) {
  if (threadIdx.x < 32) reinterpret_cast<int *>(&draft)[threadIdx.x] = 0;
  __syncwarp();
  if (threadIdx.x == 0) {
    SET("global_address.shared::cta.b1024.b64", "%1", "l"(base));
    SET("box_dim.shared::cta.b1024.b32", "0, 32");
    SET("box_dim.shared::cta.b1024.b32", "1, 16");
    SET("rank.shared::cta.b1024.b32", "1");
    SET("global_dim.shared::cta.b1024.b32", "0, 32");
    setRows(draft, rows);
    SET("global_stride.shared::cta.b1024.b64", "0, 32");
    SET("element_stride.shared::cta.b1024.b32", "0, 1");
    SET("element_stride.shared::cta.b1024.b32", "1, 1");
  }
  __syncthreads();
}
__device__ void storeOnce(const Map *map) {
  __shared__ alignas(128) char tile[16][32];
  asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
  if (threadIdx.x == 0)
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, 0}], [%1];"
                 ::"l"(map), "r"(shared(tile)) : "memory");
}

// The second warp has the last word on the rows, if it is there. y holds 4.
// DEFINE: %{warps} = kcheck %s %no-searches --arch sm_90a --grid 1 --shape slot=1 --shape y=32
// RUN: %{warps} --kernel amended --block 64 --arg first=16 --arg last=4 --arg leaves=0
// RUN: %exits 1 %{warps} --kernel amended --block 64 --arg first=4 --arg last=16 --arg leaves=0
// RUN: %exits 3 %{warps} --kernel amended --block 64 --arg first=16 --arg last=4 --arg leaves=1 | grep 'may be no thread'
// RUN: %exits 3 %{warps} --kernel amended --block 32 --arg first=16 --arg last=4 --arg leaves=0
// RUN: %exits 3 %{warps} --kernel amended --block 32 --arg first=4 --arg last=16 --arg leaves=0
__global__ void amended(Map *slot, float *y, int first, int last, int leaves) {
  __shared__ alignas(128) Map draft;
  describe(draft, y, first);
  if (threadIdx.x >= 32 && leaves) return;
  if (threadIdx.x == 32) setRows(draft, last);
  __syncthreads();
  if (threadIdx.x < 32) publish(slot, draft);
  __syncthreads();
  storeOnce(slot);
}

// It writes on a way of its own, for which the first warp waits.
// RUN: %exits 3 %{warps} --kernel 'handed<false>' --block 64 | FileCheck %s --check-prefix UNKNOWN
// RUN: %exits 3 %{warps} --kernel 'handed<true>' --block 64 | FileCheck %s --check-prefix UNKNOWN
template <bool Publishes>
__global__ void handed(Map *slot, float *y) {
  __shared__ alignas(128) Map draft;
  describe(draft, y, 4);
  if (Publishes && threadIdx.x < 32) publish(slot, draft);
  __syncthreads();
  if (threadIdx.x < 32) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    if (!Publishes) publish(slot, draft);
    storeOnce(slot);
  } else {
    if (threadIdx.x == 32) setRows(draft, 16);
    if (Publishes) publish(slot, draft);
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  }
}
template __global__ void handed<false>(Map *, float *);
template __global__ void handed<true>(Map *, float *);
