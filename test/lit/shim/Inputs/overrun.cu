// An ordinary CUDA program. It exits with 3 unless each bad launch fails and the next one is right.
#include <cassert>
#include <cstdio>
#include <vector>

__constant__ float gain;
__device__ int calls;

template <class Value> __global__ void fill(Value *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    x[i] = i;
}

static __global__ void scatter(float *x, const int *ids) {
  assert(ids[threadIdx.x] >= 0);
  x[ids[threadIdx.x]] = gain;
  atomicAdd(&calls, 1);
}

__global__ void poke(float *x, const int *ids) { x[ids[0]] = 7; }

int main() {
  int wrong = 0;
  auto expect = [&](const char *step, bool holds) {
    std::printf("%s: %s\n", step, holds ? "as expected" : "WRONG");
    wrong += !holds;
  };
  auto refused = [] { return cudaGetLastError() != cudaSuccess; };
  auto fails = [&] { return (cudaDeviceSynchronize() != cudaSuccess) | refused(); };
  float *x, three = 3;
  int *ids, count = 0;
  cudaMalloc(&x, 1000 * sizeof(float));
  cudaMalloc(&ids, sizeof(int));
  cudaMemcpyToSymbol(gain, &three, sizeof three);
  auto at = [&](int i) {
    float value = -1;
    cudaMemcpy(&value, x + i, sizeof value, cudaMemcpyDeviceToHost);
    return value;
  };
  auto aim = [&](int id) { cudaMemcpy(ids, &id, sizeof id, cudaMemcpyHostToDevice); };

  fill<<<4, 256>>>(x, 1001);
  expect("one past the end", fails());
  fill<<<4, 256>>>(x, 1000);
  expect("in range", !fails() && at(999) == 999);
  for (int id : {1000, -1, 5}) {
    aim(id);
    scatter<<<1, 1>>>(x, ids);
    expect("scatter", fails() == (id != 5));
  }
  cudaMemcpyFromSymbol(&count, calls, sizeof count);
  expect("device variables", at(5) == 3 && count == 1);

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t captured, built;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  fill<<<4, 256, 0, stream>>>(x, 1002);
  expect("refused in a capture", refused());
  scatter<<<1, 1, 0, stream>>>(x, ids);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&captured, graph);
  void *values[] = {&x, &ids};
  cudaKernelNodeParams node{(void *)poke, 1, 1, 0, values};
  cudaGraphNode_t added;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(&added, graph, nullptr, 0, &node);
  cudaGraphInstantiate(&built, graph);
  expect("graphs", !fails());
  for (cudaGraphExec_t each : {captured, built}) {
    for (int id : {1000, 6}) {
      aim(id);
      cudaGraphLaunch(each, stream);
      expect("graph launch", fails() == (id != 6));
    }
    expect("graph result", at(6) == (each == built ? 7 : 3));
  }

  void *huge;
  cudaMalloc(&huge, size_t(-4));
  cudaMalloc(&huge, size_t(1) << 42);
  expect("allocations", fails() && cudaDeviceSynchronize() == cudaSuccess);
  return wrong == 0 ? 0 : 3;
}
