// Where views share a storage, the values of each hold for its own elements alone.
// DEFINE: %{check} = kcheck %s --grid 1 --shape out=8 --shape low=4 --bytes low=32 \
// DEFINE:   --values low=0..7 --alias high=low --shape high=4 --values high=50..99

// RUN: %{check} --offset high=4 --kernel owner --block 4
// RUN: %exits 1 %{check} --offset high=4 --kernel owner --block 5
__global__ void owner(int *out, const int *low, const int *high) { out[low[threadIdx.x]] = 1; }

// RUN: %exits 1 %{check} --offset high=4 --kernel cast --block 1
__global__ void cast(int *out, const int *low, const int *high) {
  out[*(const int *)((unsigned long long)high + 4 * threadIdx.x)] = 1;
}

// DEFINE: %{woven} = %{check} --stride low=2 --stride high=2 --offset high=1 --block 4
// RUN: %{woven} --kernel stepping --arg step=2
// RUN: %exits 3 %{woven} --kernel stepping --arg step=1 --checks -outside-view | grep "bytes of 'low' that are no element"
__global__ void stepping(int *out, const int *low, const int *high, int step) {
  out[low[threadIdx.x * step]] = 1;
}

// A view without elements says nothing, also if it repeats them along the empty axis.
// DEFINE: %{empty} = kcheck %s --grid 1 --block 1 --shape out=8 --shape low=4 \
// DEFINE:   --alias high=low --shape high=N,4 --stride high=0,1 --values high=0..7
// RUN: %{empty} --dim N=1..2 --kernel alias
// RUN: %exits 1 %{empty} --dim N=0..2 --kernel alias | grep "dims: N = 0"
__global__ void alias(int *out, const int *low, const int *high) { out[high[0]] = 1; }
