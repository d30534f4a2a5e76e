#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

namespace kcheck::preload {
namespace {

CUresult noteAllocation(CUresult result, const CUdeviceptr *address, size_t bytes) {
  Watcher::update([&](Watcher &watcher) { watcher.allocated(result, address, bytes); });
  return result;
}

void noteFree(CUdeviceptr address) {
  Watcher::update([&](Watcher &watcher) { watcher.regions.freed(address); });
}

} // namespace

// clang-format off
KCHECK_STREAM_HOOK(cuMemAllocAsync, 11020, (CUdeviceptr *address, size_t bytes, CUstream stream),
  return noteAllocation(real(address, bytes, stream), address, bytes))
KCHECK_STREAM_HOOK(cuMemAllocFromPoolAsync, 11020,
                   (CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream),
  return noteAllocation(real(address, bytes, pool, stream), address, bytes))
KCHECK_STREAM_HOOK(cuMemFreeAsync, 11020, (CUdeviceptr address, CUstream stream),
  noteFree(address); return real(address, stream))
KCHECK_HOOK(cuMemAlloc_v2, 3020, (CUdeviceptr *address, size_t bytes),
  return noteAllocation(real(address, bytes), address, bytes))
KCHECK_HOOK(cuMemAllocManaged, 6000, (CUdeviceptr *address, size_t bytes, unsigned flags),
  return noteAllocation(real(address, bytes, flags), address, bytes))
KCHECK_HOOK(cuMemCreate, 10020, (void *handle, size_t bytes, void *properties, uint64_t flags),
  return noteAllocation(real(handle, bytes, properties, flags), nullptr, bytes))
KCHECK_HOOK(cuMemFree_v2, 3020, (CUdeviceptr address), noteFree(address); return real(address))
KCHECK_HOOK(cuMemFreeHost, 2000, (CUdeviceptr address), noteFree(address); return real(address))
KCHECK_HOOK(cuMemHostUnregister, 4000, (CUdeviceptr address), noteFree(address); return real(address))
KCHECK_HOOK(cuIpcCloseMemHandle, 4010, (CUdeviceptr address), noteFree(address); return real(address))
KCHECK_HOOK(cuMemAddressFree, 10020, (CUdeviceptr address, size_t bytes),
  noteFree(address); return real(address, bytes))
// clang-format on

} // namespace kcheck::preload
