// RUN: %exits 1 kcheck %s --kernel nearest --shape y=33554432 --shape x=131072 --grid 131072 --block 256 | FileCheck %s --check-prefix=ROUNDED --implicit-check-not=cause:
// ROUNDED: cause: float arithmetic rounds 131071.99{{[0-9]+}} up to 131072; in range if it is clamped to 0..131071
__global__ void nearest(char *y, const char *x) {
  int i = blockIdx.x * 256 + threadIdx.x;
  y[i] = x[(int)(i * (1.0f / 256))];
}

// A clamp would hide that the scale is wrong.
// RUN: %exits 1 kcheck %s --kernel nearest --shape y=2560 --shape x=5 --grid 10 --block 256 | FileCheck %s --check-prefix=SCALE --implicit-check-not=clamped
// SCALE: refuted

// RUN: %exits 1 kcheck %s --kernel bins --shape counts=10 --shape x=32 --grid 1 --block 32 | FileCheck %s --check-prefix=CLOSED --implicit-check-not=cause:
// CLOSED: cause: nothing keeps this index, which comes from a float, from being 10; in range if it is clamped to 0..9
__global__ void bins(int *counts, const float *x) {
  float v = x[threadIdx.x];
  if (v >= 0 && v <= 5) atomicAdd(&counts[(int)(v * 2)], 1);
}

// RUN: %exits 1 kcheck %s --kernel bucket --shape y=32 --shape edges=100 --shape x=32 --arg n=100 --grid 1 --block 32 | FileCheck %s --check-prefix=SEARCH
// SEARCH: cause: this loop can end at 100, as a search does that finds nothing; in range if it is clamped to 0..99
__global__ void bucket(int *y, const int *edges, const int *x, int n) {
  int low = 0, high = n;
  while (low < high) {
    int middle = (low + high) / 2;
    if (edges[middle] <= x[threadIdx.x]) low = middle + 1;
    else high = middle;
  }
  y[threadIdx.x] = edges[low];
}
