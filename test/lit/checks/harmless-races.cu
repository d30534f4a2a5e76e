// A search passes over a race that no result depends on. Each kernel has a twin whose race matters.
// DEFINE: %{check} = kcheck %s --grid 1 --block 32 --shape 32 --kernel
// DEFINE: %{poll} = kcheck %s --grid 1 --block 32 --shape 1 --contents flag=0 --kernel

// RUN: %{check} other_field --arg both=0 | grep "not decided: data-race"
// RUN: %exits 1 %{check} other_field --arg both=1 | grep data-race
__global__ void other_field(int4 *cells, int both) {
  const int4 mirror = cells[31 - threadIdx.x];
  cells[threadIdx.x].z = 100 + mirror.x + (both ? mirror.z : 0);
}

// RUN: %{check} staged_field --arg both=0 | grep "not decided: data-race"
// RUN: %exits 1 %{check} staged_field --arg both=1 | grep "writes 'cells' .* another accesses it"
__global__ void staged_field(int4 *cells, int both) {
  __shared__ int4 own[32];
  own[threadIdx.x] = cells[31 - threadIdx.x];
  cells[threadIdx.x].z = 100 + own[threadIdx.x].x + (both ? own[threadIdx.x].z : 0);
}

// RUN: %{check} low_half | grep "not decided: data-race"
__global__ void low_half(unsigned *pairs) {
  const unsigned short low = pairs[31 - threadIdx.x];
  reinterpret_cast<unsigned short *>(pairs + threadIdx.x)[1] = low + 100;
}

// RUN: %{check} sink --arg kept=16 | grep "not decided: data-race"
// RUN: %exits 1 %{check} sink --arg kept=17 | grep "writes 'slots' at index 16 and another writes"
// RUN: %exits 1 %{check} sink --arg kept=16 --checks data-race
__global__ void sink(int *y, int kept) {
  __shared__ int slots[17];
  slots[min(threadIdx.x, 16u)] = threadIdx.x < 20 ? threadIdx.x : 20;
  __syncthreads();
  if (threadIdx.x < kept) y[threadIdx.x] = slots[threadIdx.x];
}

// RUN: %{poll} polls | grep "not decided: endless-loop"
__global__ void polls(int *flag) {
  while (__ldcv(flag) == 0) {}
  while (__ldcg(flag) == 0) {}
}

// RUN: kcheck %s --grid 1 --block 32 --shape 2 --contents flag=0,0 --kernel polls_pair | grep "not decided: endless-loop"
__global__ void polls_pair(int *flag) {
  while (__ldcv(reinterpret_cast<int2 *>(flag)).y == 0) {}
}

// RUN: %exits 1 %{poll} cached | grep "never ends"
__global__ void cached(int *flag) {
  while (__ldca(flag) == 0) {}
}

// RUN: %{poll} signals | grep "not decided: .*data-race"
__global__ void signals(int *flag) {
  if (threadIdx.x == 31) __stcg(flag, 1);
  if (threadIdx.x == 30) asm volatile("st.global.wt.b32 [%0], 2;" ::"l"(flag));
  for (int seen = 0; seen == 0;) asm volatile("ld.global.cv.b32 %0, [%1];" : "=r"(seen) : "l"(flag));
}
