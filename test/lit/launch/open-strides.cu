// `values` hold for a view's elements whatever its strides are, and for nothing beside them.
// DEFINE: %{check} = kcheck %s --dim R=1..9 --dim C=1..32 --dim P=0..99 --dim Q=0..99 --grid R \
// DEFINE:   --shape bins=10 --shape ids=R,C --stride ids=P,Q --values ids=0..9 --bytes ids=65536 \
// DEFINE:   --arg p=P --arg q=Q

// RUN: %{check} --block C
// RUN: %exits 1 %{check} --block 'C + 1' | grep "of 'bins'"
__global__ void count(int *bins, const int *ids, int p, int q) {
  atomicAdd(&bins[ids[blockIdx.x * p + threadIdx.x * q]], 1);
}
