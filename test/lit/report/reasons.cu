// Each unknown has a code, and the manual explains every code.
// DEFINE: %{reasons} = %query - '[f.get("reason") for f in r["launches"][0]["findings"]]'
// DEFINE: %{check} = %exits 3 kcheck %s --format json --grid 1 --block 32 --kernel

// RUN: %{check} counted --shape 32 --shape 1 --values count=0..0 | %{reasons} | grep -Fx "['atomic-result']"
__global__ void counted(float *y, int *count) { y[atomicXor(count, 1) & 0x1001f] = 0; }

// RUN: %{check} indirect --shape 32 | %{reasons} | grep -Fx "['untraced-pointer']"
__global__ void indirect(float **rows) { *rows[threadIdx.x] = 0; }

// RUN: %{check} plain | %{reasons} | grep -Fx "['unknown-size']"
// RUN: %exits 3 kcheck %s --format json --kernel plain --shape 32 | %{reasons} | grep -Fx "['guessed-launch']"
// RUN: %exits 1 kcheck %s --format json --kernel plain --shape 31 --grid 1 --block 32 | %{reasons} | grep -Fx "[None]"
__global__ void plain(float *y) { y[threadIdx.x] = 0; }

// RUN: %{check} calls --shape 32 | %{reasons} | grep -Fx "['unmodelled-instruction']"
__device__ void elsewhere(float *);
__global__ void calls(float *y) { elsewhere(y); }

// RUN: %python %S/Inputs/undocumented.py %root/analyzer/support/Reason.h %root/docs/verdicts.md
