#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

#include <bit>

namespace kcheck::preload {
namespace {

template <class Pointer>
CUdeviceptr addressOf(Pointer pointer) {
  return std::bit_cast<CUdeviceptr>(pointer);
}

/// `stream` is the one that orders the allocation, if any does.
template <class Pointer>
CUresult noteAllocation(CUresult result, const Pointer *made, size_t bytes,
                        std::optional<CUstream> stream = std::nullopt) {
  Watcher::update([&](Watcher &watcher) {
    watcher.judgeAllocation(result, bytes);
    if (result != CUDA_SUCCESS || !made || bytes == 0)
      return;
    const bool isCaptured = stream && shim::isCapturing(watcher.driver(), *stream);
    watcher.regions.usedIn(shim::contextOf(watcher.driver(), stream.value_or(nullptr)));
    watcher.regions.allocated(addressOf(*made), bytes,
                              isCaptured ? Regions::Owner::Graph : Regions::Owner::Program);
  });
  return result;
}

/// Call it before the memory is freed, after which another thread may get the address.
template <class Pointer>
void noteFree(Pointer pointer) {
  Watcher::update([&](Watcher &watcher) { watcher.regions.freed(addressOf(pointer)); });
}

template <class Change>
CUresult note(CUresult result, Change change) {
  if (result == CUDA_SUCCESS)
    Watcher::update([&](Watcher &watcher) { change(watcher.regions); });
  return result;
}

CUresult noteChange(CUresult result) {
  return note(result, [](Regions &regions) { regions.forgetQueries(); });
}

} // namespace

// clang-format off
KCHECK_HOOK(cuMemAlloc_v2, 3020, (CUdeviceptr *made, size_t bytes),
  return noteAllocation(real(made, bytes), made, bytes))
KCHECK_HOOK(cuMemAllocManaged, 6000, (CUdeviceptr *made, size_t bytes, unsigned flags),
  return noteAllocation(real(made, bytes, flags), made, bytes))
KCHECK_HOOK(cuMemAllocPitch_v2, 3020,
            (CUdeviceptr *made, size_t *pitch, size_t width, size_t height, unsigned element),
  const CUresult result = real(made, pitch, width, height, element);
  return noteAllocation(result, made, (result == CUDA_SUCCESS ? *pitch : width) * height))
KCHECK_HOOK(cuMemAllocHost_v2, 3020, (void **made, size_t bytes),
  const CUresult result = real(made, bytes);
  return result == CUDA_SUCCESS ? noteAllocation(result, made, bytes) : result)
KCHECK_HOOK(cuMemHostAlloc, 2020, (void **made, size_t bytes, unsigned flags),
  const CUresult result = real(made, bytes, flags);
  return result == CUDA_SUCCESS ? noteAllocation(result, made, bytes) : result)
KCHECK_STREAM_HOOK(cuMemAllocAsync, 11020, (CUdeviceptr *made, size_t bytes, CUstream stream),
  return noteAllocation(real(made, bytes, stream), made, bytes, explicitStream(stream, symbol)))
KCHECK_STREAM_HOOK(cuMemAllocFromPoolAsync, 11020,
                   (CUdeviceptr *made, size_t bytes, CUmemoryPool pool, CUstream stream),
  return noteAllocation(real(made, bytes, pool, stream), made, bytes,
                        explicitStream(stream, symbol)))

KCHECK_HOOK(cuMemFree_v2, 3020, (CUdeviceptr start), noteFree(start); return real(start))
KCHECK_HOOK(cuMemFreeHost, 2000, (void *start), noteFree(start); return real(start))
KCHECK_STREAM_HOOK(cuMemFreeAsync, 11020, (CUdeviceptr start, CUstream stream),
  noteFree(start); return real(start, stream))

// Memory that only the driver keeps track of.
KCHECK_HOOK(cuMemHostRegister_v2, 6050, (void *start, size_t bytes, unsigned flags),
  return note(real(start, bytes, flags), [&](Regions &r) { r.placed(addressOf(start), bytes); }))
KCHECK_HOOK(cuMemHostUnregister, 4000, (void *start), return noteChange(real(start)))
KCHECK_HOOK(cuIpcCloseMemHandle, 4010, (CUdeviceptr start), return noteChange(real(start)))
KCHECK_HOOK(cuCtxDisablePeerAccess, 4000, (CUcontext peer), return noteChange(real(peer)))
KCHECK_STREAM_HOOK(cuGraphicsUnmapResources, 7000,
                   (unsigned count, CUgraphicsResource *resources, CUstream stream),
  return noteChange(real(count, resources, stream)))

// Reserved ranges.
KCHECK_HOOK(cuMemCreate, 10020, (CUmemGenericAllocationHandle *made, size_t bytes,
                                 const CUmemAllocationProp *properties, unsigned long long flags),
  const CUresult result = real(made, bytes, properties, flags);
  Watcher::update([&](Watcher &watcher) { watcher.judgeAllocation(result, bytes); });
  return result)
KCHECK_HOOK(cuMemAddressReserve, 10020, (CUdeviceptr *made, size_t bytes, size_t alignment,
                                         CUdeviceptr wanted, unsigned long long flags),
  return note(real(made, bytes, alignment, wanted, flags), [&](Regions &regions) {
    regions.reserved(*made, bytes);
    if (*made == wanted)
      regions.placed(wanted, bytes);
  }))
KCHECK_HOOK(cuMemAddressFree, 10020, (CUdeviceptr start, size_t bytes),
  noteFree(start); return real(start, bytes))
KCHECK_HOOK(cuMemMap, 10020, (CUdeviceptr start, size_t bytes, size_t offset,
                              CUmemGenericAllocationHandle memory, unsigned long long flags),
  return note(real(start, bytes, offset, memory, flags), [&](Regions &r) { r.mapped(start); }))
KCHECK_HOOK(cuMemUnmap, 10020, (CUdeviceptr start, size_t bytes),
  return note(real(start, bytes), [&](Regions &r) { r.unmapped(start, bytes); }))
KCHECK_HOOK(cuMemSetAccess, 10020,
            (CUdeviceptr start, size_t bytes, const CUmemAccessDesc *rights, size_t count),
  return noteChange(real(start, bytes, rights, count)))
// clang-format on

} // namespace kcheck::preload
