// Looks up one row of the table for each token. The 32-bit index limits the vocabulary: ask
//   kcheck embedding.kcheck.json --max-safe V
__global__ void embed(float *out, const float *table, const int *tokens, int width) {
  int token = tokens[blockIdx.x];
  for (int i = threadIdx.x; i < width; i += blockDim.x)
    out[blockIdx.x * width + i] = token < 0 ? 0 : table[token * width + i];
}
