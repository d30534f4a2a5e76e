// Heaps, merges and searches are proved by invariants, and refuted with data that drives them to an end.
// DEFINE: %{check} = kcheck %s --dim N=1..100000 --shape x=N --arg n=N --grid 1 --block 1 --kernel

// RUN: %{check} sink --arg slack=0
// RUN: %exits 1 %{check} sink --arg slack=1
__global__ void sink(float *x, int n, int slack) {
  const float item = x[0];
  int hole = 0;
  while (2 * hole + 1 < n) {
    int child = 2 * hole + 1;
    if (child + 1 < n + slack && x[child] < x[child + 1]) ++child;
    if (item >= x[child]) break;
    x[hole] = x[child];
    hole = child;
  }
  x[hole] = item;
}

// One cursor moves in each round, so the second has room whenever the first has none.
// DEFINE: %{merge} = %{check} merge --dim M=1..100000 --shape y=M --arg m=M --shape out=N+M
// RUN: %{merge} --arg slack=0
// RUN: %exits 1 %{merge} --arg slack=1
__global__ void merge(const float *x, const float *y, float *out, int n, int m, int slack) {
  for (int i = 0, j = 0, k = 0; k < n + m; ++k)
    if (i < n && (j >= m + slack || x[i] <= y[j]))
      out[k] = x[i++];
    else
      out[k] = y[j++];
}

// RUN: %{check} rank --shape key=1 --shape out=1 --arg last=N-1
// RUN: %exits 1 %{check} rank --shape key=1 --shape out=1 --arg last=N | FileCheck %s
// CHECK: read of 'x' at index
// CHECK: confirmed: by a replay
__global__ void rank(const float *x, const float *key, int *out, int n, int last) {
  int lo = 0, hi = last;
  while (lo <= hi) {
    const int mid = (lo + hi) / 2;
    if (x[mid] < *key) lo = mid + 1; else hi = mid - 1;
  }
  *out = lo;
}

// RUN: %{check} halving --shape key=1 --shape out=1 --arg slack=0
// RUN: %exits 1 %{check} halving --shape key=1 --shape out=1 --arg slack=1
__global__ void halving(const float *x, const float *key, float *out, int n, int slack) {
  for (int length = n + slack; length > 1; length -= length / 2)
    if (x[length / 2] < *key) x += length / 2;
  *out = *x;
}

// RUN: %{check} heapify --arg slack=0
// RUN: %exits 1 %{check} heapify --arg slack=1
__global__ void heapify(float *x, int n, int slack) {
  for (int at = 0, top = 0;; at = top) {
    const int left = 2 * at + 1, right = left + 1;
    if (left < n && x[left] > x[top]) top = left;
    if (right < n + slack && x[right] > x[top]) top = right;
    if (top == at) break;
    const float moved = x[at];
    x[at] = x[top], x[top] = moved;
  }
}
