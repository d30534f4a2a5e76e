// Each kernel is proved with a buffer of just the right size, and refuted with one element less.
// DEFINE: %{k} = kcheck %s %no-searches --grid 1 --block 32

// RUN: %{k} --kernel long_run --shape 5000001
// RUN: %exits 1 %{k} --kernel long_run --shape 5000000 | FileCheck %s --check-prefix=LONG
// LONG: at index 5000000
// LONG: i = 5000000
__global__ void long_run(float *y) {
  for (int i = threadIdx.x; i <= 5000000; i += 32) y[i] = 0;
}

// RUN: %{k} --kernel walk --dim N=0..100000 --shape N --arg n=N
// RUN: %exits 1 %{k} --kernel walk --dim N=1..100000 --shape N-1 --arg n=N
__global__ void walk(float *y, int n) {
  for (float *end = y + n; y != end; ++y) *y = 0;
}

// RUN: %{k} --kernel nested_walk --shape 1000,300
// RUN: %exits 1 %{k} --kernel nested_walk --shape 299999
__global__ void nested_walk(float *y) {
  for (int r = 0; r < 1000; ++r)
    for (int c = 0; c < 300; ++c) *y++ = 0;
}

// RUN: %{k} --kernel down --dim N=1..100000 --shape N --arg n=N
// RUN: %exits 1 %{k} --kernel down --dim N=1..100000 --shape N-1 --arg n=N
__global__ void down(float *y, unsigned n) {
  do y[--n] = 0;
  while (n != 0);
}

// RUN: %{k} --kernel search --dim N=1..1000000 --shape y=N+1 --shape keys=N --arg n=N
// RUN: %exits 1 %{k} --kernel search --dim N=1..1000000 --shape y=N --shape keys=N --arg n=N --arg key=5
__global__ void search(float *y, const int *keys, int n, int key) {
  int lo = 0, hi = n;
  while (lo < hi) {
    int mid = lo + (hi - lo) / 2;
    if (keys[mid] < key) lo = mid + 1;
    else hi = mid;
  }
  y[lo] = 0;
}

// RUN: %{k} --kernel compact --shape y=5000 --shape x=5000
// RUN: %exits 1 %{k} --kernel compact --shape y=4999 --shape x=5000
__global__ void compact(float *y, const float *x) {
  int kept = 0;
  for (int i = 0; i < 5000; ++i)
    if (x[i] >= 0) y[kept++] = x[i];
}

// RUN: %{k} --kernel ring --shape 3,32
// RUN: %exits 1 %{k} --kernel ring --shape 95 --arg n=1000
__global__ void ring(float *y, int n) {
  for (int i = 0, stage = 0; i < n; ++i) {
    y[stage * 32 + threadIdx.x] = 0;
    stage = stage == 2 ? 0 : stage + 1;
  }
}

// RUN: %{k} --kernel butterfly --shape 32
// RUN: %exits 1 %{k} --kernel butterfly --shape 31
__global__ void butterfly(float *y) {
  for (unsigned s = 1; s < blockDim.x; s *= 2)
    if (threadIdx.x % (2 * s) == 0) y[threadIdx.x] += y[threadIdx.x + s];
}

// RUN: %{k} --kernel sparse_row --shape y=1 --shape starts=33 --values starts=0..700 --shape x=700
// RUN: %exits 1 %{k} --kernel sparse_row --shape y=1 --shape starts=33 --values starts=0..700 --shape x=699
__global__ void sparse_row(float *y, const int *starts, const float *x) {
  for (int j = starts[threadIdx.x]; j < starts[threadIdx.x + 1]; ++j) y[0] += x[j];
}

// RUN: %{k} --kernel ping_pong --shape a=32 --shape b=32 --arg n=1000
// RUN: %exits 1 %{k} --kernel ping_pong --shape a=32 --shape b=31 --arg n=1000
__global__ void ping_pong(float *a, float *b, int n) {
  for (int i = 0; i < n; ++i) {
    a[threadIdx.x] = 0;
    float *other = a;
    a = b;
    b = other;
  }
}

// A short counter wraps, so the loop never ends.
// RUN: %{k} --kernel narrow --shape 200 --arg n=127
// RUN: %exits 1 %{k} --kernel narrow --shape 200 --arg n=200
__global__ void narrow(float *y, int n) {
  for (signed char i = 0; i < n; ++i) y[i] = 0;
}

// RUN: %exits 3 %{k} --kernel tangled --shape 8 --arg n=1 | FileCheck %s --check-prefix=GOTO
// GOTO: a goto jumps into the middle of a loop
__global__ void tangled(float *y, int n) {
  int i = 0;
  if (n) goto inside;
  for (; i < 8; ++i) {
    y[i] = 1;
  inside:
    y[i] = 0;
  }
}

// With NaN, or nothing above the floor, no position is ever chosen.
// RUN: %{k} --kernel best --dim N=1..100000 --shape y=N --shape x=N --arg n=N --arg start=0
// RUN: %exits 1 %{k} --kernel best --dim N=1..100000 --shape y=N --shape x=N --arg n=N --arg start=-1
__global__ void best(float *y, const float *x, int n, int start) {
  int at = start;
  float most = -1e30f;
  for (int i = 0; i < n; ++i)
    if (x[i] > most) {
      most = x[i];
      at = i;
    }
  y[at] = 0;
}
