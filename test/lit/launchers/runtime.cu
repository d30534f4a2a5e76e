// What the host does around its launches.
#include <cstdio>
#include <cstdlib>

__global__ void mark(float *y, const int *places) { y[places[0]] = 1; }
__global__ void at_index(float *y, int index) { y[index] = 1; }
// DEFINE: %{check} = kcheck %s --shape y=100 --call

// RUN: %exits 3 %{check} parts --arg count=1 -- -DSTARTS | grep "calls configure(), whose code"
#ifdef STARTS
int configure();
int setting = configure();
#endif

// RUN: printf 'void peek() { __%%s_unmodelled(""); }' kcheck > %t.cu
// RUN: %exits 2 kcheck %t.cu --call peek 2>&1 | grep "which is kcheck's own"

// RUN: %{check} parts --dim count=2..100
// RUN: %exits 1 %{check} parts --dim count=0..100 | grep "error: the host code divides by zero"
void parts(float *y, int count) { at_index<<<1, 1>>>(y, 99 / count); }

// RUN: %{check} strides --dim end=1..2147483000
// RUN: %exits 1 %{check} strides --dim end=1..2147483647 | grep "error: the signed counter of a loop"
void strides(float *y, int end) {
  for (int start = 0; start < end; start += 100)
    at_index<<<1, 1>>>(y, 0);
}

// RUN: %{check} leaves --arg last=99 | grep "^proved"
// RUN: %exits 1 %{check} leaves --arg last=100 | grep "error: write to 'y' at index 100"
void stopAt(int round, int last) {
  if (round == last + 1)
    exit(0);
}
void leaves(float *y, int last) {
  for (int round = 0; round < 100000; ++round) {
    stopAt(round, last);
    at_index<<<1, 1>>>(y, round);
  }
}

// RUN: %exits 3 %{check} managed | grep "not known what the program puts in 'index'"
__managed__ int total;
__global__ void add() { total += 100; }
void managed(float *y) {
  total = 0;
  add<<<1, 1>>>();
  cudaDeviceSynchronize();
  at_index<<<1, 1>>>(y, total);
}

// RUN: %{check} copies --arg way=0
// RUN: %exits 1 %{check} copies --arg way=1 | grep "error: cudaMemset2D touches 440 bytes"
// RUN: %exits 1 %{check} copies --arg way=2 | grep "error: cudaMemcpy uses a null"
// RUN: %exits 3 %{check} copies --arg way=3 | grep "the direction of cudaMemcpy"
// RUN: %exits 3 %{check} copies --arg way=4 | grep "not known whether cudaMemcpy stays inside"
// RUN: %exits 3 %{check} copies --arg way=5 | grep "uses a pointer to device memory"
// RUN: %exits 3 %{check} copies --arg way=6 | grep "frees device memory as its own"
void copies(float *y, int way) {
  float result[100];
  at_index<<<1, 1>>>(y, 0);
  cudaMemset2D(y, 80, 0, 40, way == 1 ? 6 : 5);
  cudaMemcpy(way == 2 ? nullptr : result, y, way == 4 ? rand() : sizeof result,
             way == 3 ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
  printf("%f\n", way == 5 ? y[0] : result[0]);
  free(way == 6 ? y : nullptr);
}

// RUN: %{check} pinned --arg waits=1 --arg unregisters=0
// RUN: %exits 3 %{check} pinned --arg waits=0 --arg unregisters=0 | grep "may still be reading"
// RUN: %exits 1 %{check} pinned --arg waits=1 --arg unregisters=1 | grep "points to the host's memory"
void pinned(float *y, bool waits, bool unregisters) {
  int *place = new int(0);
  cudaHostRegister(place, sizeof *place, 0);
  if (unregisters)
    cudaHostUnregister(place);
  mark<<<1, 1>>>(y, place);
  if (waits)
    cudaDeviceSynchronize();
  *place = 100;
}

// RUN: %{check} library --arg isKnown=1
// RUN: %exits 3 %{check} library --arg isKnown=0 | grep "not known what the program puts in 'places'"
extern "C" int cublasCreate_v2(void **handle);
extern "C" int cublasIsamax_v2(void *handle, int count, const float *x, int step, int *result);
void library(float *y, bool isKnown) {
  void *handle;
  cublasCreate_v2(&handle);
  int *places[2];
  for (int *&each : places) {
    cudaMalloc(&each, sizeof(int));
    cudaMemset(each, 0, sizeof(int));
  }
  cublasIsamax_v2(handle, 100, y, 1, places[isKnown ? 1 : rand() % 2]);
  mark<<<1, 1>>>(y, places[0]);
}

// RUN: %{check} opts_in --arch sm_90 --arg fallback=65536
// RUN: %{check} opts_in --arch sm_80 --arg fallback=1024
// RUN: %exits 1 %{check} opts_in --arch sm_80 --arg fallback=65536 | grep "may have 49152 without"
void opts_in(float *y, int fallback) {
  const int wish = 200 << 10;
  const cudaError_t status = cudaFuncSetAttribute(at_index, cudaFuncAttributeMaxDynamicSharedMemorySize, wish);
  at_index<<<1, 1, status == cudaSuccess ? wish : fallback>>>(y, 0);
}

// RUN: %exits 3 kcheck %s | grep "the program always fails here"
int main() {
  float *y;
  cudaMalloc(&y, sizeof *y);
  at_index<<<1, 1>>>(y, 0);
  abort();
}
