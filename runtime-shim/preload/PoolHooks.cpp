// A pooling allocator may call these, if dlsym finds them, to give its buffers their exact sizes.

#include "runtime-shim/preload/Watcher.h"

using kcheck::preload::Watcher;

extern "C" __attribute__((visibility("default"))) void kcheck_pool_allocated(uint64_t address,
                                                                             uint64_t bytes) {
  if (address != 0)
    Watcher::update([&](Watcher &watcher) { watcher.regions.handedOut(address, bytes); });
}

extern "C" __attribute__((visibility("default"))) void kcheck_pool_freed(uint64_t address) {
  Watcher::update([&](Watcher &watcher) { watcher.regions.takenBack(address); });
}
