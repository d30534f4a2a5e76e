// Runs generated kernels as host code under ASan and UBSan, for every thread, every value of the
// dims and all contents of the index buffer. Reads one launch a line and writes what happened.
#include "host.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

extern "C" void __ubsan_get_current_report_data(const char **kind, const char **message,
                                                const char **file, unsigned *line, unsigned *column,
                                                char **address);

// Kernels and the sanitizers' hooks take no context, so the run's state is global.
Extent threadIdx, blockIdx, blockDim, gridDim;
bool stopsAtBarrier;

namespace {

constexpr size_t slotCount = 8, idsSlot = 2, windowBytes = 1 << 15;
/// Arrays lie further apart than a 32-bit index reaches, with nothing mapped between them.
constexpr size_t slotDistance = (size_t{3} << 36) + size_t{12347} * 4096;
constexpr int mostAccessesOfAThread = 3000;

struct Range {
  int first, last;
};

struct Array {
  int elementBytes, slope, base, offset;
  /// By value of N, the bytes that were touched, counted from the kernel's pointer.
  std::map<int, Range> touched;
};

struct Launch {
  int kernel, scale, blockX, blockY, grid, hasBarrier;
  Range n, m, ids;
  std::vector<Array> arrays;
};

Launch launch;
char *arena;
int currentN, accesses;
std::array<int, 32> offered;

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

void observe(const char *address, int bytes) {
  if (++accesses > mostAccessesOfAThread)
    finish("too-long");
  const size_t slot = static_cast<size_t>(address - arena) / slotDistance - 1;
  if (slot >= launch.arrays.size() || address + bytes > storageOf(slot) + windowBytes)
    return;
  const int first = static_cast<int>(address - pointerTo(slot)), last = first + bytes - 1;
  Range &seen = launch.arrays[slot].touched.try_emplace(currentN, Range{first, last}).first->second;
  seen = {std::min(seen.first, first), std::max(seen.last, last)};
}

void runGrid(int n, int m) {
  const int threads = launch.blockX * launch.blockY;
  blockDim = {static_cast<unsigned>(launch.blockX), static_cast<unsigned>(launch.blockY)};
  gridDim.x = launch.grid != 0 ? launch.grid : (n + threads - 1) / threads;
  for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x)
    for (int pass = launch.hasBarrier; pass >= 0; --pass)
      for (unsigned thread = 0; thread < blockDim.x * blockDim.y; ++thread) {
        stopsAtBarrier = pass == 1;
        threadIdx = {thread % blockDim.x, thread / blockDim.x};
        accesses = 0;
        kernels[launch.kernel](pointerTo(0), pointerTo(1), pointerTo(idsSlot), n, m);
      }
}

void runAllContents(int element, int n, int m) {
  const Array &ids = launch.arrays[idsSlot];
  if (element == ids.base)
    return runGrid(n, m);
  for (int64_t value = launch.ids.first; value <= launch.ids.last; ++value) {
    memcpy(pointerTo(idsSlot) + ptrdiff_t{element} * ids.elementBytes, &value, ids.elementBytes);
    runAllContents(element + 1, n, m);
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
    for (int m = launch.m.first; m <= launch.m.last; ++m)
      runAllContents(0, launch.scale * currentN, m);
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
            launch.hasBarrier, launch.n.first, launch.n.last, launch.m.first, launch.m.last,
            launch.ids.first, launch.ids.last, count))
    return false;
  launch.arrays.resize(count);
  return std::ranges::all_of(launch.arrays, [](Array &array) {
    return read(array.elementBytes, array.slope, array.base, array.offset);
  });
}

} // namespace

int *arrayInSlot(int slot) { return reinterpret_cast<int *>(pointerTo(slot)); }

int exchange(int value, int source) {
  offered[threadIdx.x] = value;
  return offered[source];
}

void failAssertion() { finish("assertion"); }

extern "C" {

// The linker sends each of ASan's checks through here, which is how sizes are measured.
#define OBSERVED(check, bytes)                                                                     \
  void __real___asan_##check##bytes(const char *);                                                 \
  void __wrap___asan_##check##bytes(const char *address) {                                         \
    observe(address, bytes);                                                                       \
    __real___asan_##check##bytes(address);                                                         \
  }
#define OBSERVED_SIZES(check)                                                                      \
  OBSERVED(check, 1) OBSERVED(check, 2) OBSERVED(check, 4) OBSERVED(check, 8) OBSERVED(check, 16)
OBSERVED_SIZES(load)
OBSERVED_SIZES(store)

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
