// DEFINE: %{check} = kcheck %s --grid 1 --block 8 --shape y=8 --kernel

using Place = int (*)(int);
__device__ int same(int i) { return i; }
__device__ int mirrored(int i) { return 7 - i; }
__device__ int next(int i) { return i + 1; }

// RUN: %{check} chosen --dim how=0..1
// RUN: %exits 1 %{check} chosen --dim how=0..2 | grep "at index 8"
// RUN: %exits 3 %{check} chosen --arg how=3 | grep "an indirect call"
__global__ void chosen(int *y, int how) {
  Place place = nullptr;
  if (how < 3)
    place = how == 0 ? same : how == 1 ? mirrored : next;
  y[place(threadIdx.x)] = 1;
}

// RUN: %{check} alternating --arg rounds=1
// RUN: %exits 1 %{check} alternating --arg rounds=2
__global__ void alternating(int *y, int rounds) {
  Place place = same;
  for (int i = 0; i < rounds; ++i) {
    y[place(threadIdx.x)] = 1;
    place = next;
  }
}

__device__ int descend(int i) { return (i > 0 ? descend : same)(i - 1); }

// RUN: %exits 3 %{check} recursive | grep "an indirect call"
__global__ void recursive(int *y) { y[descend(threadIdx.x) + 1] = 1; }
