// DEFINE: %{check} = kcheck %s --role out=output --block 64 --kernel
// DEFINE: %{named} = --checks unwritten-output

// RUN: %{check} flat --dim n=1..1000000 --shape out=n --grid 'ceildiv(n, 64)' %{named}
// RUN: %exits 1 %{check} flat --arg n=1000 --shape out=1000 --grid 15 | FileCheck %s
// CHECK: elements 960 to 999 of 'out' are never written [unwritten-output]
// CHECK: confirmed: by a replay on the CPU
// RUN: %{check} flat --arg n=1000 --shape out=1000 --grid 15 --checks -unwritten-output
// RUN: %exits 1 %{check} flat --arg n=9 --shape out=9 --grid 0 | grep "the grid is empty"
__global__ void flat(float *out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 0;
}

// RUN: %exits 1 %{check} one_pass --arg n=100 --shape out=500000,100 --grid 500000 | FileCheck %s --check-prefix=LARGE
// LARGE: columns 64 to 99 of 'out' are never written
// LARGE: confirmed: by a proof over all threads
// RUN: %{check} one_pass --dim n=1..64 --dim R=1..9999 --shape out=R,n --grid R %{named}
__global__ void one_pass(float *out, int n) {
  if (threadIdx.x < n) out[blockIdx.x * n + threadIdx.x] = 0;
}

// RUN: %{check} strided --dim n=1..1000000 --dim G=1..99 --shape out=n --grid G --arg stop=-1 %{named}
// RUN: %exits 1 %{check} strided --arg n=256 --shape out=256 --grid 1 --arg stop=70 | FileCheck %s --check-prefix=BREAK
// BREAK: 3 of the 256 elements of 'out' are never written, all within [70..198]
__global__ void strided(float *out, int n, int stop) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    if (i == stop) break;
    out[i] = 0;
  }
}

// RUN: kcheck %s --role out=output --kernel transposed --dim R=1..4096 --dim C=1..4096 \
// RUN:   --shape out=C,R --block 16,16 --grid 'ceildiv(C, 16),ceildiv(R, 16)' %{named}
__global__ void transposed(float *out, int R, int C) {
  const int r = blockIdx.y * 16 + threadIdx.y, c = blockIdx.x * 16 + threadIdx.x;
  if (r < R && c < C) out[c * R + r] = 0;
}

// What takes particular data is a fault only if the check is named.
// DEFINE: %{data} = --shape out=64 --shape keep=64 --grid 1
// RUN: %{check} skipped %{data} --arg fills=0 | grep "not decided: unwritten-output"
// RUN: %exits 1 %{check} skipped %{data} --arg fills=0 %{named}
// RUN: %{check} skipped %{data} --arg fills=1 %{named}
__global__ void skipped(float *out, const int *keep, bool fills) {
  if (keep[threadIdx.x] >= 0) out[threadIdx.x] = 1;
  else if (fills) out[threadIdx.x] = 0;
}

// RUN: %exits 2 %{check} flat --bytes out=4 --grid 1 2>&1 | grep "an output needs a shape"
// RUN: %exits 2 kcheck %s --kernel flat --shape out=4 --role out=result 2>&1 | grep "not 'result'"
