// A search refutes a read of garbage only if other garbage gives another result or fault.
// DEFINE: %{check} = kcheck %s --grid 1 --block 32 --shape 32 --kernel
// DEFINE: %{open} = grep "^proved: .*not decided: uninitialized-read"

// RUN: %{check} clipped --arg kept=24 | %{open}
// RUN: %exits 1 %{check} clipped --arg kept=25 | grep "read of 'row'"
__global__ void clipped(int *y, int kept) {
  __shared__ int row[32];
  if (threadIdx.x < 24) row[threadIdx.x] = threadIdx.x;
  if (row[threadIdx.x] > 9 && threadIdx.x < kept) y[threadIdx.x] = 100;
}

// RUN: %exits 1 %{check} if_zero | grep uninitialized-read
__global__ void if_zero(int *y) {
  __shared__ int done;
  if (done == 0) y[threadIdx.x] = 100;
}

// RUN: %{check} mended --arg from=24 | %{open}
// RUN: %exits 1 %{check} mended --arg from=25 | grep "read of 'row'"
__global__ void mended(float *y, int from) {
  __shared__ float row[32];
  if (threadIdx.x < 24) row[threadIdx.x] = 1;
  y[threadIdx.x] = row[threadIdx.x];
  if (threadIdx.x >= from) y[threadIdx.x] = 0;
}

struct Packed {
  unsigned lane : 5, tag : 20;
};

// RUN: %{check} in_place --role y=output | grep "^proved"
__global__ void in_place(Packed *y) {
  y[threadIdx.x].lane = threadIdx.x;
  y[threadIdx.x].tag = 7;
}

// RUN: %{check} copied | grep "^proved"
__global__ void copied(Packed *y) {
  Packed packed;
  packed.lane = threadIdx.x;
  packed.tag = 7;
  y[threadIdx.x] = packed;
}

// RUN: %exits 1 %{check} one_bit --role y=output | grep uninitialized-read
__global__ void one_bit(unsigned *y) { y[threadIdx.x] |= 1; }
