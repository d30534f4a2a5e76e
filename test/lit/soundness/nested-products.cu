// The range of a product must not be derived from a product that contains it.
// RUN: %exits 1 kcheck %s --checks data-race --shape 248 --shape 4 --shape 2 --values ids=2..4 \
// RUN:   --dim N=3..6 --arg n=2*N --dim m=0..1 --grid 1 --block 32 | FileCheck %s
// CHECK: read of 'a' at index 248

__global__ void k(int *a, short *b, const int *ids, int n, int m) {
  unsigned sum = 0;
  const int t = threadIdx.x;
  const int w = __shfl_xor_sync(~0u, t * m, 3);
  for (long long i = t; i < n; i += blockDim.x) {
    sum += b[(ids[t % 2u] / 2 + i) & 3];
    sum += a[(signed char)(~i - 2654435761u)];
  }
  for (int i = t; i < min(max((int)(w % (threadIdx.x | 1)), 0), 8); i += 3) {
    a[m * 40503 & 12] = sum;
    b[(m + threadIdx.x) >> 3 & 15] = sum;
  }
  sum += a[(ids[m % 2u] ^ w) << (w & 3)];
}
