// Division as compilers and libraries spell it.
// DEFINE: %{check} = kcheck %s --dim R=1..100000 --block 256 --kernel

// DEFINE: %{rows} = --grid 'ceildiv(R * 7, 256)' --shape out=7,R --arg rows=R
// RUN: %{check} by_multiplying %{rows} --arg magic=613566757
// RUN: %exits 1 %{check} by_multiplying %{rows} --arg magic=613566756
// RUN: %exits 1 %{check} by_multiplying %{rows} --arg magic=613666757
__global__ void by_multiplying(float *out, unsigned rows, unsigned magic) {
  const unsigned i = blockIdx.x * 256 + threadIdx.x;
  const unsigned row = (__umulhi(i, magic) + i) >> 3;
  if (i < rows * 7) out[(i - row * 7) * rows + row] = 0;
}

// RUN: %{check} floored --grid 1 --shape out=R --arg n=R --arg mend=R
// RUN: %exits 1 %{check} floored --grid 1 --shape out=R --arg n=R --arg mend=R+1
__global__ void floored(float *out, long long n, long long mend, int shift) {
  const long long rest = ((long long)threadIdx.x - shift) % n;
  out[rest != 0 && (rest ^ n) < 0 ? rest + mend : rest] = 0;
}

// RUN: %{check} by_rows --dim C=1..4096 --grid 'ceildiv(R, 4)' --shape out=R,C --arg n=R*64 --arg m=C
// RUN: %exits 1 %{check} by_rows --dim C=1..4096 --grid 'ceildiv(R, 4)' --shape out=R,C --arg n=R*64+1 --arg m=C
__global__ void by_rows(float *out, long long n, long long m) {
  for (long long k = 0; k < m; ++k)
    if (blockIdx.x * 256LL + threadIdx.x < n) out[(blockIdx.x * 4LL + threadIdx.x / 64) * m + k] = 0;
}
