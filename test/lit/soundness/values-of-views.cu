// The values of a view into another buffer's storage hold for that view alone.
// DEFINE: %{check} = kcheck %s --shape out=8 --shape arena=32 --alias ids=arena --offset ids=4 \
// DEFINE:   --shape ids=2 --values ids=0..7 --grid 1 --block
// RUN: %{check} 2
// RUN: %exits 1 %{check} 3 | FileCheck %s
// CHECK: write to 'out'

__global__ void scatter(int *out, const int *arena, const int *ids) { out[ids[threadIdx.x]] = 1; }
