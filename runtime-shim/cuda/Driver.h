#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

/// The part of the CUDA driver API that kcheck uses. It is declared here and found at run time, so
/// that neither building nor starting needs CUDA.
namespace kcheck::cuda {

using Result = int;
inline constexpr Result success = 0, invalidValue = 1, outOfMemory = 2, notInitialised = 3,
                        notFound = 500, notReady = 600;

using Address = unsigned long long;
using Context = struct OpaqueContext *;
using Module = struct OpaqueModule *;
using Library = struct OpaqueLibrary *;
/// A CUfunction, or a CUkernel where the driver takes either.
using Function = struct OpaqueFunction *;
using Stream = struct OpaqueStream *;

enum DeviceAttribute { ComputeMajor = 75, ComputeMinor = 76 };
enum FunctionAttribute { MaxDynamicSharedBytes = 8 };
enum PointerAttribute { RangeStart = 11, RangeSize = 12 };
enum CaptureMode { RelaxedCapture = 2 };

struct Dim3 {
  unsigned x = 1, y = 1, z = 1;
  bool operator==(const Dim3 &) const = default;
};

/// CUlaunchConfig.
struct LaunchConfig {
  Dim3 grid, block;
  unsigned sharedBytes = 0;
  Stream stream = nullptr;
  void *attributes = nullptr;
  unsigned attributeCount = 0;
};

// X(member, symbol, parameters)
#define KCHECK_DRIVER_FUNCTIONS(X)                                                                 \
  X(init, cuInit, (unsigned))                                                                      \
  X(version, cuDriverGetVersion, (int *))                                                          \
  X(errorName, cuGetErrorName, (Result, const char **))                                            \
  X(deviceAttribute, cuDeviceGetAttribute, (int *, DeviceAttribute, int))                          \
  X(retainPrimaryContext, cuDevicePrimaryCtxRetain, (Context *, int))                              \
  X(currentContext, cuCtxGetCurrent, (Context *))                                                  \
  X(setContext, cuCtxSetCurrent, (Context))                                                        \
  X(contextDevice, cuCtxGetDevice, (int *))                                                        \
  X(contextId, cuCtxGetId, (Context, unsigned long long *))                                        \
  X(memoryInfo, cuMemGetInfo_v2, (size_t *, size_t *))                                             \
  X(allocate, cuMemAlloc_v2, (Address *, size_t))                                                  \
  X(free, cuMemFree_v2, (Address))                                                                 \
  X(setBytes, cuMemsetD8Async, (Address, unsigned char, size_t, Stream))                           \
  X(copyIn, cuMemcpyHtoD_v2, (Address, const void *, size_t))                                      \
  X(copyOut, cuMemcpyDtoHAsync_v2, (void *, Address, size_t, Stream))                              \
  X(copyWithin, cuMemcpyDtoDAsync_v2, (Address, Address, size_t, Stream))                          \
  X(pointerAttribute, cuPointerGetAttribute, (void *, PointerAttribute, Address))                  \
  X(loadModule, cuModuleLoadDataEx, (Module *, const void *, unsigned, int *, void **))            \
  X(unloadModule, cuModuleUnload, (Module))                                                        \
  X(findFunction, cuModuleGetFunction, (Function *, Module, const char *))                         \
  X(findGlobal, cuModuleGetGlobal_v2, (Address *, size_t *, Module, const char *))                 \
  X(setFunctionAttribute, cuFuncSetAttribute, (Function, FunctionAttribute, int))                  \
  X(functionName, cuFuncGetName, (const char **, Function))                                        \
  X(functionModule, cuFuncGetModule, (Module *, Function))                                         \
  X(functionParameter, cuFuncGetParamInfo, (Function, size_t, size_t *, size_t *))                 \
  X(kernelFunction, cuKernelGetFunction, (Function *, Function))                                   \
  X(libraryModule, cuLibraryGetModule, (Module *, Library))                                        \
  X(launch, cuLaunchKernelEx, (const LaunchConfig *, Function, void **, void **))                  \
  X(queryStream, cuStreamQuery, (Stream))                                                          \
  X(synchronise, cuStreamSynchronize, (Stream))                                                    \
  X(isCapturing, cuStreamIsCapturing, (Stream, int *))                                             \
  X(exchangeCaptureMode, cuThreadExchangeStreamCaptureMode, (int *))

struct DriverError : std::runtime_error {
  DriverError(const std::string &message, Result result)
      : std::runtime_error(message), result(result) {}
  Result result;
};

/// A function that the driver is too old to have answers `notFound`.
struct Driver {
  using SymbolFinder = void *(*)(void *library, const char *name);

  /// Throws DriverError if the machine has no driver.
  explicit Driver(SymbolFinder find = nullptr);

  /// Throws DriverError, which says what could not be done.
  void check(Result result, const char *action) const;
  std::string nameOf(Result result) const;
  /// Makes the first device's primary context current, unless the thread has one.
  void ensureContext() const;
  /// The current device's, such as "sm_90".
  std::string architecture() const;

  void *library = nullptr;
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KCHECK_DECLARE(member, symbol, parameters) Result(*member) parameters = nullptr;
  KCHECK_DRIVER_FUNCTIONS(KCHECK_DECLARE)
#undef KCHECK_DECLARE
};

} // namespace kcheck::cuda
