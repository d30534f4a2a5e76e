#include "replay/cpu/Deadlocks.h"

#include "replay/cpu/Machine.h"

#include <list>

namespace kcheck::replay::cpu {

std::vector<Fault> findDeadlock(const Program &program, const ConcreteLaunch &launch,
                                const Scenario &scenario) {
  constexpr Int mostBlocks = 256, mostThreads = 16'384;
  const auto [width, height, depth] = launch.grid;
  const Int count = Int{width} * height * depth;
  if (count > mostBlocks || count * launch.threadsPerBlock() > mostThreads ||
      llvm::none_of(program.sites, std::mem_fn(&Site::polls)))
    return {};
  Suspects none;
  Outcome others;
  std::list<Machine> machines;
  Machine *last = nullptr;
  auto steps = static_cast<int64_t>(scenario.steps);
  const auto takeTurn = [&](Machine &machine, auto run) {
    if (last)
      machine.takeMemoryFrom(*last);
    last = &machine;
    const bool hasEnded = run().empty();
    steps = machine.spareSteps();
    return steps > 0 && (hasEnded || !machine.endlessPolls().empty());
  };
  for (uint64_t block = 0; block < count; ++block) {
    Machine &machine = machines.emplace_back(program, launch, scenario, false, none, others);
    const Index3 index{block % width, block / width % height, block / width / height};
    if (!takeTurn(machine, [&] { return machine.runBlock(index, Machine::Threads::All, steps); }))
      return {};
  }
  for (uint64_t changes = ~uint64_t{0}; changes != last->memoryChanges();) {
    changes = last->memoryChanges();
    for (Machine &machine : machines)
      if (!takeTurn(machine, [&] { return machine.proceed(steps); }))
        return {};
  }
  // After another fault, such as a store that was left out, the hang may be its mere consequence.
  std::vector<Fault> faults;
  for (const Machine &machine : machines)
    if (others.faults.empty())
      llvm::append_range(faults, machine.endlessPolls());
  return faults;
}

} // namespace kcheck::replay::cpu
