// DEFINE: %{check} = kcheck %s --shape out=4096 --shape in=4096 --grid 1 --block 32 --kernel

#define TOUCH(name) name[threadIdx.x % (sizeof name / sizeof *name)]
#define FILL(name) ((float4 *)name)[threadIdx.x] = in[threadIdx.x]

// RUN: %exits 1 %{check} behind_odd | FileCheck %s --check-prefix=ODD
// ODD: write to 'row' at byte 0 is not aligned to 16 bytes, since it is declared without __align__(16) and ptxas puts it at byte 20 of shared memory
// ODD: confirmed: by a replay on the CPU
__global__ void behind_odd(float *out, const float4 *in) {
  __shared__ float gain[5];
  __shared__ float row[128];
  TOUCH(gain) = out[0];
  FILL(row);
  __syncthreads();
  out[threadIdx.x] = TOUCH(row) * TOUCH(gain);
}

// RUN: %{check} first | grep "'row' starts on a 16-byte boundary"
// Debug builds and the device linker sort by size.
// RUN: %exits 3 %{check} first -- -G | grep "declare 'row' with __align__(16)"
// RUN: %exits 3 %{check} first -- -rdc=true | grep "any multiple of 4"
__global__ void first(float *out, const float4 *in) {
  __shared__ float row[128];
  __shared__ float gain[5];
  TOUCH(gain) = out[0];
  FILL(row);
  __syncthreads();
  out[threadIdx.x] = TOUCH(row) * TOUCH(gain);
}

// RUN: %{check} whole_vectors && %{check} whole_vectors -- -G
__global__ void whole_vectors(float *out, const float4 *in) {
  __shared__ float gain[12];
  __shared__ float row[128];
  TOUCH(gain) = out[0];
  FILL(row);
  __syncthreads();
  out[threadIdx.x] = TOUCH(row) * TOUCH(gain);
}

// The compiler may keep only the elements of `gain` that are used.
// RUN: %exits 3 %{check} behind_split | grep "any multiple of 4"
__global__ void behind_split(float *out, const float4 *in) {
  __shared__ float gain[4];
  __shared__ float row[128];
  gain[1] = out[0];
  FILL(row);
  __syncthreads();
  out[threadIdx.x] = TOUCH(row) * gain[1];
}

// An inner scope's variables come after the outer one's.
// RUN: %exits 1 %{check} inner_scope | grep "at byte 20 of shared memory"
__global__ void inner_scope(float *out, const float4 *in) {
  {
    __shared__ float row[128];
    FILL(row);
    __syncthreads();
    out[threadIdx.x] = TOUCH(row);
  }
  __shared__ float gain[5];
  TOUCH(gain) = out[0];
  __syncthreads();
  out[threadIdx.x] *= TOUCH(gain);
}

// RUN: %{check} rounds_up
__global__ void rounds_up(float *out, const float4 *in) {
  __shared__ float gain[5];
  __shared__ float row[132];
  float *aligned = (float *)(((size_t)row + 15) & ~(size_t)15);
  TOUCH(gain) = out[0];
  FILL(aligned);
  __syncthreads();
  out[threadIdx.x] = aligned[31 - threadIdx.x] * TOUCH(gain);
}

struct __align__(32) Wide {
  float4 low, high;
};
extern __shared__ char pool[];

// RUN: %{check} dynamic_alone --shared-mem 1024
__global__ void dynamic_alone(Wide *out, const Wide *in) {
  ((Wide *)pool)[threadIdx.x] = in[threadIdx.x];
}

// RUN: %{check} dynamic_behind --shared-mem 512
__global__ void dynamic_behind(float *out, const float4 *in) {
  __shared__ float gain[5];
  TOUCH(gain) = out[0];
  FILL(pool);
  __syncthreads();
  out[threadIdx.x] = pool[threadIdx.x] * TOUCH(gain);
}

// RUN: %{check} local_array
// RUN: %exits 3 %{check} local_array -- -G | grep "declare 'own' with __align__(16)"
__global__ void local_array(float *out, const float4 *in) {
  float own[8] = {};
  ((float4 *)own)[threadIdx.x % 2] = in[0];
  out[threadIdx.x] = TOUCH(own);
}

// RUN: %exits 3 %{check} local_odd | grep "declare 'own' with __align__(16)"
__global__ void local_odd(float *out, const float4 *in) {
  float own[9] = {};
  ((float4 *)own)[threadIdx.x % 2] = in[0];
  out[threadIdx.x] = TOUCH(own);
}

// RUN: %{check} in_registers
__global__ void in_registers(float *out, const float4 *in) {
  struct {
    float values[8];
  } fragment;
  for (int i = 0; i < 2; ++i)
    ((float4 *)&fragment)[i] = in[i];
  for (int i = 0; i < 8; ++i)
    out[i] = fragment.values[i];
}

__device__ float few[3], many[128];
__constant__ float weights[3], table[128];

// RUN: %{check} device_variable
__global__ void device_variable(float *out, const float4 *in) { FILL(many); }

// RUN: %exits 3 %{check} constant_variable | grep "declare 'table' with __align__(16)"
__global__ void constant_variable(float4 *out, const float4 *in) {
  out[threadIdx.x] = ((const float4 *)table)[threadIdx.x];
}
