// RUN: kcheck %s --shape 1 --grid 1,65535 --block 128
// RUN: %exits 1 kcheck %s --shape 1 --dim R=1..70000 --grid 1,R --block 128 | FileCheck %s --check-prefix=GRID
// GRID: gridDim.y is 65536, but a GPU allows at most 65535 [launch-config]
// RUN: %exits 1 kcheck %s --shape 1 --grid 1 --block 64,4 | FileCheck %s --check-prefix=BOUND
// BOUND: is 256, but the kernel's launch bound allows at most 128
// RUN: %exits 1 kcheck %s --shape 1 --grid 1 --block 32 --shared-mem 200000 --arch sm_80 | FileCheck %s --check-prefix=SHARED
// SHARED: shared memory in bytes is 200000, but sm_80 allows at most 166912
// An empty grid runs nothing.
// RUN: kcheck %s --shape 0 --grid 0 --block 128
__global__ void __launch_bounds__(128) touch(float *y) { y[0] = 0; }
