// Which sites are one bug. Each launch has 1024 threads for buffers of 1000 elements.
// DEFINE: %{check} = kcheck %s --grid 4 --block 256 --shape y=1000 --shape x=1000 --arg n=1000 --kernel
#define I int(blockIdx.x * blockDim.x + threadIdx.x)

// RUN: %exits 1 %{check} unguarded | FileCheck %s --check-prefix=UNGUARDED --implicit-check-not=error:
// UNGUARDED:      [[#@LINE+4]]:{{[0-9]+}}: error: write to 'y' at index 1000
// UNGUARDED:      [[#@LINE+3]]:{{[0-9]+}}: note: same bug: read of 'x' at index 1000{{.*}}[out-of-bounds]
// UNGUARDED-NEXT: refuted: unguarded: 1 fault at 2 sites;
__global__ void unguarded(float *y, const float *x, int n) {
  y[I] = x[I];
}

// The indices differ, but the same threads fail.
// RUN: %exits 1 %{check} sumPairs --shape pairs=1000,2 | grep ': 1 fault at 3 sites'
__global__ void sumPairs(float *y, const float *x, const float *pairs, int n) {
  y[I] = pairs[2 * I] + pairs[2 * I + 1];
}

// RUN: %exits 1 %{check} sumRows --shape rows=1000,70 | grep ': 1 fault at 2 sites'
__global__ void sumRows(float *y, const float *x, const float *rows, int n) {
  float sum = 0;
  for (int k = 0; k < 70; ++k)
    sum += rows[I * 70 + k];
  y[I] = sum;
}

// One tested change mends sites that have nothing else in common.
// RUN: %exits 1 %{check} oneComparison | grep ': 1 fault at 2 sites'
__global__ void oneComparison(float *y, const float *x, int n) {
  if (I <= n)
    y[I] = x[n - 1 - I];
}

// RUN: %exits 1 %{check} twoComparisons | grep ': 2 faults;'
__global__ void twoComparisons(float *y, const float *x, int n) {
  if (I <= n)
    y[I] = 0;
  if (I <= n)
    y[I] = x[0];
}

// RUN: %exits 1 %{check} unrolledGuards | grep ': 1 fault at 3 sites'
__global__ void unrolledGuards(float *y, const float *x, int n) {
  if (3 * I < n + 8)
    y[3 * I] = 0;
  if (3 * I + 1 < n + 8)
    y[3 * I + 1] = 0;
  if (3 * I + 2 < n + 8)
    y[3 * I + 2] = 0;
}

// RUN: %exits 1 %{check} twoMistakes | grep ': 2 faults;'
__global__ void twoMistakes(float *y, const float *x, int n) {
  if (I <= n)
    y[I] = x[I + 7];
}

// RUN: %exits 1 %{check} bothEnds | grep ': 2 faults;'
__global__ void bothEnds(float *y, const float *x, int n) {
  if (I < n)
    y[I] = x[I - 1] + x[I + 1];
}

// A larger buffer would mend both, as it would any two overruns.
// RUN: %exits 1 %{check} twoIndices | grep ': 2 faults;'
__global__ void twoIndices(float *y, const float *x, int n) {
  if (I < n)
    y[I] = x[I + 1] + x[2 * I];
}

// RUN: %exits 1 %{check} alwaysWrong | grep ': 3 faults;'
__global__ void alwaysWrong(float *y, const float *x, int n) {
  y[I + 2000] = x[I + 3000] + x[5000];
}

// The overflow leads x astray. That y has no guard is another matter.
// RUN: %exits 1 %{check} overflows | FileCheck %s --check-prefix=OVERFLOW
// OVERFLOW: error: {{.*}}overflows{{.*}}[index-overflow]
// OVERFLOW: note: same bug: read of 'x'
// OVERFLOW: error: write to 'y'
// OVERFLOW: 2 faults at 3 sites
__global__ void overflows(float *y, const float *x, int n) {
  int scaled = I * 4000000;
  y[I] = x[scaled / 5000000];
}

// RUN: %exits 1 %{check} misaligned | grep ': 2 faults at 3 sites'
__global__ void misaligned(float *y, const float *x, int n) {
  const float2 a = *(const float2 *)(x + I / 4 * 2 + 1);
  const float2 b = *(const float2 *)(x + I / 4 * 2 + 3);
  *(float2 *)(y + I / 4 * 2 + 1) = {a.x + b.x, a.y + b.y};
}

// RUN: %exits 1 %{check} shortBuffer --shape z=999 | grep ': 1 fault at 3 sites'
__global__ void shortBuffer(float *y, const float *x, const float *z, int n) {
  const float a = I < n ? z[I] : 0;
  const float b = I < n / 2 ? z[2 * I + 1] : 0;
  const float c = I >= 24 ? z[I - 24] : 0;
  if (I < n)
    y[I] = a + b + c;
}

// RUN: %exits 1 %{check} shortTile | grep ': 1 fault at 2 sites'
__global__ void shortTile(float *y, const float *x, int n) {
  __shared__ float tile[128];
  tile[threadIdx.x] = 1;
  __syncthreads();
  y[0] = tile[255 - threadIdx.x];
}

// RUN: %exits 1 %{check} oneBarrier --checks data-race | grep ': 1 fault at 2 sites'
__global__ void oneBarrier(float *y, const float *x, int n) {
  __shared__ float a[256], b[256];
  a[threadIdx.x] = x[threadIdx.x];
  b[threadIdx.x] = x[threadIdx.x + 256];
  const float sum = a[255 - threadIdx.x] + b[255 - threadIdx.x];
  if (I < n)
    y[I] = sum;
}

// RUN: %exits 1 %{check} twoBarriers --checks data-race | grep ': 2 faults;'
__global__ void twoBarriers(float *y, const float *x, int n) {
  __shared__ float a[256], b[256];
  a[threadIdx.x] = x[threadIdx.x];
  b[threadIdx.x] = a[255 - threadIdx.x];
  const float value = b[255 - threadIdx.x];
  if (I < n)
    y[I] = value;
}
