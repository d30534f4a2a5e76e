// DEFINE: %{check} = kcheck %s --grid 1 --block 32 --shape 64 --kernel
// DEFINE: %{named} = --checks uninitialized-read

// RUN: %{check} weighted --arg n=32 %{named}
// RUN: %exits 1 %{check} weighted --dim n=31..32 | FileCheck %s
// CHECK: read of 'tile' at index 31, which nothing has written, and the value is used [uninitialized-read]
// CHECK: confirmed: by a replay on the CPU
// RUN: %{check} weighted --arg n=31 --checks -uninitialized-read
__global__ void weighted(float *y, int n) {
  __shared__ float tile[32];
  if (threadIdx.x < n) tile[threadIdx.x] = y[threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 32; ++i) sum += (i < n ? 1.f : 0.f) * tile[i];
  y[threadIdx.x] = sum;
}

// RUN: %{check} discarded --arg n=20
__global__ void discarded(float *y, int n) {
  __shared__ float tile[32];
  if (threadIdx.x < n) tile[threadIdx.x] = 1;
  __syncthreads();
  const float value = tile[31 - threadIdx.x];
  y[threadIdx.x] = 31 - threadIdx.x < n ? value : 0;
}

// RUN: %{check} masked_off
__global__ void masked_off(unsigned *y) {
  __shared__ unsigned word;
  y[threadIdx.x] = word >> 8 & 0;
}

// RUN: %exits 1 %{check} accumulator | grep "'sum' is used before it is given a value"
__global__ void accumulator(float *y) {
  float sum;
  for (int i = 0; i < 2; ++i) sum += y[32 + i];
  y[threadIdx.x] = __expf(sum);
}

// RUN: %{check} own_array --arg n=8 %{named}
// RUN: %exits 1 %{check} own_array --arg n=7 | grep "read of 'parts' at index 7"
__global__ void own_array(float *y, int n) {
  float parts[8];
  for (int i = 0; i < n; ++i) parts[i] = i;
  y[threadIdx.x] = parts[threadIdx.x % 8];
}

// A guard holds of the iterations after a break too, and must not count them.
// RUN: %exits 1 %{check} broken_off %{named}
__global__ void broken_off(float *y) {
  float parts[8];
  for (int i = 0; i < 8; ++i) {
    if (i == threadIdx.x + 3) break;
    parts[i] = i;
  }
  y[threadIdx.x] = parts[7];
}

// RUN: %{check} swizzled %{named}
__global__ void swizzled(float *y) {
  __shared__ float tile[32];
  tile[threadIdx.x ^ threadIdx.x >> 2] = 1;
  __syncthreads();
  y[threadIdx.x] = tile[threadIdx.x];
}

// RUN: %{check} summed %{named}
// RUN: %exits 1 %{check} summed --role y=output | grep "atomic update of 'y' at index 0, which nothing"
__global__ void summed(int *y) { atomicAdd(y, 1); }

// RUN: %{check} staged --role y=scratch --shape z=32 %{named}
__global__ void staged(int *y, int *z) {
  y[threadIdx.x] = 1;
  __syncthreads();
  z[threadIdx.x] = y[31 - threadIdx.x];
}

// The array of the second round is a new one.
// RUN: %exits 3 %{check} declared_anew %{named}
__global__ void declared_anew(float *y) {
  for (int round = 1; round < 4; round *= 2) {
    float parts[4];
    if (round == 1) parts[threadIdx.x % 4] = 1;
    y[threadIdx.x] += parts[threadIdx.x % 4];
  }
}
