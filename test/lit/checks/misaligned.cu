// RUN: kcheck %s --shape 8,36 --arg pitch=36 --grid 8 --block 8
// RUN: %exits 1 kcheck %s --shape 8,34 --arg pitch=34 --grid 8 --block 8 | FileCheck %s
// CHECK: write to 'y' at byte 136 is not aligned to 16 bytes [misaligned]
// RUN: kcheck %s --dim P=32..4096 --assume 'P % 4 == 0' --shape 8,P --arg pitch=P --grid 8 --block 8
// RUN: kcheck %s --shape 8,34 --arg pitch=34 --grid 8 --block 8 --checks -misaligned
__global__ void rows(float *y, int pitch) {
  reinterpret_cast<float4 *>(y + blockIdx.x * pitch)[threadIdx.x] = make_float4(1, 2, 3, 4);
}
