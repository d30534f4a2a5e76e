// Instructions that need a whole warp, and lanes that wait for each other in vain.

#include "replay/cpu/Machine.h"

namespace kcheck::replay::cpu {

uint64_t Machine::converge(uint64_t site, uint64_t groupSize, uint64_t first, uint64_t second,
                           Taint taint) {
  using State = Thread::State;
  // Meeting at every matrix instruction is slow, so it takes a scenario about the whole block.
  if (!scenario.wholeBlock)
    return 0;
  current->site = &program.sites[site];
  current->groupSize = groupSize;
  current->sameOperands.reset();
  if (!(taint & madeUpBit))
    current->sameOperands = {first, second};
  const size_t start = current->number / groupSize * groupSize;
  if (start + groupSize > threads.size()) {
    recordDivergence(*current, nullptr);
    leave(State::Halted);
  }

  current->state = State::Converging;
  if (!missedBy(*current))
    for (Thread &thread : llvm::MutableArrayRef(threads).slice(start, groupSize)) {
      if (thread.sameOperands && current->sameOperands &&
          thread.sameOperands != current->sameOperands)
        recordDivergence(thread, current);
      thread.state = State::Ready;
    }
  leave(current->state);
  return 0;
}

uint64_t Machine::finish(uint64_t site) {
  current->site = &program.sites[site];
  return 0;
}

const Machine::Thread *Machine::missedBy(const Thread &thread) const {
  using State = Thread::State;
  const bool converges = thread.state == State::Converging;
  const size_t size = converges ? thread.groupSize : warpSize, start = thread.number / size * size;
  // Threads arrive in order, so the last is the likeliest to be missing.
  for (const Thread &other :
       llvm::reverse(llvm::ArrayRef(threads).drop_front(start).take_front(size))) {
    const bool isNeeded =
        converges || ((thread.mask >> other.number % warpSize & 1) && other.state != State::Exited);
    const bool isThere =
        other.state == thread.state &&
        (converges ? other.site == thread.site
                   : other.mask == thread.mask && other.site->form == thread.site->form);
    if (isNeeded && !isThere)
      return &other;
  }
  return nullptr;
}

void Machine::recordDivergence(const Thread &thread, const Thread *other) {
  Fault fault{Fault::Kind::WarpDivergence, thread.site->instruction, 0, blocks.back(),
              indexOf(thread.number)};
  if (other) {
    fault.otherSite = other->site->instruction;
    fault.otherBlock = fault.block;
    fault.otherThread = indexOf(other->number);
  }
  record(fault);
}

void Machine::recordStuckLanes() {
  using State = Thread::State;
  // A halted thread might have let the others go on.
  if (llvm::any_of(threads, [](const Thread &thread) { return thread.state == State::Halted; }))
    return;
  // The lanes of a warp are stuck for one reason.
  for (size_t start = 0; start < threads.size(); start += warpSize)
    for (const Thread &thread : llvm::ArrayRef(threads).drop_front(start).take_front(warpSize))
      if (thread.state == State::InExchange || thread.state == State::Converging) {
        recordDivergence(thread, missedBy(thread));
        break;
      }
}

} // namespace kcheck::replay::cpu
