#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

namespace kcheck::preload {

// clang-format off
#define KCHECK_GEOMETRY unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, \
                        unsigned bz, unsigned shared, CUstream stream
#define KCHECK_CONFIG {gx, gy, gz, bx, by, bz, shared, explicitStream(stream, symbol)}

KCHECK_STREAM_HOOK(cuLaunchKernel, 7000,
                   (CUfunction f, KCHECK_GEOMETRY, void **values, void **extra),
  return Watcher::launch({f, KCHECK_CONFIG, values, extra}, [&](CUfunction k, void **v, void **e) {
    return real(k, gx, gy, gz, bx, by, bz, shared, stream, v, e); }))
KCHECK_STREAM_HOOK(cuLaunchCooperativeKernel, 9000, (CUfunction f, KCHECK_GEOMETRY, void **values),
  return Watcher::launch({f, KCHECK_CONFIG, values}, [&](CUfunction k, void **v, void **) {
    return real(k, gx, gy, gz, bx, by, bz, shared, stream, v); }))
KCHECK_STREAM_HOOK(cuLaunchKernelEx, 11060,
                   (const CUlaunchConfig *config, CUfunction f, void **values, void **extra),
  if (!config)
    return real(config, f, values, extra);
  Request request{f, *config, values, extra};
  request.config.hStream = explicitStream(config->hStream, symbol);
  return Watcher::launch(request, [&](CUfunction k, void **v, void **e) {
    return real(config, k, v, e); }))

// The calls that wait for the device, where a program expects to hear of a kernel's fault.
KCHECK_HOOK(cuCtxSynchronize, 2000, (), return Watcher::waited(real()))
KCHECK_HOOK(cuCtxSynchronize_v2, 13000, (CUcontext context), return Watcher::waited(real(context)))
KCHECK_HOOK(cuEventSynchronize, 2000, (CUevent event), return Watcher::waited(real(event)))
KCHECK_STREAM_HOOK(cuStreamSynchronize, 7000, (CUstream stream),
  return Watcher::waited(real(stream)))
#define KCHECK_COPY_HOOK(name, Target) \
  KCHECK_HOOK(name, 7000, (Target to, CUdeviceptr from, size_t bytes), \
    return Watcher::waited(real(to, from, bytes)))
KCHECK_COPY_HOOK(cuMemcpy, CUdeviceptr)
KCHECK_COPY_HOOK(cuMemcpy_ptds, CUdeviceptr)
KCHECK_COPY_HOOK(cuMemcpyDtoH_v2, void *)
KCHECK_COPY_HOOK(cuMemcpyDtoH_v2_ptds, void *)

// Deprecated ways to launch, which are only counted.
KCHECK_HOOK(cuLaunch, 2000, (CUfunction f),
  Watcher::passUnchecked(1, symbol.name); return real(f))
KCHECK_HOOK(cuLaunchGrid, 2000, (CUfunction f, int width, int height),
  Watcher::passUnchecked(1, symbol.name); return real(f, width, height))
KCHECK_HOOK(cuLaunchGridAsync, 2000, (CUfunction f, int width, int height, CUstream stream),
  Watcher::passUnchecked(1, symbol.name); return real(f, width, height, stream))
KCHECK_HOOK(cuLaunchCooperativeKernelMultiDevice, 9000,
            (CUDA_LAUNCH_PARAMS *launches, unsigned count, unsigned flags),
  Watcher::passUnchecked(count, symbol.name); return real(launches, count, flags))
// clang-format on

} // namespace kcheck::preload
