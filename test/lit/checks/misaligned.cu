// RUN: kcheck %s --kernel rows --shape 8,36 --arg pitch=36 --grid 8 --block 8
// RUN: %exits 1 kcheck %s --kernel rows --shape 8,34 --arg pitch=34 --grid 8 --block 8 | FileCheck %s
// CHECK: write to 'y' at byte 136 is not aligned to 16 bytes [misaligned]
// RUN: kcheck %s --kernel rows --dim P=32..4096 --assume 'P % 4 == 0' --shape 8,P --arg pitch=P --grid 8 --block 8
// RUN: kcheck %s --kernel rows --shape 8,34 --arg pitch=34 --grid 8 --block 8 --checks -misaligned
__global__ void rows(float *y, int pitch) {
  reinterpret_cast<float4 *>(y + blockIdx.x * pitch)[threadIdx.x] = make_float4(1, 2, 3, 4);
}

// A bulk copy moves multiples of 16 bytes.
// DEFINE: %{bulk} = kcheck %s %no-searches --kernel bulk --shape 64 --grid 1 --block 1 --arch sm_90
// RUN: %{bulk} --arg bytes=32
// RUN: %exits 1 %{bulk} --arg bytes=20
__global__ void bulk(float *y, int bytes) {
  __shared__ float tile[64];
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(y),
               "r"((unsigned)__cvta_generic_to_shared(tile)), "r"(bytes));
}
