import kcheck
import numpy as np

SOURCE = """
__global__ void scale(float *x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2;
}
"""

x = np.zeros(1000, np.float32)
print(kcheck.check(SOURCE, grid=4, block=256, args=[x, 1000]))
print(kcheck.check(SOURCE, grid=4, block=256, args=[x[1:], 1000]))
