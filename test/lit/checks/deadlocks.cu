// DEFINE: %{check} = kcheck %s --grid 3 --block 32 --shape y=96 --shape flags=3 --values flags=0 --kernel

// RUN: %{check} meets --arg expected=3
// RUN: %exits 1 %{check} meets --arg expected=4 | grep "may wait for ever"
// Flags of which nothing is stated may hold what ends the wait.
// RUN: kcheck %s --grid 3 --block 32 --shape y=96 --shape flags=3 --kernel meets --arg expected=4
__global__ void meets(int *y, int *flags, int expected) {
  if (threadIdx.x == 0) {
    atomicAdd(flags, 1);
    while (*(volatile int *)flags < expected) __nanosleep(20);
  }
  __syncthreads();
  y[blockIdx.x * 32 + threadIdx.x] = 1;
}

// RUN: %{check} locked --arg keeper=3
// RUN: %exits 1 %{check} locked --arg keeper=1 | grep "may wait for ever"
__global__ void locked(int *y, int *flags, int keeper) {
  while (atomicCAS(flags, 0, 1) != 0) {}
  atomicAdd(y, 1);
  if (blockIdx.x == keeper) return;
  atomicExch(flags, 0);
}

// Each block waits for the next, which has not even begun.
// RUN: %exits 3 %{check} chained --checks endless-loop | grep "no fault found"
__global__ void chained(int *y, int *flags) {
  if (threadIdx.x != 0) return;
  while (blockIdx.x < 2 && atomicOr(flags + blockIdx.x + 1, 0) == 0) {}
  atomicExch(flags + blockIdx.x, 1);
}

// RUN: %exits 3 %{check} loses_patience --checks endless-loop | grep "no fault found"
__global__ void loses_patience(int *y, int *flags) {
  for (unsigned tries = 0; atomicOr(flags, 0) == 0; ++tries)
    if (tries == 50) atomicExch(flags, 1);
}

// RUN: %{check} waits_for_host | grep "not decided: endless-loop"
__global__ void waits_for_host(int *y, volatile int *flags) {
  while (*flags == 0) {}
}

// RUN: %{check} asks_host --arg asked=1 | grep "not decided: endless-loop"
// RUN: %exits 1 %{check} asks_host --arg asked=0 | grep "may wait for ever"
__global__ void asks_host(int *y, int *flags, int asked) {
  atomicExch(flags + asked, 1);
  while (atomicAdd(flags, 0) != 2) {}
}

// Another GPU may add to the counter. The other blocks wait for the one that waits for it.
enum Sharing { Private, Intrinsic, Assembly, Fence, Elsewhere };
// RUN: %exits 1 %{check} 'meets_peer<Private>' | grep "may wait for ever"
// RUN: %exits 1 %{check} 'meets_peer<Elsewhere>' | grep "may wait for ever"
// RUN: %{check} 'meets_peer<Intrinsic>' | grep "not decided: endless-loop"
// RUN: %{check} 'meets_peer<Assembly>' | grep "not decided: endless-loop"
// RUN: %{check} 'meets_peer<Fence>' | grep "not decided: endless-loop"
// RUN: %exits 3 %{check} 'meets_peer<Intrinsic>' --checks endless-loop | grep "depend on the host or on another GPU"
template <Sharing sharing>
__global__ void meets_peer(int *y, int *flags) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) {
    if (sharing == Fence) __threadfence_system();
    if (sharing == Elsewhere) atomicAdd_system(flags + 2, 1);
    if (sharing == Intrinsic) atomicAdd_system(flags, 1);
    else if (sharing == Assembly) asm volatile("red.release.sys.add.s32 [%0], 1;" ::"l"(flags) : "memory");
    else atomicAdd(flags, 1);
    while (*(volatile int *)flags < 2) {}
    atomicExch(flags + 1, 1);
  }
  while (atomicCAS(flags + 1, 1, 2) == 0) {}
  for (int at = 1; at != 0; at = y[at & 63] & 63) {}
}
