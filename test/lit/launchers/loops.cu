// Loops that launch, and are not run to their end.
#include <torch/extension.h>

__global__ void shift(const float *from, float *to, int n, int by) {
  if (threadIdx.x < n)
    to[threadIdx.x] = from[(threadIdx.x + by) % n];
}
__global__ void at_index(float *y, int index) { y[index] = 1; }

// RUN: kcheck %s --call steps --shape a=100 --shape b=100 --arg count=1000000 | grep "^proved"
// RUN: kcheck %s --call steps --shape a=100 --shape b=100 | grep "^proved"
// RUN: %exits 1 kcheck %s --call steps --shape a=100 --shape b=99 | grep "error: write to 'to' at index 99"
void steps(float *a, float *b, int count) {
  for (int step = 0; step < count; ++step) {
    shift<<<1, 128>>>(a, b, 100, step);
    std::swap(a, b);
  }
}

// RUN: kcheck %s --call converge --shape a=100 --shape b=100 --arg last=99 | grep "^proved"
// RUN: %exits 1 kcheck %s --call converge --shape a=100 --shape b=100 --arg last=100 | grep "error: write to 'y' at index 100"
void converge(float *a, float *b, int last) {
  float error = 1;
  for (int step = 0; step < 1000 && error > 0.1f; ++step) {
    shift<<<1, 128>>>(a, b, 100, 1);
    std::swap(a, b);
    cudaMemcpy(&error, a, sizeof error, cudaMemcpyDeviceToHost);
  }
  at_index<<<1, 1>>>(a, last);
}

// Only odd rounds go wrong, and only late ones.
// RUN: kcheck %s --call late --shape y=100000 --arg count=100000 | grep "^proved"
// RUN: %exits 1 kcheck %s --call late --shape y=100000 --arg count=100002 | grep "error: write to 'y' at index 100001"
void late(float *y, int count) {
  bool isOdd = false;
  for (int step = 0; step < count; ++step, isOdd = !isOdd)
    at_index<<<1, 1>>>(y, isOdd ? step : 0);
}

// What changes in another way is not known.
// RUN: %exits 3 kcheck %s --call thirds --shape y=100 | grep "warning: write to 'y'"
int calls = 0;
void thirds(float *y) {
  for (int a = 0, b = 0, c = 0, d = 0, e = 0; clock() < 1000; a = b, b = c, c = d, d = e, e = ++calls * 100)
    at_index<<<1, 1>>>(y, a);
}

// RUN: %exits 3 kcheck %s --call frees_late --shape y=100 --dim count=1..100000 | grep "warning:"
void frees_late(float *y, int count) {
  for (int step = 0; step < count; ++step) {
    at_index<<<1, 1>>>(y, 0);
    if (step == 5000)
      cudaFree(y);
  }
}

// RUN: kcheck %s --call each_row --dim R=1..100000 --shape x=R,64 --arg index=63 | grep "^proved"
// RUN: %exits 1 kcheck %s --call each_row --dim R=1..100000 --shape x=R,64 --arg index=64 | grep "error: write to 'y'"
void each_row(torch::Tensor x, int index) {
  for (int64_t row = 0; row < x.size(0); ++row)
    at_index<<<1, 1>>>(x[row].data_ptr<float>(), index);
}
