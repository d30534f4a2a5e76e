// DEFINE: %{launch} = kcheck %s %no-searches --arch sm_100 --grid 1 --block 64

__device__ unsigned shared(void *pointer) { return __cvta_generic_to_shared(pointer); }

// RUN: %{launch} --kernel barrier --arg count=64
// RUN: %exits 1 %{launch} --kernel barrier --arg count=48 | FileCheck %s --check-prefix=COUNT
// COUNT: 'bar.sync' needs a thread count that is a multiple of 32, but gets 48 [invalid-operand]
__global__ void barrier(int count) { asm volatile("bar.sync 1, %0;" ::"r"(count)); }

// RUN: %exits 1 %{launch} --kernel numbered --arg first=15 | grep "needs a number from 0 to 15, but gets 16"
__global__ void numbered(int first) {
  asm volatile("bar.sync %0, 32;" ::"r"(first + threadIdx.x / 32));
}

// RUN: %{launch} --kernel mbarrier --dim N=1..1048575 --arg arrivals=N --arg bytes=N-1
// RUN: %exits 1 %{launch} --kernel mbarrier --arg arrivals=0 --arg bytes=0 | grep "from 1 to 1048575, but gets 0"
// RUN: %exits 1 %{launch} --kernel mbarrier --arg arrivals=1 --arg bytes=1048576 | grep "expect_tx.*but gets 1048576"
__global__ void mbarrier(int arrivals, int bytes) {
  __shared__ unsigned long long gate;
  if (threadIdx.x != 0) return;
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared(&gate)), "r"(arrivals));
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared(&gate)), "r"(bytes));
}

// RUN: %{launch} --kernel copy --shape 64 --dim N=0..16 --arg bytes=N
// RUN: %exits 1 %{launch} --kernel copy --shape 64 --arg bytes=17 | grep "a source size of at most 16, but gets 17"
__global__ void copy(int *in, int bytes) {
  __shared__ __align__(16) int tile[64];
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared(tile)), "l"(in), "r"(bytes));
}

// A prefetch may run past the end.
// RUN: %{launch} --kernel prefetch --shape 8 --arg first=4 --arg bytes=256
// RUN: %exits 1 %{launch} --kernel prefetch --shape 8 --arg first=2 --arg bytes=16 | grep "an address that is a multiple of 16 .misaligned"
// RUN: %exits 1 %{launch} --kernel prefetch --shape 8 --arg first=0 --arg bytes=24 | grep "a size that is a multiple of 16, but gets 24 .misaligned"
__global__ void prefetch(int *in, int first, int bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(in + first), "r"(bytes));
}

// RUN: %{launch} --kernel width --shape 64 --arg lanes=8
// RUN: %exits 1 %{launch} --kernel width --shape 64 --arg lanes=24 | grep "a width that is a power of two, but gets 24"
__global__ void width(int *x, int lanes) { x[threadIdx.x] = __shfl_sync(~0u, 1, 0, lanes); }

// RUN: %{launch} --kernel stride --shape 256 --arg pitch=8
// RUN: %exits 1 %{launch} --kernel stride --shape 256 --arg pitch=4 | grep "a stride of at least 8, but gets 4"
__global__ void stride(double *out, int pitch) {
  asm volatile("wmma.store.d.sync.aligned.row.m8n8k4.f64 [%0], {%1, %1}, %2;" ::"l"(out), "d"(1.0), "r"(pitch));
}

// Sinks touch nothing, but the whole vector is aligned.
// RUN: %{launch} --kernel sinks --shape 3 --arg first=0
// RUN: %exits 1 %{launch} --kernel sinks --shape 2 --arg first=0 | grep "at index 2, past the end"
// RUN: %exits 1 %{launch} --kernel sinks --shape 8 --arg first=2 | grep "an address that is a multiple of 32"
__global__ void sinks(double *x, int first) {
  asm volatile("st.global.v4.f64 [%0], {_, %1, %1, _};" ::"l"(x + first), "d"(1.0));
}

// RUN: %exits 1 %{launch} --kernel wideShuffle --shape 64 | grep "a width of at most 32, but gets 64"
__global__ void wideShuffle(int *out) { out[threadIdx.x] = __shfl_sync(~0U, out[0], 0, 64); }

// RUN: %{launch} --kernel parity --dim N=1..1000 --arg rounds=N --arg last=1
// RUN: %exits 1 %{launch} --kernel parity --arg rounds=8 --arg last=2 | grep "a parity of 0 or 1, but gets 2"
__device__ void await(void *gate, int phase) {
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%0], %1; }" ::"r"(shared(gate)), "r"(phase));
}
__global__ void parity(int rounds, int last) {
  __shared__ unsigned long long gate;
  for (int i = 0, phase = 0; i < rounds; ++i) {
    await(&gate, phase);
    if (i % 3 == 2) phase ^= 1;
  }
  await(&gate, last);
}

// RUN: %{launch} --kernel multicast --shape 4 --arg blocks=1
// RUN: %exits 1 %{launch} --kernel multicast --shape 4 --arg blocks=3 | grep "only blocks of the cluster, but gets 3"
__global__ void multicast(int *in, unsigned short blocks) {
  __shared__ int4 tile;
  __shared__ unsigned long long gate;
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 16, [%2], %3;"
               ::"r"(shared(&tile)), "l"(in), "r"(shared(&gate)), "h"(blocks));
}

// RUN: %exits 1 kcheck %s --arch sm_90a --grid 1 --block 128 --kernel registers | grep "from 24 to 256, but gets 100"
__global__ void registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
  asm volatile("setmaxnreg.inc.sync.aligned.u32 100;");
}
