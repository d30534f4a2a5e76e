// The parts of the CUDA runtime that are easiest said in C++. host/launcher has the rest, and
// implements the functions whose names start with __kcheck_.

extern "C" {
/// Lets the bytes hold anything.
void __kcheck_forget(void *start, size_t bytes);
/// A property of the GPU by its name in cudaDeviceProp, which may be symbolic.
long __kcheck_device_property(const char *name);
long __kcheck_suggested_block(const void *kernel);
/// `cluster` may be null.
void __kcheck_launch(const void *kernel, const dim3 *grid, const dim3 *block, const void *cluster,
                     size_t sharedBytes, void **arguments);
[[noreturn]] void __kcheck_unmodelled(const char *what);
}

extern "C" inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
  __kcheck_forget(properties, sizeof *properties);
#define __KCHECK_PROPERTY(NAME) properties->NAME = __kcheck_device_property(#NAME)
  __KCHECK_PROPERTY(major);
  __KCHECK_PROPERTY(minor);
  __KCHECK_PROPERTY(warpSize);
  __KCHECK_PROPERTY(multiProcessorCount);
  __KCHECK_PROPERTY(maxThreadsPerBlock);
  __KCHECK_PROPERTY(maxThreadsPerMultiProcessor);
  __KCHECK_PROPERTY(sharedMemPerBlock);
  __KCHECK_PROPERTY(sharedMemPerBlockOptin);
  __KCHECK_PROPERTY(totalConstMem);
  __KCHECK_PROPERTY(maxGridSize[0]);
  __KCHECK_PROPERTY(maxGridSize[1]);
  __KCHECK_PROPERTY(maxGridSize[2]);
  __KCHECK_PROPERTY(maxThreadsDim[0]);
  __KCHECK_PROPERTY(maxThreadsDim[1]);
  __KCHECK_PROPERTY(maxThreadsDim[2]);
#undef __KCHECK_PROPERTY
  return cudaSuccess;
}

extern "C" inline cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  switch (attribute) {
  case cudaDevAttrComputeCapabilityMajor: *value = properties.major; break;
  case cudaDevAttrComputeCapabilityMinor: *value = properties.minor; break;
  case cudaDevAttrWarpSize: *value = properties.warpSize; break;
  case cudaDevAttrMultiProcessorCount: *value = properties.multiProcessorCount; break;
  case cudaDevAttrMaxThreadsPerBlock: *value = properties.maxThreadsPerBlock; break;
  case cudaDevAttrMaxThreadsPerMultiProcessor:
    *value = properties.maxThreadsPerMultiProcessor;
    break;
  case cudaDevAttrMaxSharedMemoryPerBlock: *value = properties.sharedMemPerBlock; break;
  case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = properties.sharedMemPerBlockOptin; break;
  case cudaDevAttrMaxGridDimX: *value = properties.maxGridSize[0]; break;
  case cudaDevAttrMaxGridDimY: *value = properties.maxGridSize[1]; break;
  case cudaDevAttrMaxGridDimZ: *value = properties.maxGridSize[2]; break;
  case cudaDevAttrMaxBlockDimX: *value = properties.maxThreadsDim[0]; break;
  case cudaDevAttrMaxBlockDimY: *value = properties.maxThreadsDim[1]; break;
  case cudaDevAttrMaxBlockDimZ: *value = properties.maxThreadsDim[2]; break;
  default: __kcheck_forget(value, sizeof *value);
  }
  return cudaSuccess;
}

extern "C" inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks,
                                                                                     const void *,
                                                                                     int, size_t,
                                                                                     unsigned) {
  *blocks = __kcheck_device_property("activeBlocks");
  return cudaSuccess;
}

extern "C" inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks,
                                                                            const void *kernel,
                                                                            int threads,
                                                                            size_t sharedBytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads,
                                                                sharedBytes, 0);
}

// The real one tries every size.
#define cudaOccupancyMaxPotentialBlockSize __kcheck_potential_block_size
template <class Kernel>
cudaError_t __kcheck_potential_block_size(int *leastGrid, int *block, Kernel kernel, size_t = 0,
                                          int limit = 0) {
  *block = __kcheck_suggested_block((const void *)kernel);
  if (limit > 0 && limit < *block)
    *block = limit;
  *leastGrid =
      __kcheck_device_property("multiProcessorCount") * __kcheck_device_property("activeBlocks");
  return cudaSuccess;
}

extern "C" inline cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *launch,
                                                  const void *kernel, void **arguments) {
  const void *cluster = nullptr;
  for (unsigned i = 0; i < launch->numAttrs; ++i)
    if (launch->attrs[i].id == cudaLaunchAttributeClusterDimension)
      cluster = &launch->attrs[i].val.clusterDim;
  __kcheck_launch(kernel, &launch->gridDim, &launch->blockDim, cluster, launch->dynamicSmemBytes,
                  arguments);
  return cudaSuccess;
}
