// DEFINE: %{check} = kcheck %s %no-searches --shape out=32 --grid 1 --block 32 --kernel

#define TOUCH(array) array[threadIdx.x % (sizeof(array) / 4)]

// RUN: %exits 1 %{check} behind -- -DA=3 -DB=17 | FileCheck %s
// CHECK: ptxas puts it at byte 12 of local memory
// CHECK: confirmed: by a replay on the CPU
// RUN: %{check} behind -- -DA=3 -DB=16
// The frame may start at an odd multiple of 8.
// RUN: %exits 3 %{check} behind -- -DA=6 -DB=17 | grep "declare 'row' with __align__(16)"
// RUN: %exits 1 %{check} behind -- -DA=70000 -DB=70000 | grep 'local memory in bytes is 560000'
__global__ void behind(float *out) {
  float gain[A], row[B];
  TOUCH(gain) = out[0];
  ((float4 *)row)[threadIdx.x % 4] = make_float4(out[1], 0, 0, 0);
  out[threadIdx.x] = TOUCH(gain) * TOUCH(row);
}

// Variables of different blocks may share their place.
// RUN: %exits 3 %{check} apart -- -DA=3 -DB=17 | grep "declare 'row' with __align__(16)"
// RUN: %exits 3 %{check} apart -- -DA=70000 -DB=70000 | grep 'from 280000 to 560000'
__global__ void apart(float *out) {
  {
    float gain[A];
    TOUCH(gain) = out[0];
    out[threadIdx.x] = gain[threadIdx.x / 16];
  }
  float row[B];
  ((float4 *)row)[threadIdx.x % 4] = make_float4(out[1], 0, 0, 0);
  out[threadIdx.x] += TOUCH(row);
}

// nvcc does not see the vector in a function that it keeps apart.
// RUN: %{check} handed -- -DA=1 -DB=5 -DHOW=__forceinline__
// RUN: %exits 3 %{check} handed -- -DA=1 -DB=5 -DHOW=__noinline__ | grep "declare 'row' with __align__(16)"
// RUN: %{check} handed -- -DA=1 -DB=8 -DHOW=__noinline__
#ifdef HOW
template <class T> __device__ HOW float4 firstFour(const T *row) { return *(const float4 *)row; }
__global__ void handed(float *out) {
  float row[B] = {out[0]};
  const float4 four = firstFour(row);
  out[threadIdx.x] = four.x + four.y + four.z + four.w;
}
#endif
