// Runs generated kernels as host code under ASan and UBSan, for every thread, every value of the
// dims and all contents of the index buffer. Reads one launch a line and writes what happened.
#include "host.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <optional>
#include <sanitizer/asan_interface.h>
#include <set>
#include <span>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>
#include <utility>
#include <vector>

extern "C" void __ubsan_get_current_report_data(const char **kind, const char **message,
                                                const char **file, unsigned *line, unsigned *column,
                                                char **address);

// Kernels and the sanitizers' hooks take no context, so the run's state is global.
Extent threadIdx, blockIdx, blockDim, gridDim;
bool inAtomic;

namespace {

constexpr size_t slotCount = 8, idsSlot = 2, windowBytes = 1 << 15;
/// Arrays lie further apart than a 32-bit index reaches, with nothing mapped between them.
constexpr size_t slotDistance = (size_t{3} << 36) + size_t{12347} * 4096;
constexpr int mostAccessesOfAThread = 3000;
/// Where threads wait at the start and in a shuffle, neither of which orders memory.
constexpr int shuffleLine = -1;

struct Range {
  int first, last;
};

enum Space { Global, Shared, Local };
enum Kind { Read, Write, Atomic };

struct Touch {
  unsigned block, barriersPassed, thread;
  Kind kind;
  auto operator<=>(const Touch &) const = default;
};

struct Array {
  int elementBytes, slope, base, offset, space, watchesRaces;
  /// What this run of the grid did to each byte.
  std::map<int, std::set<Touch>> history;
  bool writesMet = false, raced = false;
  /// By value of N, the bytes that were touched, counted from the kernel's pointer.
  std::map<int, Range> touched;
};

struct Launch {
  int kernel, scale, blockX, blockY, grid, takesTurns;
  Range n, m, ids;
  std::vector<Array> arrays;
};

struct Thread {
  ucontext_t context;
  std::array<char, 1 << 16> stack;
  /// The line of the barrier at which it waits, or 0 once it has exited.
  int waitsAt, accesses;
};

Launch launch;
char *arena;
int currentN, currentM;
unsigned currentThread, barriersPassed;
ucontext_t scheduler;
std::array<Thread, 32> threads;
std::array<std::optional<int>, 32> offered;

char *storageOf(size_t slot) { return arena + (slot + 1) * slotDistance; }

char *pointerTo(size_t slot) {
  const Array &array = launch.arrays[slot];
  return storageOf(slot) + ptrdiff_t{array.offset} * array.elementBytes;
}

[[noreturn]] void finish(const char *outcome) {
  for (size_t slot = 0; slot < launch.arrays.size(); ++slot)
    for (const auto &[n, bytes] : launch.arrays[slot].touched)
      printf("%d touched %zu %d %d %d\n", launch.kernel, slot, n, bytes.first, bytes.last + 1);
  printf("%d ended %s\n", launch.kernel, outcome);
  fflush(stdout);
  _exit(0);
}

void findRaces(size_t slot, int byte, Kind kind) {
  Array &array = launch.arrays[slot];
  const Touch now{blockIdx.x, barriersPassed, currentThread, kind};
  std::set<Touch> &earlier = array.history[byte];
  if (array.raced || !earlier.insert(now).second)
    return;
  for (const Touch &other : earlier) {
    const bool unordered = other.block == now.block ? other.barriersPassed == now.barriersPassed &&
                                                          other.thread != now.thread
                                                    : array.space == Global;
    if (!unordered || (other.kind == kind && kind != Write))
      continue;
    // Two writes may be of the same value, which is harmless.
    if (bool &seen = other.kind == kind ? array.writesMet : array.raced; !std::exchange(seen, true))
      printf("%d %s\n", launch.kernel, other.kind == kind ? "writes-met" : "raced");
  }
}

void observe(const char *address, int bytes, Kind kind) {
  if (++threads[currentThread].accesses > mostAccessesOfAThread)
    finish("too-long");
  const size_t slot = static_cast<size_t>(address - arena) / slotDistance - 1;
  if (slot >= launch.arrays.size() || address + bytes > storageOf(slot) + windowBytes)
    return;
  const int first = static_cast<int>(address - pointerTo(slot)), last = first + bytes - 1;
  Range &seen = launch.arrays[slot].touched.try_emplace(currentN, Range{first, last}).first->second;
  seen = {std::min(seen.first, first), std::max(seen.last, last)};
  for (int byte = first; byte <= last && launch.arrays[slot].watchesRaces; ++byte)
    findRaces(slot, byte, inAtomic ? Atomic : kind);
}

void runThread() {
  threads[currentThread].accesses = 0;
  kernels[launch.kernel](pointerTo(0), pointerTo(1), pointerTo(idsSlot), launch.scale * currentN,
                         currentM);
  threads[currentThread].waitsAt = 0;
}

void becomeThread(unsigned thread) {
  currentThread = thread;
  threadIdx = {thread % blockDim.x, thread / blockDim.x};
}

/// Lets the block's other threads run. They use the same slots for their local arrays.
void yield(int line) {
  std::map<size_t, std::vector<char>> locals;
  for (size_t slot = 0; slot < launch.arrays.size(); ++slot)
    if (const Array &array = launch.arrays[slot]; array.space == Local && array.offset == 0)
      locals[slot].assign(storageOf(slot), storageOf(slot) + array.base * sizeof(int));
  threads[currentThread].waitsAt = line;
  swapcontext(&threads[currentThread].context, &scheduler);
  for (const auto &[slot, bytes] : locals)
    std::ranges::copy(bytes, storageOf(slot));
}

void runInTurns(std::span<Thread> block) {
  for (Thread &thread : block) {
    getcontext(&thread.context);
    thread.context.uc_stack = {thread.stack.data(), 0, thread.stack.size()};
    thread.context.uc_link = &scheduler;
    thread.waitsAt = shuffleLine;
    makecontext(&thread.context, runThread, 0);
  }
  for (std::set<int> lines{shuffleLine}; !lines.empty();) {
    barriersPassed += !lines.contains(shuffleLine);
    lines.clear();
    for (unsigned thread = 0; thread < block.size(); ++thread) {
      becomeThread(thread);
      if (block[thread].waitsAt != 0)
        swapcontext(&scheduler, &block[thread].context);
      lines.insert(block[thread].waitsAt);
    }
    lines.erase(0);
    if (lines.size() > 1)
      finish("barrier-divergence");
  }
}

void runGrid() {
  const unsigned size = launch.blockX * launch.blockY;
  blockDim = {static_cast<unsigned>(launch.blockX), static_cast<unsigned>(launch.blockY)};
  gridDim.x = launch.grid != 0 ? launch.grid : (launch.scale * currentN + size - 1) / size;
  for (Array &array : launch.arrays)
    array.history.clear();
  for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
    if (launch.takesTurns)
      runInTurns({threads.data(), size});
    for (unsigned thread = 0; thread < size && !launch.takesTurns; ++thread) {
      becomeThread(thread);
      runThread();
    }
  }
}

