// DEFINE: %{check} = kcheck %s --block 8 --kernel

// RUN: %{check} rows --grid R --dim R=1..999 --shape x=R,8 --stride x=24,1 --offset x=8 --arg pitch=24
// RUN: %{check} rows --grid R --dim R=1..999 --dim S=8..4096 --shape x=R,8 --stride x=S,1 --arg pitch=S
// RUN: %exits 1 %{check} rows --grid 4 --shape x=4,8 --stride x=24,1 --arg pitch=8 | FileCheck %s
// CHECK: write to 'x' at index 8, inside its storage but outside its view of shape [4, 8] and strides [24, 1] [outside-view]
// CHECK: confirmed: by a replay on the CPU
// RUN: %{check} rows --grid 4 --shape x=4,8 --stride x=24,1 --arg pitch=8 --checks -outside-view
// RUN: %{check} rows --grid 4 --bytes x=320 --arg pitch=8
// A transposed view is as dense as its storage, and a reversed one starts at its other end.
// RUN: %{check} rows --grid 4 --shape x=8,4 --stride x=1,8 --bytes x=256 --arg pitch=8
// RUN: %{check} rows --grid 4 --shape x=4,8 --stride x=-16,1 --offset x=48 --arg pitch=-16
// RUN: %exits 1 %{check} rows --grid 5 --shape x=8,4 --stride x=1,8 --bytes x=256 --arg pitch=8
__global__ void rows(float *x, int pitch) { x[int(blockIdx.x) * pitch + int(threadIdx.x)] = 0; }

// Windows that overlap, and a broadcast.
// RUN: %{check} gather --grid 1 --shape y=8 --shape x=6,3 --stride x=1,1 --bytes x=99
// RUN: %{check} gather --grid 1 --shape y=8 --shape x=5,8 --stride x=0,1 --bytes x=99
// RUN: %exits 1 %{check} gather --grid 1 --shape y=8 --shape x=5,3 --stride x=1,1 --bytes x=99
// RUN: %exits 1 %{check} gather --grid 1 --shape y=8 --shape x=0,8 --bytes x=99
__global__ void gather(const float *x, float *y) { y[threadIdx.x] = x[threadIdx.x]; }

// RUN: %{check} wide --grid 1 --shape x=8,4 --stride x=8,1 --bytes x=256 --dtype x=f32
// RUN: %exits 1 %{check} wide --grid 1 --shape x=8,3 --stride x=8,1 --bytes x=256 --dtype x=f32
__global__ void wide(float4 *x) { x[2 * threadIdx.x] = {}; }

// An address that has been an integer is still held to the view that it came from.
// DEFINE: %{halves} = --grid 1 --shape pool=16 --alias half=pool --offset half=4
// RUN: %{check} through_integer %{halves} --shape half=8
// RUN: %exits 1 %{check} through_integer %{halves} --shape half=7 | grep "write to 'half' at index 7"
__global__ void through_integer(float *pool, float *half) {
  *reinterpret_cast<float *>(reinterpret_cast<size_t>(half) + 4 * threadIdx.x) = 0;
}
