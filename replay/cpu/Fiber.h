#pragma once

#include <csetjmp>
#include <cstddef>
#include <vector>

namespace kcheck::replay::cpu {

/// Stacks for fibers. Pages cost nothing until they are touched, and a stack is used again.
class StackPool {
public:
  StackPool(size_t stackBytes, size_t count);
  StackPool(const StackPool &) = delete;
  StackPool &operator=(const StackPool &) = delete;
  ~StackPool();

  char *take();
  void giveBack(char *stack) { free.push_back(stack); }
  size_t stackBytes() const { return bytes; }

private:
  size_t bytes, mappedBytes;
  char *mapping;
  size_t used = 0;
  std::vector<char *> free;
};

/// A function that can pause. One that is never resumed is simply dropped, so its frames must not
/// own anything while it is paused.
class Fiber {
public:
  using Body = void (*)(void *);

  /// Both return when the body pauses. The body never returns.
  void start(char *stack, size_t stackBytes, Body body, void *argument);
  void resume();
  /// Called by the body.
  void pause();

private:
  static void enter(unsigned high, unsigned low);

  Body body = nullptr;
  void *argument = nullptr;
  std::jmp_buf inside{}, outside{};
};

} // namespace kcheck::replay::cpu
