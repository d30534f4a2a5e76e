// RUN: %exits 1 kcheck %s --kernel lookup --shape y=32 --shape table=1000,8 --shape ids=32 --grid 1 --block 32 | FileCheck %s --check-prefix=IDS
// IDS: safe if 'ids' holds 0..999
// RUN: %exits 1 kcheck %s --kernel lookup --dim V=1..50000 --shape y=32 --shape table=V,8 --shape ids=32 --grid 1 --block 32 | FileCheck %s --check-prefix=SYMBOLIC
// SYMBOLIC: safe if 'ids' holds 0..V - 1
__global__ void lookup(float *y, const float *table, const long long *ids) {
  y[threadIdx.x] = table[ids[threadIdx.x] * 8 + 7];
}

// RUN: %exits 1 kcheck %s --kernel lookup --shape y=32 --shape table=1000,8 --shape ids=32 --values ids=-1..999 --grid 1 --block 32 | FileCheck %s --check-prefix=PADDED -DVALUE=-1
// RUN: %exits 1 kcheck %s --kernel lookup --shape y=4 --shape table=1000,8 --shape ids=4 --contents ids=5,999,-100,-100 --grid 1 --block 4 | FileCheck %s --check-prefix=PADDED -DVALUE=-100
// PADDED: cause: 'ids' holds the padding value [[VALUE]], which the kernel takes for an index
// Skipping it is not enough here.
// RUN: %exits 1 kcheck %s --kernel lookup --shape y=32 --shape table=1000,8 --shape ids=32 --values ids=-1..1000 --grid 1 --block 32 | FileCheck %s --check-prefix=IDS --implicit-check-not=padding

// Lists that are all empty would be safe too, and leave nothing to do.
// RUN: %exits 1 kcheck %s --kernel neighbours --shape degree=64 --shape first=65 --shape to=700 --shape weight=90 --grid 1 --block 64 | FileCheck %s --check-prefix=LISTS
// LISTS: cause: safe if 'first' holds 0..700 and 'to' holds 0..89
// RUN: %exits 1 kcheck %s --kernel neighbours --dim E=1..9999 --dim V=1..999 --shape degree=64 --shape first=65 --shape to=E --shape weight=V --grid 1 --block 64 | FileCheck %s --check-prefix=ANY-LISTS
// ANY-LISTS: cause: safe if 'first' holds 0..E and 'to' holds 0..V - 1
__global__ void neighbours(float *degree, const int *first, const int *to, const float *weight) {
  float total = 0;
  for (int edge = first[threadIdx.x]; edge < first[threadIdx.x + 1]; ++edge)
    total += weight[to[edge]];
  degree[threadIdx.x] = total;
}

// RUN: %exits 1 kcheck %s --kernel tested --shape y=32 --shape table=50 --shape ids=32 --grid 1 --block 32 | FileCheck %s --check-prefix=TESTED
__global__ void tested(float *y, const float *table, const int *ids) {
  int id = ids[threadIdx.x];
  // TESTED: contents.cu:[[@LINE+1]]:{{.*}}cause: this comparison of 50 with 50
  y[threadIdx.x] = id >= 0 && id <= 50 ? table[id] : 0;
}
