// Symbolic sizes take every branch of the launcher, with C's arithmetic.
#include <torch/extension.h>

__global__ void fill(float *y, int n) {
  const long i = long(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] = 1;
}
__global__ void unguarded(float *y) { y[long(blockIdx.x) * blockDim.x + threadIdx.x] = 1; }

// RUN: kcheck %s --call branches --dim N=1..1000000 --shape x=N | grep "2 launches"
// RUN: %exits 1 kcheck %s --call branches --dim N=1..1000000 --shape x=N -- -DUNIT=32 | grep -E "dims: N = (32|96)$"
// RUN: %exits 1 kcheck %s --call branches --dim N=0..100 --shape x=N | FileCheck %s --check-prefix=EMPTY
// EMPTY: error: gridDim.x is 0, so the launch of 'unguarded' fails [launch-config]
// EMPTY: dims: N = 0
#ifndef UNIT
#define UNIT 64
#endif
void branches(torch::Tensor x) {
  const int n = x.numel();
  if ((n & (UNIT - 1)) == 0)
    unguarded<<<(n + 63) / 64, 64>>>(x.data_ptr<float>());
  else
    fill<<<(n + 63) / 64, 64>>>(x.data_ptr<float>(), n);
}

// RUN: kcheck %s --call narrows --dim N=1..2**31-1 --shape x=N
// RUN: %exits 1 kcheck %s --call narrows --dim N=1..2**31 --shape x=N | grep "dims: N = 2147483648"
void narrows(torch::Tensor x) {
  const int n = x.numel();
  unguarded<<<n, 1>>>(x.data_ptr<float>());
}

// RUN: kcheck %s --call checks --dim N=1..5000 --shape x=N | FileCheck %s --check-prefix=RULED
// RULED: assumes: the arguments are not such that the check 'x.numel() <= 1024' fails at {{.*}}sizes.cu:[[#@LINE+3]]
// RUN: %exits 2 kcheck %s --call checks --dim N=1025..5000 --shape x=N 2>&1 | grep "refuses these arguments"
void checks(torch::Tensor x) {
  TORCH_CHECK(x.numel() <= 1024);
  unguarded<<<1, x.numel()>>>(x.data_ptr<float>());
}

// A float holds every size up to 2^24.
// RUN: kcheck %s --call floats --dim N=64..2**24 --shape x=N
// RUN: %exits 1 kcheck %s --call floats --dim N=64..2**31 --shape x=N | grep "error: write to 'y'"
void floats(torch::Tensor x) {
  unguarded<<<floorf(float(x.numel()) / 64), 64>>>(x.data_ptr<float>());
}

// RUN: kcheck %s --call doubles --dim N=1..1024 --shape x=N | grep "6 launches"
// RUN: %exits 1 kcheck %s --call doubles --dim N=1..2000 --shape x=N | grep "blockDim.x is 2048"
void doubles(torch::Tensor x) {
  int threads = 32;
  while (threads < x.numel())
    threads *= 2;
  fill<<<1, threads>>>(x.data_ptr<float>(), x.numel());
}

// One arbitrary round stands for a loop's launches.
// RUN: kcheck %s --call rows --dim R=1..100000 --dim C=1..1024 --shape x=R,C --arg extra=0
// RUN: %exits 1 kcheck %s --call rows --dim R=500..100000 --dim C=1..1024 --shape x=R,C --arg extra=1 | grep "error: write to 'y'"
// RUN: %exits 1 kcheck %s --call rows --shape x=100000,8 --arg extra=1 | grep "error: write to 'y'"
void rows(torch::Tensor x, int extra) {
  for (int64_t row = 0; row < x.size(0) + extra; ++row)
    unguarded<<<1, x.size(1)>>>(x.data_ptr<float>() + row * x.size(1));
}

// An integer without a value may be anything.
// RUN: %exits 1 kcheck %s --call free_count --shape x=100 | grep "dims: count = 101"
// RUN: kcheck %s --call free_count --shape x=100 --assume 'count <= 100'
void free_count(torch::Tensor x, int count) { fill<<<1, 128>>>(x.data_ptr<float>(), count); }

// RUN: kcheck %s --call per_processor --shape x=1000000 | grep "assumes: multiProcessorCount in 1..256"
// RUN: %exits 1 kcheck %s --call per_processor --shape x=6400 | grep "dims: multiProcessorCount = 108"
// RUN: %exits 3 kcheck %s --call per_processor --shape x=12800 | grep "no GPU is known"
void per_processor(torch::Tensor x) {
  unguarded<<<at::cuda::getCurrentDeviceProperties()->multiProcessorCount, 64>>>(x.data_ptr<float>());
}

// Only an overflow that reaches the launch is a fault.
// RUN: kcheck %s --call product --dim R=1..40000 --shape x=R,50000
// RUN: %exits 1 kcheck %s --call product --shape x=90000,50000 | FileCheck %s --check-prefix=WRAPS
// RUN: %exits 1 kcheck %s --call product --dim R=1..90000 --shape x=R,50000 | grep "error: a signed integer overflows"
// WRAPS: sizes.cu:[[#@LINE+4]]:{{[0-9]+}}: error: a signed integer overflows on the way to the grid of 'fill' [index-overflow]
void product(torch::Tensor x) {
  const int rows = x.size(0), columns = x.size(1);
  printf("%d operations", 1000 * rows * columns);
  const int n = rows * columns;
  fill<<<n / 256 + 1, 256>>>(x.data_ptr<float>(), n);
}

// RUN: kcheck %s --call scalars --shape x=100 --arg a=1 --arg b=65536
// RUN: %exits 1 kcheck %s --call scalars --shape x=100 --arg a=65536 --arg b=1 | grep "on the way to the argument 'n'"
__global__ void seeded(float *y, int n, int seed) {
  if (threadIdx.x < n)
    y[0] = seed;
}
void scalars(torch::Tensor x, int a, int b) { seeded<<<1, 1>>>(x.data_ptr<float>(), a * a, b * b); }
