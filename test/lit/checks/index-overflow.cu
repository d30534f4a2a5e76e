// RUN: kcheck %s --kernel pitch --shape 2048,1048576 --grid 2048 --block 32
// RUN: %exits 1 kcheck %s --kernel pitch --shape 2049,1048576 --grid 2049 --block 32 | FileCheck %s --check-prefix=PITCH
// PITCH: signed 32-bit multiplication overflows at 2147483648
// PITCH: block (2048, 0, 0)
__global__ void pitch(char *y) { y[(int)blockIdx.x * 1048576 + (int)threadIdx.x] = 0; }

// Arithmetic on data is the program's own business.
// RUN: kcheck %s --kernel data --shape 32 --grid 1 --block 32
__global__ void data(int *y) {
  int v = y[threadIdx.x];
  y[threadIdx.x] = v * v + 1 > 7 ? v + v : 0;
}

// An overflow counts only where the access is made.
// RUN: kcheck %s --kernel unused --shape y=100 --shape ids=32 --grid 1 --block 32
__global__ void unused(float *y, const int *ids) {
  int id = ids[threadIdx.x];
  int at = id * 10;
  if (id >= 0 && id < 10) y[at] = 0;
}

// In a guard it counts even if it only skips work.
// RUN: %exits 1 kcheck %s --kernel skip --shape 32 --arg a=65536 --arg b=65536 --grid 1 --block 32 | FileCheck %s --check-prefix=SKIP
// SKIP: overflows at 4294967296
__global__ void skip(float *y, int a, int b) {
  if ((int)threadIdx.x < a * b) y[threadIdx.x] = 0;
}

// RUN: %exits 1 kcheck %s --kernel skip --shape 32 --arg a=2**31 --arg b=0 --grid 1 --block 32 | FileCheck %s --check-prefix=FIT
// FIT: the value 2147483648 does not fit the signed 32-bit parameter 'a'

// Unsigned arithmetic wraps by definition.
// RUN: kcheck %s --kernel hash --shape 1024 --grid 4096 --block 256
__global__ void hash(float *y) { y[(blockIdx.x * 256 + threadIdx.x) * 2654435761u >> 22] = 0; }
