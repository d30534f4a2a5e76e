// DEFINE: %{check} = kcheck %s --grid 3 --block 32 --dim N=1..1000 --shape lengths=3

// RUN: %{check} --kernel scale --pointers parts=40,null,[N,2] --contents lengths=40,5,2*N | FileCheck %s --check-prefix=USED
// USED: 'parts' holds the addresses of the stated buffers
// RUN: %exits 1 %{check} --kernel scale --pointers parts=40,null,N --contents lengths=40,5,N+1 | FileCheck %s --check-prefix=SHORT
// SHORT: 'parts[2]'
// RUN: %exits 1 %{check} --kernel scale --pointers parts=40,N --contents lengths=40,N,0 | FileCheck %s --check-prefix=TABLE
// TABLE: 'parts'
__global__ void scale(float **parts, const int *lengths) {
  float *part = parts[blockIdx.x];
  for (int i = threadIdx.x; part && i < lengths[blockIdx.x]; i += 32)
    part[i] *= 2;
}

// RUN: %{check} --kernel integers --dtype parts=f32 --pointers parts=32,33,64
// RUN: %exits 1 %{check} --kernel integers --dtype parts=f32 --pointers parts=32,null,64
// RUN: %exits 1 %{check} --kernel integers --dtype parts=f16 --pointers parts=64,63,64
// RUN: %exits 2 %{check} --kernel integers --pointers parts=32,32,32 2>&1 | FileCheck %s --check-prefix=DTYPE
// DTYPE: argument 'parts[0]': the pointer does not say what its elements are; give a dtype, as in --dtype parts=f32
// RUN: %exits 2 %{check} --kernel integers --pointers parts=32 --shape parts=1 2>&1 | FileCheck %s --check-prefix=BOTH
// BOTH: 'pointers' says all that a table holds
__global__ void integers(const unsigned long long *parts, const int *lengths) {
  *reinterpret_cast<float *>(parts[blockIdx.x] + 4 * threadIdx.x) = 0;
}

// RUN: %exits 3 %{check} --kernel advanced --pointers parts=32,32,32 --checks -data-race
__global__ void advanced(float **parts, const int *lengths) {
  parts[blockIdx.x][0] = 0;
  parts[blockIdx.x] += 1;
}

// Two entries that are one buffer.
// RUN: %scratch && cp %s k.cu
// RUN: echo '{"version": 1, "source": "k.cu", "launches": [{"kernel": "numbered", "grid": 2, "block": 1, "args": {"parts": {"pointers": [{"shape": 2}, {"shape": 1, "alias": "parts[0]", "offset": "AT"}]}}, "dims": {"AT": 1}}]}' > two.kcheck.json
// RUN: kcheck two.kcheck.json --checks data-race
// RUN: %exits 1 kcheck two.kcheck.json --dim AT=0 --format json > report.json
// RUN: %exits 1 kcheck replay report.json | grep data-race
__global__ void numbered(int **parts) { *parts[blockIdx.x] = blockIdx.x; }
