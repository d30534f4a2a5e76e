// Each instruction has its memory spaces.
// DEFINE: %{launch} = kcheck %s --arch sm_90 --shape 64 --grid 1 --block 32

// RUN: %exits 1 %{launch} --kernel atomicOnLocal | FileCheck %s --check-prefix=LOCAL
// LOCAL: atomic update of 'count', which is in local memory: the instruction takes only global or shared memory [invalid-operand]
__global__ void atomicOnLocal(int *out) {
  int count = 0;
  atomicAdd(&count, 1);
  out[0] = count;
}

// RUN: %{launch} --kernel readOnlyCache --arg from=0
// RUN: %{launch} --kernel readOnlyCache --arg from=1
// RUN: %exits 1 %{launch} --kernel readOnlyCache --arg from=2 | grep "read of 'tile', which is in shared memory"
// RUN: %exits 1 %{launch} --kernel readOnlyCache --arg from=3 | grep "read of 'own', which is in local memory"
__global__ void readOnlyCache(int *out, int from) {
  static constexpr int table[2] = {1, 2};
  __shared__ int tile[2];
  int own = 1;
  out[1] = from == 3 ? __ldg(&own) : __ldg(from == 0 ? out : from == 1 ? table : tile);
}

// RUN: %exits 1 %{launch} --kernel streaming | grep "write to 'tile', which is in shared memory"
__global__ void streaming(int *out) {
  __shared__ int tile[32];
  __stcs(tile + threadIdx.x, 1);
}

// RUN: %exits 1 %{launch} --kernel convertsABuffer | grep "read of 'out', which is in global memory: 'ld.shared.u32' takes only shared memory"
__global__ void convertsABuffer(int *out) {
  asm("ld.shared.u32 %0, [%1];" : "=r"(out[0]) : "r"((unsigned)__cvta_generic_to_shared(out)));
}

// RUN: %exits 3 %{launch} --kernel convertsThereAndBack | grep "a write through a pointer"
__global__ void convertsThereAndBack(int *out) {
  *(int *)__cvta_shared_to_generic(__cvta_generic_to_shared(out)) = 0;
}

// RUN: %exits 1 %{launch} --kernel generic --arg which=0 | grep "'mbarrier.init.b64' takes only shared memory"
// RUN: %exits 1 %{launch} --kernel generic --arg which=1 | grep "'ldmatrix.*' takes only shared memory"
// RUN: %exits 1 %{launch} --kernel generic --arg which=2 | grep "'red.v2.f32.add' takes only global memory"
// RUN: %exits 1 %{launch} --kernel generic --arg which=3 | grep "'discard.L2' takes only global memory"
// RUN: %exits 1 %{launch} --kernel generic --arg which=4 | grep "'ld.L2::cache_hint.u32' takes only global memory"
// RUN: %{launch} --kernel generic --arg which=5
__global__ void generic(int *out, int which) {
  __shared__ __align__(128) int tile[32];
  int v = 0;
  if (which == 0) asm volatile("mbarrier.init.b64 [%0], 32;" ::"l"(out));
  if (which == 1) asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];" : "=r"(v) : "l"(out));
  if (which == 2) asm volatile("red.v2.f32.add [%0], {%1, %1};" ::"l"(tile), "f"(1.f));
  if (which == 3) asm volatile("discard.L2 [%0], 128;" ::"l"(tile));
  if (which == 4) asm volatile("ld.L2::cache_hint.u32 %0, [%1], 0;" : "=r"(v) : "l"(tile));
  if (which == 5) asm volatile("red.f32.add [%0], %1;" ::"l"(tile), "f"(1.f));
}

// RUN: %exits 1 %{launch} --kernel constants --arg which=0 | grep "write to 'weights', which is constant"
// RUN: %exits 1 %{launch} --kernel constants --arg which=1 | grep "write to 'limits', which is constant"
// RUN: %exits 1 %{launch} --kernel constants --arg which=2 | grep "write to .*, which is constant"
// RUN: %{launch} --kernel constants --arg which=3
__constant__ char weights[4];
__device__ const char limits[4] = {1, 2, 3, 4};
__device__ char counts[4];
__global__ void constants(int *out, int which) {
  const char *target = which == 0 ? weights : which == 1 ? limits : which == 2 ? "text" : counts;
  const_cast<char *>(target)[threadIdx.x % 4] = 0;
}

// RUN: %exits 1 %{launch} --kernel convertsAConstant | grep "read of 'weights', which is in constant memory"
__global__ void convertsAConstant(int *out) {
  asm("ld.global.u8 %0, [%1];" : "=r"(out[0]) : "l"(__cvta_generic_to_global(weights)));
}

// RUN: %exits 1 %{launch} --kernel parameter --arg change=1 | grep "write to 'p', which is a __grid_constant__ parameter"
// RUN: %{launch} --kernel parameter --arg change=0
struct Pair { int first, second; };
__global__ void parameter(int *out, const __grid_constant__ Pair p, int change) {
  Pair own = p;
  own.first = 0;
  if (change) const_cast<Pair &>(p).second = 1;
  out[own.first] = p.second;
}