void runAllContents(int element) {
  const Array &ids = launch.arrays[idsSlot];
  if (element == ids.base)
    return runGrid();
  for (int64_t value = launch.ids.first; value <= launch.ids.last; ++value) {
    memcpy(pointerTo(idsSlot) + ptrdiff_t{element} * ids.elementBytes, &value, ids.elementBytes);
    runAllContents(element + 1);
  }
}

[[noreturn]] void runLaunch() {
  for (currentN = launch.n.first; currentN <= launch.n.last; ++currentN) {
    for (size_t slot = 0; slot < launch.arrays.size(); ++slot) {
      const Array &array = launch.arrays[slot];
      const size_t elements = array.slope * currentN + array.base;
      __asan_poison_memory_region(storageOf(slot), windowBytes);
      __asan_unpoison_memory_region(storageOf(slot), elements * array.elementBytes);
    }
    for (int64_t m = launch.m.first; m <= launch.m.last; ++m) {
      currentM = static_cast<int>(m);
      runAllContents(0);
    }
  }
  finish("complete");
}

template <class... Numbers>
bool read(Numbers &...numbers) {
  return ((scanf("%d", &numbers) == 1) && ...);
}

bool readLaunch() {
  int count = 0;
  if (!read(launch.kernel, launch.scale, launch.blockX, launch.blockY, launch.grid,
            launch.takesTurns, launch.n.first, launch.n.last, launch.m.first, launch.m.last,
            launch.ids.first, launch.ids.last, count))
    return false;
  launch.arrays.resize(count);
  return std::ranges::all_of(launch.arrays, [](Array &array) {
    return read(array.elementBytes, array.slope, array.base, array.offset, array.space,
                array.watchesRaces);
  });
}

} // namespace

int *arrayInSlot(int slot) { return reinterpret_cast<int *>(pointerTo(slot)); }

int exchange(int value, int source) {
  offered[threadIdx.x] = value;
  yield(shuffleLine);
  // A lane that has returned supplies anything.
  const int received = offered[source].value_or(0x7f7f7f7f);
  // No lane may offer its next value before all have read this one.
  yield(shuffleLine);
  offered[threadIdx.x].reset();
  return received;
}

void waitAtBarrier(int line) { yield(line); }

void failAssertion() { finish("assertion"); }

extern "C" {

// The linker sends each of ASan's checks through here, which is how sizes are measured.
#define OBSERVED(check, kind, bytes)                                                               \
  void __real___asan_##check##bytes(const char *);                                                 \
  void __wrap___asan_##check##bytes(const char *address) {                                         \
    observe(address, bytes, kind);                                                                 \
    __real___asan_##check##bytes(address);                                                         \
  }
#define OBSERVED_BOTH_WAYS(bytes) OBSERVED(load, Read, bytes) OBSERVED(store, Write, bytes)
OBSERVED_BOTH_WAYS(1)
OBSERVED_BOTH_WAYS(2)
OBSERVED_BOTH_WAYS(4)
OBSERVED_BOTH_WAYS(8)
OBSERVED_BOTH_WAYS(16)

const char *__asan_default_options() {
  return "detect_leaks=0:symbolize=0:handle_sigfpe=0:print_summary=0";
}

void __asan_on_error() { finish("out-of-bounds"); }

void __ubsan_on_report() {
  const char *kind = nullptr, *message = nullptr, *file = nullptr;
  unsigned line = 0, column = 0;
  char *address = nullptr;
  __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
  if (strstr(kind, "misaligned"))
    finish("misaligned");
  printf("%d arithmetic %u\n", launch.kernel, line);
  // The processor cannot go on from these.
  if (strcasestr(message, "division"))
    finish("stopped");
}

} // extern "C"

int main() {
  arena = static_cast<char *>(mmap(nullptr, (slotCount + 2) * slotDistance, PROT_NONE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  for (size_t slot = 0; slot < slotCount; ++slot)
    if (arena == MAP_FAILED || mprotect(storageOf(slot), windowBytes, PROT_READ | PROT_WRITE) != 0)
      return 1;
  // A sanitizer's report ends its process, so each launch gets one.
  while (readLaunch()) {
    if (fork() == 0)
      runLaunch();
    if (int status = 0; wait(&status) < 0 || status != 0)
      return 1;
  }
}
