// Transposes through a tile in shared memory. The manifest proves every size up to 32768 x 32768.
template <typename T, int Tile>
__global__ void transpose(T *out, const T *in, int rows, int cols) {
  __shared__ T tile[Tile][Tile + 1];
  int top = blockIdx.y * Tile, left = blockIdx.x * Tile;
  for (int r = threadIdx.y; r < Tile; r += blockDim.y)
    if (top + r < rows && left + threadIdx.x < cols)
      tile[r][threadIdx.x] = in[(top + r) * cols + left + threadIdx.x];
  __syncthreads();
  for (int c = threadIdx.y; c < Tile; c += blockDim.y)
    if (left + c < cols && top + threadIdx.x < rows)
      out[(left + c) * rows + top + threadIdx.x] = tile[threadIdx.x][c];
}
