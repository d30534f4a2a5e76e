#include "analyzer/frontend/LargeStack.h"

#include <bit>
#include <cstdint>

#include <sys/mman.h>
#include <ucontext.h>

namespace kcheck::frontend {
namespace {

constexpr size_t largestStack = size_t{512} << 20;
constexpr size_t ordinaryStack = size_t{4} << 20;
constexpr size_t guardBytes = size_t{64} << 10;

struct Call {
  llvm::function_ref<void(size_t)> work;
  size_t stackBytes;
};

/// makecontext passes only ints.
void enter(unsigned high, unsigned low) {
  const Call *call = std::bit_cast<const Call *>(uint64_t{high} << 32 | low);
  call->work(call->stackBytes);
}

} // namespace

// A thread would do, but it gets a malloc arena of its own, which is slow to grow.
void runOnLargeStack(llvm::function_ref<void(size_t)> work) {
  for (size_t bytes = largestStack; bytes > ordinaryStack; bytes /= 2) {
    void *stack = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
      continue;
    mprotect(stack, guardBytes, PROT_NONE);
    madvise(stack, bytes, MADV_NOHUGEPAGE);
    ucontext_t caller;
    ucontext_t callee;
    getcontext(&callee);
    callee.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = bytes};
    callee.uc_link = &caller;
    const Call call{work, bytes};
    const auto address = std::bit_cast<uint64_t>(&call);
    makecontext(&callee, reinterpret_cast<void (*)()>(enter), 2,
                static_cast<unsigned>(address >> 32), static_cast<unsigned>(address));
    swapcontext(&caller, &callee);
    munmap(stack, bytes);
    return;
  }
  work(ordinaryStack);
}

} // namespace kcheck::frontend
