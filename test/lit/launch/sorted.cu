// DEFINE: %{rows} = kcheck %s --dim R=1..500 --dim E=1..100000 --shape ends=R+1 --values ends=0..E \
// DEFINE:   --shape y=E --grid R --block 64 --checks -data-race

// RUN: %{rows} --kernel spans --sorted ends | FileCheck %s --check-prefix=USED
// USED: 'ends' holds 0..E and is sorted
// RUN: %exits 1 %{rows} --kernel spans
__global__ void spans(float *y, const int *ends) {
  const unsigned count = ends[blockIdx.x + 1] - ends[blockIdx.x];
  for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
    y[ends[blockIdx.x] + i] = 0;
}

// No two spans overlap.
// RUN: kcheck %s --dim R=1..500 --shape ends=R+1 --values ends=0..999 --sorted ends --shape y=999 \
// RUN:   --grid R --block 1 --kernel firsts --checks data-race
__global__ void firsts(float *y, const int *ends) {
  if (ends[blockIdx.x] < ends[blockIdx.x + 1])
    y[ends[blockIdx.x]] = blockIdx.x;
}

// The replay's other elements are in order too, so its thread passes the test.
// RUN: %exits 1 kcheck %s --shape ends=9 --values ends=0..9 --sorted ends --shape y=9 --grid 1 --block 1 \
// RUN:   --kernel checked --format json | %query - "[f['check'] for f in r['launches'][0]['findings'] if f['status'] == 'refuted']" \
// RUN:   | FileCheck %s --check-prefix=CHECKED
// CHECKED: ['out-of-bounds']
__global__ void checked(float *y, const int *ends) {
  for (int i = 0; i < 8; ++i)
    assert(ends[i] <= ends[i + 1]);
  y[ends[4]] = 0;
}

// Only a row is in order.
// DEFINE: %{table} = kcheck %s --dim W=2..99 --shape t=2,W --values t=0..7 --sorted t --shape y=8 \
// DEFINE:   --arg width=W --grid 1 --block 1 --kernel neighbours
// RUN: %{table} --arg at=W
// RUN: %exits 1 %{table} --arg at=W-1
// RUN: %exits 2 %{table} --arg at=0 --stride t=1,2 2>&1 | FileCheck %s --check-prefix=STRIDES
// STRIDES: 'sorted' needs one row with a fixed positive stride, or rows with the stride 1
__global__ void neighbours(float *y, const int *t, int width, int at) { y[t[at + 1] - t[at]] = 0; }

// DEFINE: %{floats} = kcheck %s --shape edges=4 --sorted edges --shape y=1 --grid 1 --block 1
// RUN: %{floats} --kernel falls
// RUN: %exits 1 %{floats} --kernel ends_in_nan
__global__ void falls(float *y, const float *edges) { y[edges[2] < edges[1] ? 1 : 0] = 0; }
__global__ void ends_in_nan(float *y, const float *edges) { y[edges[1] <= edges[2] ? 0 : 1] = 0; }

// What the kernel writes need not stay in order.
// RUN: %exits 1 kcheck %s --shape t=2 --values t=0..7 --sorted t --shape y=8 --grid 1 --block 1 --kernel rewritten | grep out-of-bounds
__global__ void rewritten(float *y, volatile int *t) {
  t[0] = 7;
  y[t[1] - t[0]] = 0;
}

// RUN: %exits 2 %{floats} --kernel falls --contents edges=1,2,-3,4 2>&1 | FileCheck %s --check-prefix=FALLS
// FALLS: the contents are not sorted: they fall to -3
