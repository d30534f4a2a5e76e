// DEFINE: %{check} = kcheck %s --checks data-race --grid 1 --block 64 --shape y=64 --kernel

// RUN: %{check} in_groups --arg flip=7
// A replay takes each call to order the whole warp.
// RUN: %exits 3 %{check} in_groups --arg flip=8
__global__ void in_groups(int *y, int flip) {
  __shared__ int tile[64];
  tile[threadIdx.x] = y[threadIdx.x];
  __syncwarp(0xffu << (threadIdx.x & 24));
  y[threadIdx.x] = tile[threadIdx.x ^ flip];
}

// RUN: %{check} first_half --arg flip=15
// RUN: %exits 3 %{check} first_half --arg flip=16
__global__ void first_half(int *y, int flip) {
  __shared__ int tile[64];
  tile[threadIdx.x] = y[threadIdx.x];
  if (threadIdx.x < 16) {
    __syncwarp(0xffff);
    y[threadIdx.x] = tile[threadIdx.x ^ flip];
  }
}

// The lanes leave the inner loop at different times.
// RUN: %{check} after_loop --shape x=m,n --dim n=1..999 --dim m=1..99 --arg again=1
// RUN: %exits 1 %{check} after_loop --shape x=m,n --dim n=1..999 --dim m=1..99 --arg again=0
__global__ void after_loop(const int *x, int *y, int m, int n, bool again) {
  __shared__ int tile[64];
  for (int row = threadIdx.x / 32; row < m; row += 2) {
    int i = threadIdx.x % 32;
    while (i < n && x[row * n + i] != 7) i += 32;
    tile[threadIdx.x] = i < n ? x[row * n + i] : row;
    __syncwarp();
    y[threadIdx.x] += tile[threadIdx.x ^ 31];
    if (again) __syncwarp();
  }
}
