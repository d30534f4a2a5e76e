// `values` hold for a view's elements, and for no other byte of its storage.
// DEFINE: %{check} = kcheck %s --grid 1 --block 4 --shape y=8 --values at=0..7

// RUN: %{check} --shape at=4 --stride at=3 --arg step=3 --arg first=0
// RUN: %exits 1 %{check} --shape at=4 --stride at=3 --arg step=2 --arg first=0 | FileCheck %s

// RUN: %{check} --shape at=4 --offset at=2 --arg step=1 --arg first=0
// RUN: %exits 1 %{check} --shape at=4 --offset at=2 --arg step=1 --arg first=-1 | FileCheck %s

// RUN: %{check} --shape at=4 --bytes at=20 --arg step=1 --arg first=0
// RUN: %exits 1 %{check} --shape at=4 --bytes at=20 --arg step=1 --arg first=1 | FileCheck %s

// RUN: %{check} --dim P=4..99 --shape at=4,2 --stride at=P,1 --arg step=P --arg first=1
// RUN: %exits 1 %{check} --dim P=4..99 --shape at=4,2 --stride at=P,1 --arg step=P --arg first=2 | FileCheck %s

// CHECK: write to 'y' {{.*}} [out-of-bounds]
__global__ void scatter(float *y, const int *at, int first, int step) {
  y[at[first + (int)threadIdx.x * step]] = 0;
}
