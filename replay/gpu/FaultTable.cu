// The device code that writes the fault table. The build compiles it to bitcode, without the
// Toolkit, and addFaultTable links that into each instrumented kernel.

#include "replay/gpu/FaultRecords.h"

#define INLINED __attribute__((device, always_inline))
#define CALLED __attribute__((device, noinline))

using namespace kcheck::replay::gpu;

extern "C" {

// addFaultTable defines these.
extern __attribute__((device)) uint64_t kcheck_faults[];
extern __attribute__((device)) uint64_t kcheck_site_count, kcheck_own_block, kcheck_own_thread,
    kcheck_runs_alone;

INLINED uint64_t kcheck_block() {
  return packed(__nvvm_read_ptx_sreg_ctaid_x(), __nvvm_read_ptx_sreg_ctaid_y(),
                __nvvm_read_ptx_sreg_ctaid_z());
}

INLINED uint64_t kcheck_thread() {
  return packed(__nvvm_read_ptx_sreg_tid_x(), __nvvm_read_ptx_sreg_tid_y(),
                __nvvm_read_ptx_sreg_tid_z());
}
}

namespace {

INLINED volatile Header &header() { return *reinterpret_cast<Header *>(kcheck_faults); }

INLINED Record *records() {
  return reinterpret_cast<Record *>(reinterpret_cast<Header *>(kcheck_faults) + 1);
}

INLINED uint64_t increment(volatile uint64_t &counter) {
  return __scoped_atomic_fetch_add(const_cast<uint64_t *>(&counter), 1, __ATOMIC_RELAXED,
                                   __MEMORY_SCOPE_DEVICE);
}

[[noreturn]] INLINED void endThread() {
  __nvvm_exit();
  __builtin_unreachable();
}

INLINED void record(uint32_t site, uint32_t object = 0, int64_t offset = 0, uint64_t bytes = 0,
                    uint64_t objectBytes = 0) {
  // A thread that finds a site already failed this often ends: it may be in a loop that only a
  // suppressed access or an overflow keeps going.
  constexpr uint64_t mostFailures = 65535;
  const uint64_t block = kcheck_block(), thread = kcheck_thread();
  const bool isOwn = block == kcheck_own_block && thread == kcheck_own_thread;
  Record &entry = records()[2 * site + isOwn];
  volatile uint64_t &count = entry.count;
  if (count > mostFailures)
    endThread();
  if (increment(count) != 0)
    return;
  entry.block = block;
  entry.thread = thread;
  entry.object = object;
  entry.offset = offset;
  entry.bytes = bytes;
  entry.objectBytes = objectBytes;
  header().hasFaults = 1;
}

} // namespace

extern "C" {

/// Bit N of `failures` records a fault at `site` + N; a taint records one at the site it names.
CALLED __attribute__((cold)) void kcheck_fault(uint32_t site, uint32_t taint, uint32_t failures,
                                               uint32_t object, int64_t offset, uint64_t bytes,
                                               uint64_t objectBytes) {
  if (const uint32_t cause = taint % madeUpTaint; cause != 0)
    record(cause - 1);
  if (taint >= madeUpTaint)
    return;
  for (; failures != 0; failures >>= 1, ++site)
    if (failures & 1)
      record(site, object, offset, bytes, objectBytes);
}

CALLED __attribute__((cold)) void kcheck_signalled_fault(uint32_t site, uint32_t taint,
                                                         uint32_t failures, uint32_t object,
                                                         int64_t offset, uint64_t bytes,
                                                         uint64_t objectBytes,
                                                         volatile Signal *signal, uint64_t launch) {
  const bool isFirst = header().launch == 0;
  if (isFirst) {
    // A fault that nobody will hear of must not pass in silence.
    if (signal->watchers == 0)
      __builtin_trap();
    header().launch = launch;
  }
  kcheck_fault(site, taint, failures, object, offset, bytes, objectBytes);
  if (!isFirst)
    return;
  // The host may read the table as soon as it sees the signal.
  header().hasFaults = 1;
  __nvvm_membar_sys();
  if (signal->launch == 0)
    signal->launch = launch;
}

/// Unaligned barriers may be reached from different places. Whoever finds that the last to arrive
/// came from another records both and ends, which lets the rest go on.
CALLED __attribute__((convergent)) void kcheck_meet(uint32_t site, uint32_t barrier) {
  // A thread's x needs only the low bits of its half of the word.
  constexpr unsigned siteShift = 10;
  header().lastAtBarrier = kcheck_thread() | uint64_t{site} << siteShift;
  __nvvm_barrier_sync(barrier);
  const uint64_t theirs = header().lastAtBarrier;
  if (const uint32_t theirSite = static_cast<uint32_t>(theirs) >> siteShift; theirSite != site) {
    record(site, theirSite, theirs ^ uint64_t{theirSite} << siteShift);
    endThread();
  }
  __nvvm_barrier_sync(barrier);
}

/// A party of the watched race touched its byte.
CALLED void kcheck_touch(uint32_t party, uint32_t interval) {
  if (interval >= raceIntervals)
    return;
  auto *flags = reinterpret_cast<volatile uint8_t *>(records() + 2 * kcheck_site_count);
  flags[party * raceIntervals + interval] = 1;
  header().hasFaults = 1;
}

/// For loops that wait for another thread, which a fault may have ended.
INLINED void kcheck_poll() {
  if (!kcheck_runs_alone) {
    if (header().hasFaults != 0)
      endThread();
  } else if (increment(header().polls) >= mostPolls) {
    header().hasFaults = 1;
    endThread();
  }
}
}
