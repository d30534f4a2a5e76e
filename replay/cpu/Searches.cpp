#include "replay/cpu/Searches.h"

#include "replay/cpu/Deadlocks.h"
#include "replay/cpu/Machine.h"

namespace kcheck::replay::cpu {
namespace {

Int elementsOf(const ConcreteArgument &view) {
  Int count = 1;
  for (const Int size : view.shape)
    count = std::clamp<Int>(count * size, 0, pow2(48));
  return count;
}

class Runs {
public:
  Runs(const Program &program, const ConcreteLaunch &launch, const Scenario &scenario)
      : program(program), launch(launch), scenario(scenario) {}

  Outcome findRaces() {
    for (const bool varied : {false, true}) {
      // Where all data is equal, few races do harm.
      if (scenario.onlyHarmfulRaces && !varied)
        continue;
      Suspects suspects;
      const bool sawEqualWrites = run(varied, suspects, Fault::Kind::Race);
      suspects.followsRaces = true;
      if (!suspects.racing.empty())
        run(varied, suspects, Fault::Kind::Race);
      if (!sawEqualWrites)
        break;
    }
    return *outcome;
  }

  Outcome findUnsetReads() {
    const auto runWith = [&](uint8_t garbage) {
      Suspects suspects;
      suspects.garbage = garbage;
      run(true, suspects, Fault::Kind::UninitializedRead);
      return suspects;
    };
    const auto isUnsetRead = [](const Fault &fault) {
      return fault.kind == Fault::Kind::UninitializedRead;
    };
    const Suspects first = runWith(garbages[0]);
    if (first.stored.empty() && llvm::none_of(outcome->faults, isUnsetRead))
      return *outcome;
    Suspects second = runWith(garbages[1]);
    for (const auto &[site, stored] : first.stored)
      if (second.stored[site].digest != stored.digest)
        add(stored.fault);
    // Results that are made up cannot be compared.
    if (!scenario.onlyHarmfulRaces || scenario.unknownContents)
      return *outcome;
    runWith(garbages[2]);
    const std::optional<Reads> reads = readsThatMatter(launch, endings);
    std::erase_if(outcome->faults, [&](const Fault &fault) {
      return isUnsetRead(fault) && !(reads && (reads->empty() || reads->contains(fault.site)));
    });
    return *outcome;
  }

  Outcome findEndlessLoop() {
    Suspects none;
    run(false, none, Fault::Kind::EndlessLoop);
    for (const Fault &fault : findDeadlock(program, launch, scenario))
      add(fault);
    return *outcome;
  }

  Outcome findUnwritten() {
    Suspects none;
    Outcome found;
    Machine machine(program, launch, scenario, false, none, found);
    const auto [width, height, depth] = launch.grid;
    auto steps = static_cast<int64_t>(scenario.steps);
    for (uint64_t block = 0; block < width * height * depth; ++block) {
      found.stopped =
          machine.runBlock({block % width, block / width % height, block / width / height},
                           Machine::Threads::All, std::max<int64_t>(steps, 0));
      if (!found.stopped.empty())
        return found;
      steps = machine.spareSteps();
    }
    for (const auto [index, argument] : llvm::enumerate(launch.arguments))
      if (argument.role == launch::Role::Output)
        addUnwritten(index, machine.storageOfArgument(index), found);
    return found;
  }

private:
  void add(const Fault &fault) {
    if (llvm::none_of(outcome->faults, [&](const Fault &known) { return isSame(known, fault); }))
      outcome->faults.push_back(fault);
  }

  /// Of all runs but the first, only faults of that kind count. Returns Machine::sawEqualWrites().
  bool run(bool varied, Suspects &suspects, Fault::Kind kind) {
    Outcome found;
    Machine machine(program, launch, scenario, varied, suspects, found);
    found.stopped = machine.runBlock(scenario.block, Machine::Threads::All, scenario.steps);
    if (scenario.findRaces && scenario.otherBlock && *scenario.otherBlock != scenario.block)
      machine.runBlock(*scenario.otherBlock, Machine::Threads::All, scenario.steps);
    if (!outcome)
      outcome = found;
    for (const Fault &fault : found.faults)
      if (fault.kind == kind)
        add(fault);
    if (kind == Fault::Kind::UninitializedRead)
      endings.push_back(machine.end());
    return machine.sawEqualWrites();
  }

  void addUnwritten(unsigned index, const Storage &storage, Outcome &found) const {
    const ConcreteArgument &view = launch.arguments[index];
    Fault fault{.kind = Fault::Kind::UnwrittenOutput, .argument = index};
    auto &box = fault.detail.box;
    box.assign(view.shape.size(), {intLimit, -1});
    std::vector<Int> place(view.shape.size());
    for (Int left = elementsOf(view); left > 0; --left) {
      Int offset = view.offset;
      for (const auto [step, stride] : llvm::zip_equal(place, view.strides))
        offset += step * stride * view.element.bytes;
      bool isUnset = offset >= 0;
      for (uint64_t at = 0; isUnset && at < view.element.bytes; ++at)
        isUnset = storage.read(static_cast<uint64_t>(offset) + at, 1).taint & unsetBit;
      fault.detail.elements += isUnset;
      for (size_t axis = 0; isUnset && axis < place.size(); ++axis)
        box[axis] = {std::min(box[axis].first, place[axis]),
                     std::max(box[axis].second, place[axis])};
      for (size_t axis = place.size(); axis-- > 0;) {
        place[axis] = (place[axis] + 1) % view.shape[axis];
        if (place[axis] != 0)
          break;
      }
    }
    if (fault.detail.elements != 0)
      found.faults.push_back(std::move(fault));
  }

  const Program &program;
  const ConcreteLaunch &launch;
  const Scenario &scenario;
  std::optional<Outcome> outcome;
  llvm::SmallVector<Ending, garbages.size()> endings;
};

} // namespace

bool isSame(const Fault &a, const Fault &b) {
  return a.kind == b.kind && a.site == b.site && a.otherSite == b.otherSite &&
         (a.site || a.argument == b.argument);
}

bool isSmallEnough(const ConcreteLaunch &launch, const Scenario &scenario) {
  Int work = Int{launch.grid[0]} * launch.grid[1] * launch.grid[2] * launch.threadsPerBlock();
  for (const ConcreteArgument &argument : launch.arguments)
    if (argument.role == launch::Role::Output)
      work += elementsOf(argument);
  constexpr uint64_t stepsEach = 16, most = 1 << 20;
  return work <= std::min(scenario.steps / stepsEach, most);
}

Outcome search(const Program &program, const ConcreteLaunch &launch, const Scenario &scenario) {
  Runs runs(program, launch, scenario);
  if (scenario.findRaces)
    return runs.findRaces();
  if (scenario.sought == Fault::Kind::UninitializedRead)
    return runs.findUnsetReads();
  return scenario.sought == Fault::Kind::EndlessLoop ? runs.findEndlessLoop()
                                                     : runs.findUnwritten();
}

} // namespace kcheck::replay::cpu
