// Finds a loop whose state comes back, by comparing it with that of the last round whose number is
// a power of two.

#include "replay/cpu/Machine.h"
#include "replay/instrument/Objects.h"

namespace kcheck::replay::cpu {

uint64_t Machine::carry(uint64_t bits, Taint taint) {
  if (scenario.sought == Fault::Kind::EndlessLoop)
    current->carried.insert(current->carried.end(), {bits, taint & madeUpBit});
  return 0;
}

bool Machine::mayChange(unsigned object) const {
  if (object == instrument::someObject || memory.objects[object].kind != Object::Kind::Global)
    return true;
  return isWritten[memory.objects[object].storage];
}

void Machine::pauseIfInVain(const Site &loop, uint64_t number) {
  Thread::Loop &known = current->loops[&loop];
  current->carried.push_back(changes);
  const bool isBack = number != 0 && current->carried == known.state;
  known.state = std::exchange(current->carried, {});
  // What the kernel never writes is meant to come from the host, or from another GPU.
  if (!isBack || (!loop.consulted.empty() && llvm::none_of(loop.consulted, [&](unsigned object) {
        return mayChange(object);
      })))
    return;
  current->site = &loop;
  current->polledAt = changes;
  leave(Thread::State::Ready);
}

void Machine::takeMemoryFrom(Machine &other) {
  std::swap(memory.globals, other.memory.globals);
  changes = other.changes;
}

std::vector<Fault> Machine::endlessPolls() const {
  std::vector<Fault> faults;
  for (const Thread &thread : threads) {
    if (haltedAt || thread.state == Thread::State::Halted ||
        thread.state == Thread::State::Adrift ||
        (thread.state == Thread::State::Ready && thread.polledAt != changes))
      return {};
    if (thread.state == Thread::State::Ready)
      faults.push_back({Fault::Kind::EndlessLoop, thread.site->instruction, 0, blocks.back(),
                        indexOf(thread.number)});
  }
  return faults;
}

uint64_t Machine::round(uint64_t site, uint64_t number) {
  if (scenario.sought != Fault::Kind::EndlessLoop)
    return 0;
  const Site &loop = program.sites[site];
  if (loop.polls) {
    pauseIfInVain(loop, number);
    return 0;
  }
  Thread::Loop &known = current->loops[&loop];
  const bool isBack = number != 0 && current->carried == known.state;
  const uint64_t period = number - known.savedAt;
  known.repeat = isBack ? std::pair(number, period) : std::pair<uint64_t, uint64_t>();
  if (!isBack && (number & (number - 1)) == 0) {
    known.state = current->carried;
    known.savedAt = number;
  }
  current->carried.clear();
  if (!isBack || llvm::any_of(loop.consulted, [&](unsigned object) { return mayChange(object); }))
    return 0;
  const size_t first = current->number / loop.company * loop.company;
  for (size_t i = first; loop.company > 1 && i < std::min(first + loop.company, threads.size());
       ++i)
    if (const auto theirs = threads[i].loops.find(&loop);
        threads[i].state != Thread::State::Exited &&
        (theirs == threads[i].loops.end() || theirs->second.repeat != known.repeat))
      return 0;
  Fault fault = faultAt(Fault::Kind::EndlessLoop, loop);
  fault.detail.period = period;
  record(fault);
  stepsLeft = 0;
  leave(Thread::State::Halted);
  return 0;
}

} // namespace kcheck::replay::cpu
