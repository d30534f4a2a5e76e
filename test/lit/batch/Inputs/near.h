__device__ float at(const float *data, int index) { return data[index]; }
