#include "replay/cpu/Machine.h"
#include "replay/instrument/Objects.h"

#include <bit>

namespace kcheck::replay::cpu {
namespace {

using effects::Combination;

uint32_t reduce(Combination combination, uint32_t left, uint32_t right) {
  switch (combination) {
  case Combination::Add: return left + right;
  case Combination::Min: return std::min<int32_t>(left, right);
  case Combination::Max: return std::max<int32_t>(left, right);
  case Combination::UnsignedMin: return std::min(left, right);
  case Combination::UnsignedMax: return std::max(left, right);
  case Combination::And: return left & right;
  case Combination::Or: return left | right;
  case Combination::Xor: return left ^ right;
  case Combination::None:
  case Combination::Read:
  case Combination::Uniform:
  case Combination::Ballot:
  case Combination::Match: break;
  }
  return left;
}

} // namespace

uint64_t Machine::offer(uint64_t bits, Taint taint, uint64_t object) {
  current->offered = {bits, taint, object};
  return 0;
}

uint64_t Machine::barrier(uint64_t site, uint64_t number, Taint taint, uint64_t count) {
  if ((taint & madeUpBit) || number >= barrierCount)
    halt(site);
  if (isAlone)
    return 0;
  // A switch of fibers takes as long as dozens of steps.
  stepsLeft -= 32;
  const Site &here = program.sites[site];
  Barrier &barrier = barriers[number];
  if (!barrier.waiting.empty()) {
    const Thread &other = *barrier.waiting.front();
    if (here.isAligned && other.site->isAligned && other.site != &here) {
      Fault fault = faultAt(Fault::Kind::BarrierDivergence, *other.site);
      fault.otherSite = here.instruction;
      fault.otherBlock = fault.block;
      fault.otherThread = std::exchange(fault.thread, indexOf(other.number));
      record(fault);
      leave(Thread::State::Halted);
    }
  }

  ++barrier.arrived;
  ++barrier.arrivedByWarp[current->number / warpSize];
  barrier.lanes[current->number / warpSize] |= 1U << current->number % warpSize;
  barrier.expected = count;
  if (here.operation == Site::Operation::Arrival) {
    releaseBarrier(barrier);
    return 0;
  }
  current->site = &here;
  current->state = Thread::State::AtBarrier;
  barrier.waiting.push_back(current);
  releaseBarrier(barrier);
  // Even the last to arrive pauses, so that threads keep their order.
  leave(current->state);
  current->offered = {0, madeUpBit};
  return returning(current->received);
}

unsigned Machine::arrivalsOf(unsigned warp, const Barrier &barrier) const {
  if (barrier.arrivedByWarp[warp] == 0)
    return 0;
  // Lanes that only arrive may have exited since, so each that is left must be among them.
  return std::max(barrier.arrivedByWarp[warp] / warpSize,
                  unsigned{(liveLanes[warp] & ~barrier.lanes[warp]) == 0});
}

void Machine::releaseBarrier(Barrier &barrier) {
  if (barrier.arrived == 0)
    return;
  // A count is in whole warps, and one that has exited does not count.
  unsigned counted = 0;
  for (unsigned warp = 0; barrier.expected != 0 && warp < warpSize; ++warp)
    counted += arrivalsOf(warp, barrier) * warpSize;
  if (barrier.expected == 0 ? barrier.arrived < liveThreads : counted < barrier.expected)
    return;
  splitsWarps |= barrier.expected != 0 && counted < barrier.arrived;
  Word result;
  for (const Thread *thread : barrier.waiting) {
    result.bits = thread == barrier.waiting.front()
                      ? thread->offered.bits
                      : reduce(thread->site->combination, result.bits, thread->offered.bits);
    result.taint |= thread->offered.taint;
  }
  for (Thread *thread : barrier.waiting) {
    thread->received = result;
    thread->state = Thread::State::Ready;
  }
  barrier.waiting.clear();
  barrier.arrived = 0;
  barrier.arrivedByWarp = barrier.lanes = {};
  ++blockMeetings;
}

void Machine::recordClosedBarrier() {
  using State = Thread::State;
  const auto waiter = llvm::find_if(threads, [](const Thread &thread) {
    return thread.state == State::AtBarrier && !thread.site->isAligned;
  });
  // A wait that is not followed may pair the arrivals otherwise.
  const auto isSettled = [](const Thread &thread) {
    return thread.state == State::AtBarrier || thread.state == State::Exited;
  };
  if (waiter == threads.end() || isOutOfTurn || splitsWarps || !llvm::all_of(threads, isSettled))
    return;
  Fault fault{Fault::Kind::BarrierDivergence, waiter->site->instruction, 0, blocks.back(),
              indexOf(waiter->number)};
  fault.otherSite = fault.site;
  fault.otherBlock = fault.block;
  fault.otherThread = fault.thread;
  record(fault);
}

uint64_t Machine::exchange(uint64_t site, uint64_t mask, Taint taint, uint64_t lane) {
  const bool isKnown = !(taint & madeUpBit);
  current->site = &program.sites[site];
  if (isKnown && !(mask >> current->number % warpSize & 1)) {
    recordDivergence(*current, nullptr);
    leave(Thread::State::Halted);
  }
  if (isAlone)
    return 0;
  current->mask = mask;
  current->lane = lane;
  const bool isPaired = isKnown && !current->isOutOfStep;
  current->state = isPaired ? Thread::State::InExchange : Thread::State::Adrift;
  if (isPaired)
    releaseExchange(*current);
  leave(current->state);
  current->offered = {0, madeUpBit};
  return returning(current->received);
}

void Machine::releaseExchange(const Thread &member) {
  const size_t first = member.number / warpSize * warpSize;
  uint32_t members = 0;
  for (unsigned lane = 0; lane < warpSize && first + lane < threads.size(); ++lane) {
    const Thread &thread = threads[first + lane];
    if (!(member.mask >> lane & 1) || thread.state == Thread::State::Exited)
      continue;
    if (thread.state != Thread::State::InExchange || thread.mask != member.mask ||
        thread.site->form != member.site->form)
      return;
    members |= 1U << lane;
  }
  for (uint32_t rest = members; rest != 0; rest &= rest - 1) {
    Thread &thread = threads[first + std::countr_zero(rest)];
    thread.received = exchanged(thread, members);
    thread.state = Thread::State::Ready;
  }
  // Only `__syncwarp` orders memory, but compilers move no access past a shuffle either.
  if (member.site->isWarpBarrier ||
      (scenario.onlyHarmfulRaces && member.site->combination == Combination::Read))
    ++warpMeetings[first / warpSize];
}

bool Machine::releaseAdriftLanes() {
  using State = Thread::State;
  bool releases = false;
  for (size_t first = 0; first < threads.size(); first += warpSize) {
    const auto warp = llvm::MutableArrayRef(threads).drop_front(first).take_front(warpSize);
    const auto has = [&](State state) {
      return llvm::any_of(warp, [&](const Thread &lane) { return lane.state == state; });
    };
    // The mask may name a halted lane, which may never arrive.
    if (!has(State::Adrift) || has(State::Halted))
      continue;
    releases = true;
    for (Thread &lane : warp) {
      lane.isOutOfStep = true;
      if (lane.state == State::Adrift || lane.state == State::InExchange) {
        lane.received = {0, madeUpBit};
        lane.state = State::Ready;
      }
    }
  }
  if (!releases)
    return false;
  isOutOfTurn = true;
  for (unsigned object = instrument::firstArgument; object < memory.objects.size(); ++object)
    if (const Object::Kind kind = memory.objects[object].kind;
        (kind == Object::Kind::Shared || kind == Object::Kind::Global) && mayChange(object))
      forget(object);
  return true;
}

Word Machine::exchanged(const Thread &thread, uint32_t members) const {
  const Combination combination = thread.site->combination;
  const unsigned lane = thread.number % warpSize;
  const Thread *warp = &thread - lane;
  // A lane that takes no part yields anything, so take what makes a bad index.
  constexpr Word undefined{0x7f7f7f7f};
  if (combination == Combination::Read)
    return thread.lane < warpSize && (members >> thread.lane & 1) ? warp[thread.lane].offered
                                                                  : undefined;
  // An election may choose any lane. This gives the first, and in bit 32 whether that is this one.
  if (const uint64_t first = std::countr_zero(members); combination == Combination::None)
    return {first | uint64_t{first == lane} << 32};

  Word result = {thread.offered.bits};
  uint32_t ballot = 0, matches = 0;
  for (uint32_t rest = members; rest != 0; rest &= rest - 1) {
    const unsigned other = std::countr_zero(rest);
    const Word &offered = warp[other].offered;
    result.taint |= offered.taint;
    ballot |= (offered.bits & 1) << other;
    matches |= uint32_t{offered.bits == thread.offered.bits} << other;
    if (other != lane)
      result.bits = reduce(combination, result.bits, offered.bits);
  }
  if (combination == Combination::Ballot)
    result.bits = ballot;
  else if (combination == Combination::Match)
    result.bits = matches;
  else if (combination == Combination::Uniform)
    result.bits = matches == members;
  return result;
}

} // namespace kcheck::replay::cpu
