// Pointers to buffers, variables and functions that an index chooses.
// DEFINE: %{check} = kcheck %s --grid 1 --block 16 --dim K=0..1000 --arg k=K

// RUN: %{check} --shape y=16 --kernel 'stages<15>'
// RUN: %exits 1 %{check} --shape y=16 --kernel 'stages<16>'
template <int Last>
__global__ void stages(float *y, int k) {
  __shared__ float even[16], odd[16];
  float *both[] = {even, odd};
  both[k % 2][threadIdx.x] = k;
  __syncthreads();
  y[threadIdx.x] = both[k % 2][Last - threadIdx.x];
}

__device__ float narrow[8], wide[32];
__device__ float *const banks[] = {narrow, wide + 16};
// RUN: %{check} --shape y=16 --kernel banked --assume 'K == 1'
// RUN: %exits 1 %{check} --shape y=16 --kernel banked --assume 'K < 2' | grep "'narrow'"
__global__ void banked(float *y, int k) { y[threadIdx.x] = banks[k][threadIdx.x]; }

__device__ int same(int i) { return i; }
__device__ int next(int i) { return i + 1; }

// RUN: %{check} --shape y=17 --kernel either
// RUN: %exits 1 %{check} --shape y=16 --kernel either
__global__ void either(float *y, int k) { y[(k > 5 ? next : same)(threadIdx.x)] = 0; }

__device__ int (*steps[])(int) = {same, nullptr, next};
// RUN: %{check} --shape y=17 --kernel listed
// RUN: %exits 1 %{check} --shape y=16 --kernel listed
__global__ void listed(float *y, int k) {
  if (const auto step = steps[k % 3])
    y[step(threadIdx.x)] = 0;
}

// RUN: %exits 3 %{check} --shape y=17 --kernel unlisted
__global__ void unlisted(float *y, int k) { y[steps[k % 3](threadIdx.x)] = 0; }

// A target from outside may be any function.
// RUN: %exits 3 %{check} --shape y=17 --kernel given
__global__ void given(float *y, int k, int (*step)(int)) { y[(k ? step : same)(threadIdx.x)] = 0; }

struct Layout {
  __device__ virtual int place(int i) const { return i; }
};
struct Spread : Layout {
  __device__ int place(int i) const override { return 2 * i; }
};
// RUN: %{check} --shape y=31 --kernel overridden
// RUN: %exits 1 %{check} --shape y=30 --kernel overridden
__global__ void overridden(float *y, int k) {
  const Layout plain;
  const Spread spread;
  const Layout *layout = k % 2 ? &spread : &plain;
  y[layout->place(threadIdx.x)] = 0;
}
