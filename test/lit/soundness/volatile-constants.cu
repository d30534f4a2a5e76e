// The host may change a `const volatile` variable, so its initialiser proves nothing.
// DEFINE: %{check} = kcheck %s --shape 1 --grid 1 --block 1 --kernel
// RUN: %exits 1 %{check} patched
// RUN: %{check} fixed

__constant__ const volatile int patchedSlots[2] = {0, 0};
__constant__ const int fixedSlots[2] = {0, 0};

__global__ void patched(int *x) { x[patchedSlots[threadIdx.x]] = 1; }
__global__ void fixed(int *x) { x[fixedSlots[threadIdx.x]] = 1; }
