"""An ordinary CuPy program. It exits with 3 unless the overrun fails and the rest is right."""

import sys

import cupy

fill = cupy.RawKernel(
    """extern "C" __global__ void fill(float *x, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) x[i] = i;
    }""",
    "fill",
)
x = cupy.zeros(1000, dtype=cupy.float32)
try:
    fill((4,), (256,), (x, cupy.int32(1001)))
    sys.exit(3)
except cupy.cuda.driver.CUDADriverError as error:
    print("recovered from", error)
fill((4,), (256,), (x, cupy.int32(1000)))
total = float((x * 2 + 1).sum())
print("sum", total)
sys.exit(0 if total == 1000 * 1000 else 3)
