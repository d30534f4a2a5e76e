// The fortified longjmp refuses to jump between stacks.
#undef _FORTIFY_SOURCE

#include "replay/cpu/Fiber.h"

#include <cstdint>
#include <new>
#include <sys/mman.h>
#include <ucontext.h>

namespace kcheck::replay::cpu {

StackPool::StackPool(size_t stackBytes, size_t count)
    : bytes((stackBytes + 4095) / 4096 * 4096), mappedBytes(bytes * count),
      mapping(static_cast<char *>(mmap(nullptr, mappedBytes, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (mapping == MAP_FAILED)
    throw std::bad_alloc();
  madvise(mapping, mappedBytes, MADV_NOHUGEPAGE);
}

StackPool::~StackPool() { munmap(mapping, mappedBytes); }

char *StackPool::take() {
  if (free.empty())
    return mapping + bytes * used++;
  char *stack = free.back();
  free.pop_back();
  return stack;
}

void Fiber::enter(unsigned high, unsigned low) {
  const auto *fiber = reinterpret_cast<Fiber *>(uintptr_t{high} << 32 | low);
  fiber->body(fiber->argument);
}

// Only the first switch uses a context: swapcontext makes a system call each time.
void Fiber::start(char *stack, size_t stackBytes, Body function, void *functionArgument) {
  body = function;
  argument = functionArgument;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = stack;
  context.uc_stack.ss_size = stackBytes;
  context.uc_link = nullptr;
  const auto self = reinterpret_cast<uintptr_t>(this);
  makecontext(&context, reinterpret_cast<void (*)()>(enter), 2, static_cast<unsigned>(self >> 32),
              static_cast<unsigned>(self));
  if (_setjmp(outside) == 0)
    setcontext(&context);
}

void Fiber::resume() {
  if (_setjmp(outside) == 0)
    _longjmp(inside, 1);
}

void Fiber::pause() {
  if (_setjmp(inside) == 0)
    _longjmp(outside, 1);
}

} // namespace kcheck::replay::cpu
