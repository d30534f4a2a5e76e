// Kernels as people write them, with their sizes as parameters.

__device__ int flat_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void axpy(float *out, const float *x, const float *y, float a, int n) {
  const int i = flat_index();
  if (i < n)
    out[i] = a * x[i] + y[i];
}

__global__ void relu4(float4 *out, const float4 *x, int n) {
  for (int i = flat_index(); i < n; i += gridDim.x * blockDim.x) {
    const float4 v = x[i];
    out[i] = {fmaxf(v.x, 0), fmaxf(v.y, 0), fmaxf(v.z, 0), fmaxf(v.w, 0)};
  }
}

__global__ void transpose(float *out, const float *x, int n) {
  __shared__ float tile[32][33];
  const int left = blockIdx.x * 32, top = blockIdx.y * 32, column = threadIdx.x;
  for (int row = threadIdx.y; row < 32; row += 8)
    tile[row][column] = x[(top + row) * n + left + column];
  __syncthreads();
  for (int row = threadIdx.y; row < 32; row += 8)
    out[(left + row) * n + top + column] = tile[column][row];
}

__global__ void gather(float *out, const float *table, const int *ids, int width) {
  const int row = blockIdx.x, id = ids[row];
  for (int i = threadIdx.x; i < width; i += blockDim.x)
    out[row * width + i] = table[id * width + i];
}

__device__ float block_sum(float value) {
  __shared__ float partial[256];
  partial[threadIdx.x] = value;
  __syncthreads();
  for (int half = 128; half > 0; half /= 2) {
    if (threadIdx.x < half)
      partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  return partial[0];
}

__global__ void row_sum(float *out, const float *x, int width) {
  const int row = blockIdx.x;
  float sum = 0;
  for (int i = threadIdx.x; i < width; i += 256)
    sum += x[row * width + i];
  sum = block_sum(sum);
  if (threadIdx.x == 0)
    out[row] = sum;
}

__global__ void softmax(float *out, const float *x, int width) {
  const int row = blockIdx.x;
  float sum = 0;
  for (int i = threadIdx.x; i < width; i += 256)
    sum += expf(x[row * width + i]);
  sum = block_sum(sum);
  for (int i = threadIdx.x; i < width; i += 256)
    out[row * width + i] = expf(x[row * width + i]) / sum;
}

__global__ void stencil(float *out, const float *x, int n) {
  const int column = flat_index(), row = blockIdx.y * blockDim.y + threadIdx.y;
  const int at = row * n + column;
  if (row > 0 && row < n - 1 && column > 0 && column < n - 1)
    out[at] = x[at - n] + x[at - 1] - 4 * x[at] + x[at + 1] + x[at + n];
}

__global__ void matmul(float *out, const float *a, const float *b, int n) {
  __shared__ float left[32][32], right[32][32];
  const int column = flat_index(), row = blockIdx.y * 32 + threadIdx.y;
  float sum = 0;
  for (int start = 0; start < n; start += 32) {
    left[threadIdx.y][threadIdx.x] = a[row * n + start + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + column];
    __syncthreads();
    for (int k = 0; k < 32; ++k)
      sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  out[row * n + column] = sum;
}

__global__ void convolve(float *out, const float *x, const float *weights, int n, int taps) {
  const int column = flat_index(), row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row + taps > n || column + taps > n)
    return;
  float sum = 0;
  for (int i = 0; i < taps; ++i)
    for (int j = 0; j < taps; ++j)
      sum += x[(row + i) * n + column + j] * weights[i * taps + j];
  out[row * n + column] = sum;
}

__global__ void nbody(float *out, const float4 *bodies, int n) {
  __shared__ float4 tile[256];
  const float4 own = bodies[flat_index()];
  float potential = 0;
  for (int start = 0; start < n; start += 256) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 256; ++j) {
      const float dx = tile[j].x - own.x, dy = tile[j].y - own.y, dz = tile[j].z - own.z;
      potential += tile[j].w * rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
    }
    __syncthreads();
  }
  out[flat_index()] = potential;
}

__global__ void mandelbrot(float *out, int n) {
  const int column = flat_index(), row = blockIdx.y * blockDim.y + threadIdx.y;
  const float x0 = 3.0f * column / n - 2, y0 = 3.0f * row / n - 1.5f;
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < 500 && x * x + y * y < 4; ++steps) {
    const float next = x * x - y * y + x0;
    y = 2 * x * y + y0;
    x = next;
  }
  out[row * n + column] = steps;
}

__global__ void black_scholes(float *out, const float *spot, const float *years, int n) {
  const int i = flat_index();
  if (i >= n)
    return;
  const float price = spot[i] + 1.5f, time = years[i] + 1.5f, spread = 0.3f * sqrtf(time);
  float sum = 0;
  for (int strike = 1; strike <= 8; ++strike) {
    const float d = (logf(price / strike) + 0.065f * time) / spread;
    sum += price * normcdff(d) - strike * expf(-0.02f * time) * normcdff(d - spread);
  }
  out[i] = sum;
}
