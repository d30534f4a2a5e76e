// A guess refutes no kernel that some likely launch runs correctly.
// DEFINE: %{open} = %exits 3 kcheck %s --kernel
// DEFINE: %{refuted} = %exits 1 kcheck %s --kernel

// The block is a row.
// RUN: kcheck %s --kernel rows --shape 7,100 --grid 7 --block 100
// RUN: %{open} rows --shape 7,100 | FileCheck %s --check-prefix=ROWS
// ROWS: warning: under the inferred launch, which is a guess: write to 'y' at index 700
// ROWS-SAME: but --grid 7 --block 100 may avoid it
// RUN: %{open} rows --dim D=1..512 --shape 7,D | grep -e "--block D may avoid it"
// RUN: %{open} rows --shape 250000 | grep -e "--block 1000 may avoid it"
// RUN: %{refuted} rows --dim N=1..100000 --shape N | grep "write to 'y'"
__global__ void rows(float *y) { y[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

// The block is no larger than a shared array.
// RUN: %{open} staged --shape y=512 | grep -e "--block 32 may avoid it"
// RUN: %{refuted} staged --shape y=512 --block 128 | grep "write to 'tile'"
__global__ void staged(float *y) {
  __shared__ float tile[64];
  tile[threadIdx.x] = 1;
  __syncthreads();
  y[blockIdx.x * blockDim.x + threadIdx.x] = tile[0];
}

// One block for each pair of neighbours: one fewer than the list suggests.
// RUN: %{open} segments --shape y=64 --shape starts=5 --values starts=0..64 | grep "a smaller launch may do"
__global__ void segments(float *y, const int *starts) {
  if (const int end = starts[blockIdx.x + 1]; starts[blockIdx.x] < end)
    atomicAdd(y + end - 1, 1);
}

// The last thread has an element to write, so no launch avoids its read.
// RUN: %{refuted} differences --dim N=1..100000 --shape N --shape N --arg n=N | grep "read of 'x'"
// Its guard counts also where the blocks fit exactly.
// RUN: %{refuted} differences --shape 1024 --shape 1024 --arg n=1024 | grep "read of 'x'"
__global__ void differences(float *y, const float *x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] = x[i + 1] - x[i];
}

// Dynamic shared memory is part of the launch that nobody stated.
// RUN: %{open} dynamic --shape y=64 | grep "its dynamic shared memory is not stated"
// RUN: %{refuted} dynamic --shape y=64 --shared-mem 252 | grep "write to 'row'"
__global__ void dynamic(float *y) {
  extern __shared__ float row[];
  y[threadIdx.x] = row[threadIdx.x] = 1;
}

// The block is a tile without its halo, a dim, or a row of a volume.
// RUN: %{open} halo --shape y=1000 | grep -e "--block 20 may avoid it"
__global__ void halo(float *y) {
  __shared__ float tile[22];
  tile[threadIdx.x + 2] = 1;
  y[blockIdx.x * blockDim.x + threadIdx.x] = tile[threadIdx.x + 2];
}
// RUN: %{open} rows --dim B=1..64 --dim T=1..512 --shape 'B*T' | grep "which is a guess"
// RUN: %{open} volume --shape 5,9,15 | grep "which is a guess"
__global__ void volume(float *y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  y[((blockIdx.z * blockDim.z + threadIdx.z) * 9 + j) * 15 + i] = 0;
}

// A stencil without a guard is launched for the interior.
// RUN: %{open} interior --shape 1024 --shape 1024 | grep "may be meant for fewer threads"
// RUN: %{refuted} interior --shape 1024 --shape 512 | grep "read of 'x'"
__global__ void interior(float *y, const float *x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[i + 1] - x[i];
}
// RUN: %{open} rows --dim K=1..4096 --shape '100*K' | grep -e "--block 100 may avoid it"

// RUN: %{open} insists --shape 64 --arg n=64 | grep "the kernel asks for another launch"
// RUN: %{refuted} insists --shape 64 --arg n=64 --block 64 | grep broken-promise
__global__ void insists(float *y, int n) {
  __builtin_assume(blockDim.x == 96);
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n)
    y[i] = 0;
}

// What an output has beyond whole warps may be padding.
// RUN: %{open} padded --shape 67 --shape 64 | grep -e "--block 64 may avoid it"
// RUN: %{refuted} padded --shape 67 --shape 40 | grep "read of 'x'"
__global__ void padded(float *y, const float *x) { y[threadIdx.x] = x[threadIdx.x]; }
