// A fault names the open inputs that it needs.
// DEFINE: %{needs} = %query - '[f.get("depends_on") for f in r["launches"][0]["findings"]]'
// DEFINE: %{check} = %exits 1 kcheck %s --format json --grid 1 --block 32 --kernel

// RUN: %{check} scatter --shape y=32 --shape at=32 --arg shift=0 | %{needs} | grep -Fx "[['at']]"
// RUN: %{check} scatter --shape y=32 --shape at=32 --values at=0..31 | %{needs} | grep -Fx "[['shift', 'at']]"
__global__ void scatter(float *y, const int *at, long shift) { y[at[threadIdx.x] + shift % 4] = 0; }

// Zeros, which a replay fills buffers with, are contents too.
// RUN: %{check} masked --shape y=31 --shape keep=32 | %{needs} | grep -Fx "[['keep']]"
__global__ void masked(float *y, const int *keep) {
  if (keep[threadIdx.x] == 0)
    y[threadIdx.x] = 0;
}

// RUN: %{check} copy --shape y=31 --shape x=32 | %{needs} | grep -Fx "[None]"
__global__ void copy(float *y, const float *x) { y[threadIdx.x] = x[threadIdx.x]; }

// RUN: %{check} through_shared --shape y=32 --shape at=32 | %{needs} | grep -Fx "[['at']]"
__global__ void through_shared(float *y, const int *at) {
  __shared__ int staged[32];
  staged[threadIdx.x] = at[threadIdx.x];
  __syncthreads();
  y[staged[31 - threadIdx.x]] = 0;
}

// What the kernel itself makes up is no input, although it also reads a buffer.
// RUN: %{check} counts --shape y=31 --shape x=32 | %{needs} | grep -Fx "[None]"
__global__ void counts(float *y, const float *x) {
  __shared__ int next;
  if (threadIdx.x == 0)
    next = 0;
  __syncthreads();
  y[atomicAdd(&next, 1)] = x[threadIdx.x];
}
