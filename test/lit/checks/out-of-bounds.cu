// RUN: kcheck %s --kernel scale --shape y=1000 --shape x=1000 --arg n=1000 --grid 8 --block 128 | FileCheck %s --check-prefix=SAFE
// SAFE: proved: scale: 2 accesses
// RUN: %exits 1 kcheck %s --kernel scale --shape y=1000 --shape x=999 --arg n=1000 --grid 8 --block 128 | FileCheck %s --check-prefix=SHORT
__global__ void scale(float *y, const float *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  // SHORT: out-of-bounds.cu:[[@LINE+3]]:{{[0-9]+}}: error: read of 'x' at index 999, past the end of its 999 elements [out-of-bounds]
  // SHORT: block (7, 0, 0), thread (103, 0, 0)
  // SHORT: by a replay on the CPU
  if (i < n) y[i] = 2 * x[i];
}

// The object is the whole variable, not one row of it.
// RUN: kcheck %s --kernel rows --shape 1 --grid 1 --block 128
// RUN: %exits 1 kcheck %s --kernel rows --shape 1 --grid 1 --block 129 | FileCheck %s --check-prefix=ROWS
// ROWS: write to 'tile' at index 128
__global__ void rows(float *y) {
  __shared__ float tile[4][32];
  (&tile[0][0])[threadIdx.x] = y[0];
}

// Only an access is a fault, not a pointer that is formed outside its object.
// RUN: kcheck %s --kernel from_one --shape 32 --grid 1 --block 32
__global__ void from_one(float *y) {
  float *before = y - 1;
  before[threadIdx.x + 1] = 0;
}

// RUN: kcheck %s --kernel tail --dim N=1..100000 --assume 'N % 4 == 0' --shape N --arg n=N --grid 'ceildiv(N, 512)' --block 128
// RUN: %exits 1 kcheck %s --kernel tail --dim N=1..100000 --shape N --arg n=N --grid 'ceildiv(N, 512)' --block 128 | FileCheck %s --check-prefix=TAIL
// TAIL: write to 'y' at indices 0..3, past the end of its 1 element
// TAIL: N = 1
__global__ void tail(float *y, int n) {
  int i = 4 * (blockIdx.x * 128 + threadIdx.x);
  if (i < n) *reinterpret_cast<float4 *>(y + i) = make_float4(0, 0, 0, 0);
}

// RUN: kcheck %s --kernel pick --shape y=64 --shape a=16 --shape b=48 --grid 1 --block 64
// RUN: %exits 1 kcheck %s --kernel pick --shape y=64 --shape a=16 --shape b=47 --grid 1 --block 64 | FileCheck %s --check-prefix=PICK
// PICK: read of 'b' at index 47
__global__ void pick(float *y, const float *a, const float *b) {
  int t = threadIdx.x;
  y[t] = *(t < 16 ? a + t : b + (t - 16));
}

// RUN: %exits 3 kcheck %s --kernel scale --shape y=8 --arg n=8 --grid 1 --block 8 | FileCheck %s --check-prefix=UNDESCRIBED
// UNDESCRIBED: 'x', whose size is not known
// UNDESCRIBED: --shape x=
// It does not hide a fault elsewhere.
// RUN: %exits 1 kcheck %s --kernel scale --shape y=7 --arg n=8 --grid 1 --block 8

// RUN: %exits 3 kcheck %s --kernel chase --shape 4 --grid 1 --block 1 | FileCheck %s --check-prefix=CHASE
// CHASE: a pointer that is loaded from memory
__global__ void chase(float **rows) { rows[1][0] = 0; }

// RUN: kcheck %s --kernel permute --dim A=1..500 --dim B=1..500 --dim C=1..500 --shape y=A,B,C --shape x=C,A,B \
// RUN:   --arg a=A --arg b=B --arg c=C --grid 'ceildiv(A * B * C, 256)' --block 256 -v | FileCheck %s --check-prefix=PERMUTE
// PERMUTE: read x[0 .. A * B * C - 1]: proved (symbolic bounds)
__global__ void permute(float *y, const float *x, int a, int b, int c) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < a * b * c) y[i] = x[(i % c * a + i / (b * c)) * b + i / c % b];
}

// The list overflows only if many threads' data passes the test.
// RUN: %exits 1 kcheck %s --kernel append --shape 64 --grid 1 --block 64 | grep 'nearest to 1'
__global__ void append(const float *x) {
  __shared__ int count, list[32];
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  if (x[threadIdx.x] > 0) list[atomicAdd(&count, 1)] = threadIdx.x;
}
