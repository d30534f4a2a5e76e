// What a pipelined loop computes some iterations ahead has a closed form.
// DEFINE: %{check} = kcheck %s --dim N=1..100000 --shape x=N --arg n=N --grid 1 --block 32 --kernel

// RUN: %{check} prefetched --arg slack=0
// RUN: %exits 1 %{check} prefetched --arg slack=1
__global__ void prefetched(float *x, int n, int slack) {
  const int t = threadIdx.x;
  int now = t, next = t + 32;
  bool mayNow = now < n, mayNext = next < n;
  for (int tile = 0; tile * 32 < n; ++tile) {
    if (mayNow) x[now] = 0;
    now = next, mayNow = mayNext;
    next = (tile + 2) * 32 + t, mayNext = next < n + slack;
  }
}

// The first value need not be what the loop would have computed.
// RUN: %{check} primed --arg first=N-1
// RUN: %exits 1 %{check} primed --arg first=N
__global__ void primed(float *x, int n, int first) {
  int behind = 0, place = first;
  for (int i = 0; i < n + 1; ++i) {
    if (threadIdx.x == 0) x[behind] += 1;
    behind = place, place = i < n ? i : 0;
  }
}

// A stage index may start outside its cycle.
// RUN: %{check} staged --arg last=2
// RUN: %exits 1 %{check} staged --arg last=3
__global__ void staged(float *x, int n, int last) {
  __shared__ float ring[3][32];
  int stage = -1;
  for (int i = 0; i < n; ++i) {
    stage = stage + 1 > last ? 0 : stage + 1;
    ring[stage][threadIdx.x] = x[i];
  }
}

// What a loop gathers stays within the bounds of its parts.
// RUN: %{check} gathered --shape ids=N --values ids=1..9
// RUN: %exits 1 %{check} gathered --shape ids=N --values ids=0..9
// RUN: %exits 1 %{check} gathered --shape ids=N --values ids=1..10
__global__ void gathered(const int *ids, float *x, int n) {
  int top = 0, lowest = 1;
  for (int i = 0; i < n; ++i) top = max(top, ids[i]), lowest = min(lowest, ids[i]);
  if (top > 9 || lowest < 1) x[n] = 0;
}

// RUN: %{check} linked --shape next=N --values next=0..N-1
// RUN: %exits 1 %{check} linked --shape next=N --values next=N
__global__ void linked(const int *next, float *x, int n) {
  int node = 0;
  for (int hop = 0; hop <= n; ++hop) {
    if (threadIdx.x == 0) x[node] += 1;
    node = next[node];
  }
}
