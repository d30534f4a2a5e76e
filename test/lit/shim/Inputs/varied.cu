// One fault for each value of `which`, and none for 0.
#include <assert.h>
#include <cuda_fp16.h>

struct View {
  float *data;
  int size[2];
};
__constant__ int steps[4] = {0, 1, 2, 3};
extern __shared__ float spill[];

__global__ void varied(View view, const int *ids, __half *out, float *other, int which, int n) {
  __shared__ __align__(16) float tile[256];
  const int t = threadIdx.x;
  const unsigned slot = __cvta_generic_to_shared(tile + 4 * t + (which == 1 ? 4 : 0));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(slot), "l"(other + 4 * t));
  asm volatile("cp.async.wait_all;");
  __syncthreads();

  float window[4] = {tile[t], 1, 2, 3};
  spill[t + (which == 2)] = window[t % 4 + (which == 3)];
  float *both[2] = {view.data, other};
  both[t & 1][view.size[t & 1] - (which != 4)] = 1;
  atomicAdd(other + ids[t] + (which == 5 ? 256 : 0), 1);
  const float4 wide = *reinterpret_cast<float4 *>(other + (which == 6));
  assert(which != 7);
  if (n * (which == 8 ? 1 << 30 : 1) != 1)
    out[t + t / (which != 9) * 0] = __float2half(expf(wide.x) + steps[t % 4 + (which == 10)]);
  if (which == 11 && t < 32)
    __syncthreads();
  __syncthreads();
}
