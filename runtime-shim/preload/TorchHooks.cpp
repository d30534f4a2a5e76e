// The exact size of each tensor of PyTorch's caching allocator. libc10_cuda calls two functions of
// libc10, and so these hooks: one to register the allocator, and one for each block that it hands
// out or takes back.

#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

#include <sys/mman.h>
#include <unistd.h>

namespace kcheck::preload {

/// As c10::Device. A hook that took a type of an unnamed namespace would not be exported.
struct TorchDevice {
  int8_t type, index;
};

namespace {

/// As c10::DeviceType::CUDA and c10::DataPtr.
constexpr int8_t cudaDevice = 1;
struct DataPtr {
  // It must be returned through memory, as the real one is.
  ~DataPtr() {} // NOLINT(modernize-use-equals-default)

  CUdeviceptr data;
  std::array<void *, 3> rest;
};

using Allocate = DataPtr (*)(void *allocator, size_t bytes);

std::atomic<Allocate> &realAllocate() {
  static std::atomic<Allocate> function;
  return function;
}

DataPtr allocateExactly(void *allocator, size_t bytes) {
  DataPtr made = realAllocate().load()(allocator, bytes);
  Watcher::update([&](Watcher &watcher) { watcher.regions.trim(made.data, bytes); });
  return made;
}

/// A block is rounded up, and only c10::Allocator::allocate is told the storage's own size. It is
/// the first virtual function after the two destructors.
void watchSizes(void *allocator) {
  Allocate *slot = *static_cast<Allocate **>(allocator) + 2;
  if (realAllocate() || !fileHolding(static_cast<const void *>(slot)).starts_with("libc10_cuda"))
    return;
  const uintptr_t pageBytes = getpagesize(), page = reinterpret_cast<uintptr_t>(slot) & -pageBytes;
  if (mprotect(reinterpret_cast<void *>(page), pageBytes, PROT_READ | PROT_WRITE) == 0) {
    realAllocate() = *slot;
    *slot = allocateExactly;
  }
}

void noteBlock(CUdeviceptr start, int64_t bytes) {
  Watcher::update([&](Watcher &watcher) {
    if (bytes > 0)
      watcher.regions.handedOut(start, bytes, /*isRounded=*/true);
    else
      watcher.regions.takenBack(start);
  });
}

} // namespace

// clang-format off
KCHECK_INTERPOSE(void, setAllocator, "libc10.so",
                 "_ZN3c1012SetAllocatorENS_10DeviceTypeEPNS_9AllocatorEh", 0,
                 (int8_t type, void *allocator, uint8_t priority),
  if (type == cudaDevice && Watcher::get())
    watchSizes(allocator);
  real(type, allocator, priority))
KCHECK_INTERPOSE(void, reportMemoryUsage, "libc10.so",
                 "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE", 0,
                 (CUdeviceptr start, int64_t bytes, size_t allocated, size_t reserved,
                  TorchDevice device),
  if (device.type == cudaDevice)
    noteBlock(start, bytes);
  real(start, bytes, allocated, reserved, device))
// clang-format on

} // namespace kcheck::preload
