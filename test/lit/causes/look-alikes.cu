// Each has a wrong repair that would be proved too.

// A guard at the end of 'x' would do.
// RUN: %exits 1 kcheck %s --kernel walk --shape y=70 --shape x=90,70 --arg rows=90 --grid 1 --block 70 | FileCheck %s --check-prefix=ADVANCE --implicit-check-not=cause:
// ADVANCE: cause: this stride is 'rows' = 90, but 'x' has a stride of 70 along axis 0; in range with 70
__global__ void walk(float *y, const float *x, int rows) {
  const float *p = x + threadIdx.x;
  float sum = 0;
  for (int row = 0; row < rows; ++row, p += rows) sum += *p;
  y[threadIdx.x] = sum;
}

// So would a stride of 1.
// RUN: %exits 1 kcheck %s --kernel fill --dim M=1..32 --dim N=1..32 --shape 'M*N' --arg m=M --arg n=N --grid 1 --block 32,32 | FileCheck %s --check-prefix=FLAT --implicit-check-not=cause:
// FLAT: cause: this stride is 'm' = M, but {{.*}}; in range with N
__global__ void fill(float *y, int m, int n) {
  int row = threadIdx.y, column = threadIdx.x;
  if (row < m && column < n) y[row * m + column] = 0;
}

// A stricter comparison would lose the last element.
// RUN: %exits 1 kcheck %s --kernel quads --shape 1001 --arg n=1001 --grid 1 --block 256 | FileCheck %s --check-prefix=TAIL --implicit-check-not=off-by-one --implicit-check-not=stricter
// TAIL: cause: the last group of 4 elements starts inside 'y' but ends beyond it
__global__ void quads(float *y, int n) {
  if (threadIdx.x * 4 < n) ((float4 *)y)[threadIdx.x] = float4{};
}

// Without the last id, each row would still run into the next.
// RUN: %exits 1 kcheck %s --kernel embed --shape y=10,50 --shape table=500,50 --shape ids=10 --values ids=0..499 --grid 10 --block 64 | FileCheck %s --check-prefix=GATHER --implicit-check-not=cause:
// GATHER: cause: this access lacks the guard {{.*}} only for indices below 50 along axis 1
__global__ void embed(float *y, const float *table, const int *ids) {
  float v = table[ids[blockIdx.x] * 50 + threadIdx.x];
  if (threadIdx.x < 50) y[blockIdx.x * 50 + threadIdx.x] = v;
}

// One of the two guards is not enough.
// RUN: %exits 1 kcheck %s --kernel tile --shape 10,12 --grid 1 --block 16,16 | FileCheck %s --check-prefix=BOTH
// BOTH: only for indices below 10 along axis 0 and indices below 12 along axis 1
// A guard would leave most of it unwritten.
// RUN: %exits 1 kcheck %s --kernel tile --shape 10,12 --grid 1 --block 10,12 | FileCheck %s --check-prefix=SWAPPED --implicit-check-not='made only'
// SWAPPED: cause: the indices into 'y' run over 12 by 10, but it is 10 by 12; in range if they change places
__global__ void tile(float *y) { y[threadIdx.y * 12 + threadIdx.x] = 0; }

// RUN: %exits 1 kcheck %s --kernel dot --shape y=70 --shape x=40 --arg n=70 --arg k=40 --grid 1 --block 96 | FileCheck %s --check-prefix=LIMIT
// LIMIT: cause: this limit of 'n' = 70 is too high for 'x'; in range with 'k' = 40
__global__ void dot(float *y, const float *x, int n, int k) {
  if (threadIdx.x >= n) return;
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += x[i];
  y[threadIdx.x] = sum / k;
}

// RUN: %exits 1 kcheck %s --kernel blur --shape y=64 --shape x=64 --arg taps=41 --grid 1 --block 64 | FileCheck %s --check-prefix=WINDOW
// WINDOW: cause: this window reaches 20 before the start of 'x'; in range if this access is made only for indices from 0 to below 64
__global__ void blur(float *y, const float *x, int taps) {
  float sum = 0;
  for (int k = 0; k < taps; ++k) sum += x[(int)threadIdx.x + k - taps / 2];
  y[threadIdx.x] = sum;
}

// The start of a view is no part of the index.
// RUN: %exits 1 kcheck %s --kernel copy --shape y=64 --shape x=32 --offset x=32 --grid 1 --block 64 | FileCheck %s --check-prefix=VIEW --implicit-check-not=cause:
// VIEW: cause: in range if the storage of 'x' has 96 elements instead of 64
__global__ void copy(float *y, const float *x) { y[threadIdx.x] = x[threadIdx.x]; }

// RUN: %exits 1 kcheck %s --kernel resize --shape y=250 --shape x=100 --arg scale=0.4 --grid 1 --block 250 | FileCheck %s --check-prefix=NEAREST --implicit-check-not=cause:
// NEAREST: cause: float arithmetic rounds 99.6{{0*}} up to 100; in range if it is clamped to 0..99
__global__ void resize(float *y, const float *x, float scale) {
  y[threadIdx.x] = x[(int)roundf(threadIdx.x * scale)];
}

// As Triton unrolls a row. The last part starts near its end, and not before the next row.
// RUN: %exits 1 kcheck %s --kernel unrolled --shape 10,400 --grid 10 --block 128 | FileCheck %s --check-prefix=UNROLLED --implicit-check-not=cause:
// UNROLLED: cause: nothing stops the threads at the end of a row of 'y'{{.*}}below 400 along axis 1
__global__ void unrolled(float *y) {
  float *p = y + blockIdx.x * 400 + threadIdx.x;
  p[0] = p[128] = p[256] = p[384] = 0;
}

// The product is right for 'x'.
// RUN: %exits 1 kcheck %s --kernel unpitch --shape y=10,40 --shape x=10,40 --stride x=64,1 --grid 10 --block 40 | FileCheck %s --check-prefix=SHARED --implicit-check-not=cause:
// SHARED: cause: this stride is 64, but 'y' has a stride of 40 along axis 0
__global__ void unpitch(float *y, const float *x) {
  int at = blockIdx.x * 64 + threadIdx.x;
  y[at] = x[at];
}

// More rows alone would leave them overlapping.
// RUN: %exits 1 kcheck %s --kernel turn --shape 32,32 --grid 1 --block 32,32 | FileCheck %s --check-prefix=DECLARED --implicit-check-not=cause:
// DECLARED: cause: in range if 'stage' is declared [32][32]
__global__ void turn(float *y) {
  __shared__ float stage[16][17];
  stage[threadIdx.y][threadIdx.x] = y[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  y[threadIdx.y * 32 + threadIdx.x] = stage[threadIdx.x][threadIdx.y];
}
