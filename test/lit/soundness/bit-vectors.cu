// Lanes of one bit, stored to shared memory and read back as an index.
// RUN: kcheck %s --shape y=2 --shape x=1 --grid 1 --block 1
// RUN: %exits 3 kcheck %s --shape y=1 --shape x=1 --grid 1 --block 1 | grep "write to 'y'"
typedef bool Bits __attribute__((ext_vector_type(8)));

__global__ void k(float *y, const Bits *x, int lane) {
  __shared__ Bits flags;
  Bits bits = *x;
  bits[lane & 7] = true;
  flags = bits;
  __syncthreads();
  y[flags[1]] = 0;
}
