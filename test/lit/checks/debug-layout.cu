// A debug build keeps a shared variable whose uses are dead.
// DEFINE: %{check} = kcheck %s --shape out=32 --grid 1 --block 32 --kernel stage --

// RUN: %{check} -DN=3 && %{check} -DN=12288 && %{check} -G -DN=4
// RUN: %exits 3 %{check} -G -DN=3 | grep "declare 'row' with __align__(16)"
// RUN: %exits 3 %{check} -G -DN=12288 | grep 'from 512 to 49664'
__global__ void stage(float4 *out) {
  __shared__ float log[N];
  __shared__ float row[128];
  const bool isLogging = false;
  if (isLogging) log[threadIdx.x % N] = 0;
  ((float4 *)row)[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x].x = row[threadIdx.x];
}

__global__ void other(float *out) {
  __shared__ float odd[5];
  out[0] = odd[threadIdx.x % 5];
}
