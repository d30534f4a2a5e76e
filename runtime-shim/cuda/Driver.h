#pragma once

#include <cstdint>
#include <cuda.h>
#include <stdexcept>
#include <string>

/// The part of the CUDA driver API that kcheck uses. It is found at run time, so that kcheck starts
/// on a machine without a driver.
namespace kcheck::cuda {

// X(member, symbol). Symbols carry their version, so that a newer cuda.h cannot change it unseen.
#define KCHECK_DRIVER_FUNCTIONS(X)                                                                 \
  X(init, cuInit)                                                                                  \
  X(version, cuDriverGetVersion)                                                                   \
  X(errorName, cuGetErrorName)                                                                     \
  X(deviceAttribute, cuDeviceGetAttribute)                                                         \
  X(retainPrimaryContext, cuDevicePrimaryCtxRetain)                                                \
  X(primaryContextState, cuDevicePrimaryCtxGetState)                                               \
  X(currentContext, cuCtxGetCurrent)                                                               \
  X(setContext, cuCtxSetCurrent)                                                                   \
  X(pushContext, cuCtxPushCurrent_v2)                                                              \
  X(popContext, cuCtxPopCurrent_v2)                                                                \
  X(contextDevice, cuCtxGetDevice)                                                                 \
  X(contextId, cuCtxGetId)                                                                         \
  X(memoryInfo, cuMemGetInfo_v2)                                                                   \
  X(allocate, cuMemAlloc_v2)                                                                       \
  X(free, cuMemFree_v2)                                                                            \
  X(pin, cuMemHostRegister_v2)                                                                     \
  X(pinnedAddress, cuMemHostGetDevicePointer_v2)                                                   \
  X(setBytes, cuMemsetD8Async)                                                                     \
  X(copyIn, cuMemcpyHtoD_v2)                                                                       \
  X(copyOut, cuMemcpyDtoHAsync_v2)                                                                 \
  X(copyWithin, cuMemcpyDtoDAsync_v2)                                                              \
  X(pointerAttribute, cuPointerGetAttribute)                                                       \
  X(loadModule, cuModuleLoadDataEx)                                                                \
  X(unloadModule, cuModuleUnload)                                                                  \
  X(findFunction, cuModuleGetFunction)                                                             \
  X(findGlobal, cuModuleGetGlobal_v2)                                                              \
  X(functionAttribute, cuFuncGetAttribute)                                                         \
  X(setFunctionAttribute, cuFuncSetAttribute)                                                      \
  X(functionName, cuFuncGetName)                                                                   \
  X(functionModule, cuFuncGetModule)                                                               \
  X(functionParameter, cuFuncGetParamInfo)                                                         \
  X(kernelFunction, cuKernelGetFunction)                                                           \
  X(kernelLibrary, cuKernelGetLibrary)                                                             \
  X(libraryModule, cuLibraryGetModule)                                                             \
  X(launch, cuLaunchKernelEx)                                                                      \
  X(streamContext, cuStreamGetCtx)                                                                 \
  X(createStream, cuStreamCreate)                                                                  \
  X(synchroniseContext, cuCtxSynchronize)                                                          \
  X(queryStream, cuStreamQuery)                                                                    \
  X(synchronise, cuStreamSynchronize)                                                              \
  X(isCapturing, cuStreamIsCapturing)                                                              \
  X(exchangeCaptureMode, cuThreadExchangeStreamCaptureMode)                                        \
  X(nodeParameters, cuGraphKernelNodeGetParams_v2)                                                 \
  X(setNodeParameters, cuGraphKernelNodeSetParams_v2)                                              \
  X(nodeAttribute, cuGraphKernelNodeGetAttribute)

struct DriverError : std::runtime_error {
  DriverError(const std::string &message, CUresult result)
      : std::runtime_error(message), result(result) {}
  CUresult result;
};

/// A function that the driver is too old to have answers CUDA_ERROR_NOT_FOUND.
struct Driver {
  using SymbolFinder = void *(*)(void *library, const char *name);

  /// Throws DriverError if the machine has no driver.
  explicit Driver(SymbolFinder find = nullptr);

  /// Throws DriverError, which says what could not be done.
  void check(CUresult result, const char *action) const;
  std::string nameOf(CUresult result) const;
  /// Makes the first device's primary context current, unless the thread has one.
  void ensureContext() const;
  /// These describe the current device, and throw DriverError.
  int attribute(CUdevice_attribute which) const;
  /// Such as "sm_90".
  std::string architecture() const;

  void *library = nullptr;
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KCHECK_DECLARE(member, symbol) decltype(&::symbol) member = nullptr;
  KCHECK_DRIVER_FUNCTIONS(KCHECK_DECLARE)
#undef KCHECK_DECLARE
};

} // namespace kcheck::cuda
