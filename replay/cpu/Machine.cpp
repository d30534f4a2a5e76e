#include "replay/cpu/Machine.h"

#include "replay/cpu/Jit.h"
#include "replay/instrument/Objects.h"

#include <llvm/IR/Instructions.h>

#include <bit>

namespace kcheck::replay::cpu {
namespace {

/// How many steps a thread takes before the next gets a turn, so that one may wait for another.
constexpr int64_t turnSteps = 100'000;

template <auto Method>
struct Hook;

template <class... Words, uint64_t (Machine::*Method)(Words...)>
struct Hook<Method> {
  static uint64_t call(Machine *machine, Words... words) noexcept {
    return (machine->*Method)(words...);
  }
};

std::string whyHalted(const Site &site) {
  const llvm::Instruction &instruction = *site.instruction;
  const std::string where = " at line " + std::to_string(frontend::locate(instruction).line);
  switch (site.operation) {
  case Site::Operation::Access: return "an access" + where + " goes through an undescribed pointer";
  case Site::Operation::Trap: return "a thread traps" + where;
  case Site::Operation::Halt: break;
  default: return "the path" + where + " depends on a value that the replay cannot compute";
  }
  if (llvm::isa<llvm::UnreachableInst>(instruction))
    return "a thread reaches unreachable code" + where;
  const std::string name = effects::describe(instruction);
  return "the replay cannot run '" + (name.empty() ? instruction.getOpcodeName() : name) + "'" +
         where;
}

} // namespace

std::vector<Symbol> hookSymbols() {
  return {
      symbol("kcheck.hook.step", Hook<&Machine::step>::call),
      symbol("kcheck.hook.mark", Hook<&Machine::mark>::call),
      symbol("kcheck.hook.branch", Hook<&Machine::branch>::call),
      symbol("kcheck.hook.require", Hook<&Machine::require>::call),
      symbol("kcheck.hook.converge", Hook<&Machine::converge>::call),
      symbol("kcheck.hook.finish", Hook<&Machine::finish>::call),
      symbol("kcheck.hook.halt", Hook<&Machine::halt>::call),
      symbol("kcheck.hook.order", Hook<&Machine::order>::call),
      symbol("kcheck.hook.check", Hook<&Machine::check>::call),
      symbol("kcheck.hook.read", Hook<&Machine::read>::call),
      symbol("kcheck.hook.write", Hook<&Machine::write>::call),
      symbol("kcheck.hook.fill", Hook<&Machine::fill>::call),
      symbol("kcheck.hook.copy", Hook<&Machine::copy>::call),
      symbol("kcheck.hook.unset", Hook<&Machine::unset>::call),
      symbol("kcheck.hook.carry", Hook<&Machine::carry>::call),
      symbol("kcheck.hook.round", Hook<&Machine::round>::call),
      symbol("kcheck.hook.offer", Hook<&Machine::offer>::call),
      symbol("kcheck.hook.barrier", Hook<&Machine::barrier>::call),
      symbol("kcheck.hook.exchange", Hook<&Machine::exchange>::call),
  };
}

Machine::Machine(const Program &program, const ConcreteLaunch &launch, const Scenario &scenario,
                 bool varied, Suspects &suspects, Outcome &outcome)
    : program(program), launch(launch), scenario(scenario), suspects(suspects), outcome(outcome),
      memory(program, launch, scenario, varied),
      stacks(program.stackBytes, launch.threadsPerBlock()), slots(FirstParameterSlot),
      races(scenario.onlyHarmfulRaces, scenario.unknownContents) {
  // A row of garbage spoils only its own row of a product of matrices.
  slots[OpaqueMaskSlot] = suspects.followsRaces ? ~Taint{0} : 0;
  slots[FloatMaskSlot] =
      scenario.sought == Fault::Kind::UninitializedRead ? ~Taint{0} : slots[OpaqueMaskSlot];
  llvm::copy(launch.block, &slots[BlockSizeSlot]);
  llvm::copy(launch.grid, &slots[GridSizeSlot]);
  llvm::copy(launch.cluster.value_or(Index3{1, 1, 1}), &slots[ClusterSizeSlot]);
  slots[HasClusterSlot] = launch.cluster.has_value();
  slots[DynamicSharedSlot] = launch.sharedBytes;
  slots[TotalSharedSlot] = llvm::alignTo(program.staticSharedBytes.value_or(0) + launch.sharedBytes,
                                         launch.sharedUnitBytes);
  for (const auto [index, argument] : llvm::enumerate(launch.arguments)) {
    const Object &object = memory.objects[memory.objectOfArgument(index)];
    const bool isPointer = llvm::is_contained(program.pointerParameters, index);
    slots.push_back(isPointer ? object.address + static_cast<uint64_t>(argument.offset)
                              : argument.bits);
  }
  isWritten.resize(memory.globals.size(),
                   llvm::is_contained(program.written, instrument::someObject));
  for (const unsigned object : program.written)
    if (object != instrument::someObject && memory.objects[object].kind == Object::Kind::Global)
      isWritten[memory.objects[object].storage] = true;
}

Index3 Machine::indexOf(unsigned thread) const {
  const auto [width, height, depth] = launch.block;
  return {thread % width, thread / width % height, thread / width / height};
}

std::string Machine::runBlock(const Index3 &block, Threads which, uint64_t steps) {
  using State = Thread::State;
  blocks.push_back(block);
  llvm::copy(block, &slots[BlockIndexSlot]);
  if (!scenario.findRaces)
    shared.clear();
  shared.push_back(memory.makeStorages(Object::Kind::Shared));
  isAlone = which == Threads::Alone;
  barriers = {};
  haltedAt = nullptr;
  liveThreads = launch.threadsPerBlock();
  for (unsigned i = 0; i < liveThreads; ++i)
    liveLanes[i / warpSize] |= 1U << i % warpSize;

  const auto [x, y, z] = scenario.thread;
  const unsigned preferred = x + launch.block[0] * (y + launch.block[1] * z);
  for (const Thread &thread : threads)
    if (thread.stack)
      stacks.giveBack(thread.stack);
  threads = std::vector<Thread>(isAlone ? 1 : liveThreads);
  for (unsigned i = 0; i < threads.size(); ++i)
    threads[i].number = isAlone ? preferred : i;
  if (which == Threads::Others)
    threads[preferred].state = State::Exited;
  return proceed(steps);
}

std::string Machine::proceed(uint64_t steps) {
  using State = Thread::State;
  const auto [x, y, z] = scenario.thread;
  const unsigned preferred = x + launch.block[0] * (y + launch.block[1] * z);
  stepsLeft = static_cast<int64_t>(std::min<uint64_t>(steps, INT64_MAX));
  for (bool ran = true; ran && stepsLeft > 0;) {
    ran = false;
    for (size_t i = 0; i < threads.size() && stepsLeft > 0; ++i) {
      Thread &thread = threads[(preferred + i) % threads.size()];
      if (thread.state == State::New ||
          (thread.state == State::Ready && thread.polledAt != changes)) {
        runThread(thread);
        ran = true;
      }
    }
    ran = ran || releaseAdriftLanes();
  }

  const auto polls = [&](const Thread &thread) { return thread.polledAt == changes; };
  if (stepsLeft > 0 && !isAlone && llvm::none_of(threads, polls)) {
    recordStuckLanes();
    recordClosedBarrier();
  }

  const bool finished =
      llvm::all_of(threads, [](const Thread &thread) { return thread.state == State::Exited; });
  if (haltedAt)
    return whyHalted(*haltedAt);
  if (finished)
    return "";
  return stepsLeft <= 0 ? "the replay ran out of steps" : "threads wait for each other for ever";
}

void Machine::enter(void *machine) {
  Machine &self = *static_cast<Machine *>(machine);
  const auto [x, y, z] = self.indexOf(self.current->number);
  self.program.entry(&self, self.slots.data(), x, y, z);
  self.leave(Thread::State::Exited);
}

void Machine::runThread(Thread &thread) {
  using State = Thread::State;
  current = &thread;
  turnLeft = turnSteps;
  poll = {};
  if (std::exchange(thread.state, State::Ready) == State::New) {
    thread.stack = stacks.take();
    thread.locals = memory.makeStorages(Object::Kind::Local);
    thread.fiber.start(thread.stack, stacks.stackBytes(), enter, this);
  } else {
    thread.fiber.resume();
  }
  stepsLeft -= turnSteps - turnLeft + 1;

  if (thread.state == State::Exited || thread.state == State::Halted) {
    stacks.giveBack(std::exchange(thread.stack, nullptr));
    thread.locals.clear();
  }
  if (thread.state != State::Exited || isAlone || !program.synchronises)
    return;
  --liveThreads;
  liveLanes[thread.number / warpSize] &= ~(1U << thread.number % warpSize);
  for (Barrier &barrier : barriers)
    releaseBarrier(barrier);
  const size_t first = thread.number / warpSize * warpSize;
  for (size_t i = first; i < std::min(first + warpSize, threads.size()); ++i)
    if (threads[i].state == State::InExchange)
      releaseExchange(threads[i]);
}

void Machine::leave(Thread::State state) {
  current->state = state;
  current->fiber.pause();
}

uint64_t Machine::returning(const Word &word) {
  slots[TaintSlot] = word.taint;
  slots[ObjectSlot] = word.object;
  return word.bits;
}

Fault Machine::faultAt(Fault::Kind kind, const Site &site) const {
  return {kind, site.instruction, site.access, blocks.back(), indexOf(current->number)};
}

void Machine::record(const Fault &fault) {
  const auto identity = [](const Fault &of) {
    return std::tie(of.kind, of.site, of.access, of.argument, of.variable, of.otherSite);
  };
  const auto isPreferred = [&](const Fault &of) {
    return of.block == scenario.block && of.thread == scenario.thread;
  };
  const auto known = llvm::find_if(
      outcome.faults, [&](const Fault &other) { return identity(other) == identity(fault); });
  if (known == outcome.faults.end())
    outcome.faults.push_back(fault);
  else if (isPreferred(fault) && !isPreferred(*known))
    *known = fault;
}

bool Machine::isRepeat(const Site &site, Fault::Kind kind, uint64_t object) {
  constexpr int64_t repeatSteps = 200;
  const bool isPreferred = indexOf(current->number) == scenario.thread;
  if (seen.insert({&site, static_cast<unsigned>(kind) * 2 + isPreferred, object}).second)
    return false;
  turnLeft -= repeatSteps;
  return true;
}

void Machine::recordCauses(Taint taint) {
  for (Taint rest = taint >> 1; rest != 0; rest &= rest - 1) {
    const Site &site = *causes[std::countr_zero(rest)];
    if (const Taint bit = (rest & -rest) << 1; bit & suspicious) {
      if (!isRepeat(site, suspectBehind(bit).kind, 0))
        record(suspectBehind(bit));
      continue;
    }
    const Fault::Kind kind = site.operation == Site::Operation::Overflow ? Fault::Kind::Overflow
                             : site.operation == Site::Operation::BrokenFlag
                                 ? Fault::Kind::BrokenPromise
                                 : Fault::Kind::DivisionByZero;
    if (!isRepeat(site, kind, 0))
      record(faultAt(kind, site));
  }
}

uint64_t Machine::step() {
  if (--turnLeft <= 0)
    leave(Thread::State::Ready);
  return 0;
}

uint64_t Machine::mark(uint64_t site, uint64_t failed, Taint taint) {
  --turnLeft;
  if (!failed || (taint & madeUpBit))
    return taint;
  const Site &cause = program.sites[site];
  return taint | bitFor(cause) | (cause.operation == Site::Operation::ZeroDivisor ? madeUpBit : 0);
}

Taint Machine::bitFor(const Site &cause) {
  // Each lane of a vector has a site of its own, but one bit serves them all.
  const size_t index = llvm::find_if(causes,
                                     [&](const Site *known) {
                                       return known->instruction == cause.instruction &&
                                              known->operation == cause.operation;
                                     }) -
                       causes.begin();
  if (Taint{2} << index == unsetBit)
    return 0;
  if (index == causes.size())
    causes.push_back(&cause);
  return Taint{2} << index;
}

uint64_t Machine::branch(uint64_t site, Taint taint) {
  const Site &branch = program.sites[site];
  if (branch.isGuard)
    recordCauses(taint);
  if (!(taint & madeUpBit))
    return 0;
  if (!branch.isSkippable || (branch.skipsConvergence && scenario.wholeBlock))
    halt(site);
  for (const unsigned object : branch.clobbered)
    forget(object);
  if (branch.orders) {
    if (scenario.findRaces)
      races.passAll(touchAt(branch));
    for (const unsigned object : program.written)
      forget(object);
  }
  return 1;
}

uint64_t Machine::require(uint64_t site, uint64_t holds, Taint taint) {
  recordCauses(taint);
  if (holds || (taint & madeUpBit))
    return 0;
  const Site &here = program.sites[site];
  const Fault::Kind kind = effects::requirementOf(*here.instruction)->kind;
  if (!isRepeat(here, kind, 0))
    record(faultAt(kind, here));
  // The hardware knows nothing of subscripts, and goes on to the access.
  if (kind != Fault::Kind::Subscript)
    leave(Thread::State::Halted);
  return 0;
}

uint64_t Machine::halt(uint64_t site) {
  if (!haltedAt)
    haltedAt = &program.sites[site];
  if (program.sites[site].operation == Site::Operation::Trap)
    record(faultAt(Fault::Kind::Trap, program.sites[site]));
  leave(Thread::State::Halted);
  return 0;
}

uint64_t Machine::order(uint64_t site) {
  const Site &here = program.sites[site];
  if (scenario.findRaces)
    races.pass(touchAt(here), here.ordering);
  if (here.operation == Site::Operation::UnmodelledWait) {
    isOutOfTurn = true;
    for (const unsigned object : program.written)
      forget(object);
  }
  return 0;
}

} // namespace kcheck::replay::cpu
