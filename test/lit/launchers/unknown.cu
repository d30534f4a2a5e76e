// What the interpreter does not know never ends in a proof.
#include <torch/extension.h>

__global__ void fill(float *y, int n) {
  if (threadIdx.x < n)
    y[threadIdx.x] = 1;
}
#define FILL(N) fill<<<1, 128>>>(y, N)
// DEFINE: %{check} = kcheck %s --shape y=100 --call

// RUN: %exits 3 %{check} on_one_side | grep "not known what the program puts in 'n'"
void on_one_side(float *y) {
  int sizes[2] = {100, 100};
  if (clock() > 5)
    sizes[1] = 101;
  FILL(sizes[1]);
}

// RUN: %{check} on_neither_side
void on_neither_side(float *y) {
  int sizes[2] = {100, 100};
  if (clock() > 5)
    sizes[0] = 101;
  else if (clock() > 9)
    exit(1);
  FILL(sizes[1]);
}

// RUN: %exits 3 %{check} at_unknown_place | grep "not known what the program puts in 'n'"
void at_unknown_place(float *y) {
  int sizes[2] = {100, 100};
  sizes[rand() % 2] = 101;
  FILL(sizes[1]);
}

// RUN: %exits 3 %{check} in_later_round | grep "warning:"
void in_later_round(float *y) {
  int now = 100, next = 100, last = 101;
  while (clock() < 1000) {
    FILL(now);
    now = next;
    next = last;
  }
}

// RUN: %{check} until_converged | grep "^proved"
void until_converged(float *y) {
  float error;
  do {
    FILL(100);
    cudaMemcpy(&error, y, sizeof error, cudaMemcpyDeviceToHost);
  } while (error > 0.1f);
}

// RUN: %exits 1 %{check} after_long_loop | grep "error: write to 'y' at index 100"
void after_long_loop(float *y) {
  int n = 0;
  for (int i = 0; i < 101000; ++i)
    n += i % 1000 == 0;
  FILL(n);
}

// RUN: %exits 3 %{check} through_library | grep "not known what the program puts in 'n'"
void through_library(float *y) {
  int n = 100;
  sscanf("101", "%d", &n);
  FILL(n);
}

// RUN: %exits 3 %{check} in_handler | grep "unknown.cu:[0-9]*:.*does not follow an exception to its handler"
void in_handler(float *y) {
  try {
    throw 1;
  } catch (...) {
    FILL(101);
  }
}

// RUN: %exits 3 %{check} past_array | grep "the host code goes outside an array"
void past_array(float *y) {
  int sizes[2] = {100, 100}, last = 2;
  FILL(sizes[last]);
}

// RUN: %exits 3 %{check} maybe_freed | grep "warning:"
void maybe_freed(float *y) {
  if (clock() > 5)
    cudaFree(y);
  FILL(100);
}

// RUN: %exits 3 %{check} too_deep | grep "nests more than 1,000 calls"
void too_deep(float *y) {
  too_deep(y);
  FILL(100);
}

// RUN: %exits 1 %{check} host_side | grep "error: write to 'y' at index 100"
void host_side(float *y) {
#ifdef __CUDA_ARCH__
  FILL(100);
#else
  FILL(101);
#endif
}

// RUN: %{check} with_state | grep "assumes: this is the first call"
void with_state(float *y) {
  static int calls = 0;
  FILL(100 + calls++);
}

// RUN: %exits 3 %{check} global_on_one_side | grep "not known what the program puts in 'n'"
int limit = 101;
void global_on_one_side(float *y) {
  if (clock() > 5)
    limit = 100;
  FILL(limit);
}

// RUN: %{check} by_variable
// RUN: %exits 1 %{check} by_variable --variable skip=any | grep "error: write to 'y'"
// RUN: %exits 2 %{check} by_variable --variable skop=1 2>&1 | grep "did you mean 'skip'"
__constant__ int skip = 0;
__global__ void skipping(float *y) { y[skip] = 1; }
void by_variable(float *y) { skipping<<<1, 1>>>(y); }
