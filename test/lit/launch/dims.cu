// DEFINE: %{k} = kcheck %s --arg n=N --grid 'ceildiv(N, 64)' --block 64
__global__ void fill(float *y, int n) {
  int i = blockIdx.x * 64 + threadIdx.x;
  if (i < n) y[i] = 0;
}

// RUN: %exits 2 %{k} --shape N --dim N=1..100 --assume 'N > 50' --assume 'N * N < 2000' 2>&1 | FileCheck %s --check-prefix=CONTRADICTION
// RUN: %exits 2 %{k} --shape N --dim N=1..7 --assume 'N % 8 == 0' 2>&1 | FileCheck %s --check-prefix=CONTRADICTION
// CONTRADICTION: the launch contradicts itself

// RUN: %exits 2 %{k} --shape '4096 // N' --dim N=0..7 2>&1 | FileCheck %s --check-prefix=DIVISOR
// DIVISOR: may divide by zero

// RUN: %exits 1 %{k} --shape 777 --dim N=1..100000 --max-safe N --format json | FileCheck %s --check-prefix=LIMIT
// LIMIT: "max_safe": {
// LIMIT: "N": 777
// RUN: %exits 1 %{k} --shape 777 --dim N=800..900 --max-safe N --format json | FileCheck %s --check-prefix=NO-LIMIT
// NO-LIMIT: "N": null
// RUN: %exits 2 %{k} --shape N --dim N=1..9 --max-safe n 2>&1 | FileCheck %s --check-prefix=MISSPELT
// MISSPELT: did you mean 'N'?

// Without a replay the counterexample is the solver's word alone.
// RUN: %exits 1 %{k} --shape 777 --dim N=1..1000 --replay off --format json | FileCheck %s --check-prefix=OFF
// OFF: "confirmed": null
