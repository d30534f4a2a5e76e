#pragma once

#include "analyzer/launch/Architecture.h"
#include "replay/cpu/Endings.h"
#include "replay/cpu/Fiber.h"
#include "replay/cpu/Memory.h"
#include "replay/cpu/RaceDetector.h"
#include "replay/cpu/Suspects.h"

#include <llvm/ADT/DenseSet.h>

namespace kcheck::replay::cpu {

/// Runs the threads of a block in turn, and answers the hooks that the compiled kernel calls.
///
/// A thread that cannot be followed any further is halted. To the others it looks like a thread
/// that is slow, which a GPU allows, so all that they go on to do can still happen.
class Machine {
public:
  Machine(const Program &program, const ConcreteLaunch &launch, const Scenario &scenario,
          bool varied, Suspects &suspects, Outcome &outcome);

  enum class Threads {
    /// Only the scenario's thread, which waits for no other.
    Alone,
    Others,
    All
  };
  /// Returns why the run is incomplete, or "".
  std::string runBlock(const Index3 &block, Threads which, uint64_t steps);
  /// Lets the threads of that block go on, if they can.
  std::string proceed(uint64_t steps);
  bool sawEqualWrites() const { return races.sawEqualWrites; }
  /// What the last block left of its steps.
  int64_t spareSteps() const { return stepsLeft; }
  const Storage &storageOfArgument(unsigned index) const {
    return memory.globals[launch.arguments[index].owner];
  }

  // Machine.cpp
  uint64_t step();
  uint64_t mark(uint64_t site, uint64_t failed, Taint taint);
  uint64_t branch(uint64_t site, Taint taint);
  uint64_t require(uint64_t site, uint64_t holds, Taint taint);
  uint64_t halt(uint64_t site);
  uint64_t order(uint64_t site);

  // Accesses.cpp. The others act on the range that was checked last.
  uint64_t check(uint64_t site, uint64_t address, uint64_t object, Taint taint, uint64_t bytes);
  uint64_t read(uint64_t offset, uint64_t bytes);
  uint64_t write(uint64_t offset, uint64_t bytes, uint64_t bits, Taint taint, uint64_t object);
  uint64_t fill(uint64_t byte, Taint taint);
  uint64_t copy();

  // Suspects.cpp
  uint64_t unset(uint64_t site);
  /// Gives up the global memory, so nothing can run afterwards.
  Ending end();

  // Rounds.cpp. A round compares the words that were handed in since the last.
  uint64_t carry(uint64_t bits, Taint taint);
  uint64_t round(uint64_t site, uint64_t number);
  /// For blocks that run side by side, each on a machine of its own.
  void takeMemoryFrom(Machine &other);
  uint64_t memoryChanges() const { return changes; }
  /// The loops in which threads poll, if the block cannot go on until memory changes.
  std::vector<Fault> endlessPolls() const;

  // Meetings.cpp
  uint64_t offer(uint64_t bits, Taint taint, uint64_t object);
  uint64_t barrier(uint64_t site, uint64_t number, Taint taint, uint64_t count);
  uint64_t exchange(uint64_t site, uint64_t mask, Taint taint, uint64_t lane);

  // Convergence.cpp
  uint64_t converge(uint64_t site, uint64_t groupSize, uint64_t first, uint64_t second,
                    Taint taint);
  uint64_t finish(uint64_t site);

private:
  static constexpr unsigned warpSize = launch::warpSize, barrierCount = effects::barrierCount;
  /// Beyond this, contents are forgotten instead of being kept.
  static constexpr uint64_t longestRange = 1UL << 20;

  struct Thread {
    enum class State { New, Ready, AtBarrier, InExchange, Adrift, Converging, Exited, Halted };

    State state = State::New;
    unsigned number = 0;
    Fiber fiber;
    char *stack = nullptr;
    std::vector<Storage> locals;
    /// The meeting that it waits at, and its operands; or where it returned.
    const Site *site = nullptr;
    uint32_t mask = 0, lane = 0;
    /// Whether its warp has gone past an exchange whose lanes are not known.
    bool isOutOfStep = false;
    unsigned groupSize = warpSize;
    /// Nothing if they are made up.
    std::optional<std::array<uint64_t, 2>> sameOperands;
    Word offered{0, madeUpBit}, received;

    struct Loop {
      std::vector<uint64_t> state;
      uint64_t savedAt = 0;
      /// If its latest round had that state: the round's number, and the period.
      std::pair<uint64_t, uint64_t> repeat;
    };
    llvm::DenseMap<const Site *, Loop> loops;
    std::vector<uint64_t> carried;
    /// The `changes` at which it has polled in vain, at `site`.
    std::optional<uint64_t> polledAt;
  };

  struct Barrier {
    std::vector<Thread *> waiting;
    unsigned arrived = 0;
    /// For each warp: how many arrivals it has made, and a bit for each lane that has made one.
    std::array<uint32_t, warpSize> arrivedByWarp{}, lanes{};
    /// Zero for all threads that have not exited.
    unsigned expected = 0;
  };

  /// A range that was checked. Without storage, the access is suppressed.
  struct Range {
    const Site *site = nullptr;
    Storage *storage = nullptr;
    uint64_t object = 0, offset = 0, bytes = 0;
    /// Only if races are watched.
    Touch touch;
  };

  static void enter(void *machine);
  void runThread(Thread &thread);
  void leave(Thread::State state);
  Index3 indexOf(unsigned thread) const;
  uint64_t returning(const Word &word);

  Fault faultAt(Fault::Kind kind, const Site &site) const;
  Fault faultIn(Fault::Kind kind, const Range &range, Int offset) const;
  void record(const Fault &fault);
  /// A loop that faults in each round has shown what it can, so a repeat costs many steps.
  bool isRepeat(const Site &site, Fault::Kind kind, uint64_t object);
  /// The bit of a taint that stands for a site, or 0 if none is left.
  Taint bitFor(const Site &cause);
  void recordCauses(Taint taint);

  Storage *storageOf(const Object &object);
  bool isAllowed(const Site &access, uint64_t object) const;
  /// Null for a variable.
  const ConcreteArgument *argumentOf(uint64_t object) const;
  bool isInView(const Site &access, uint64_t object, Int offset, uint64_t bytes) const;
  void forget(uint64_t object);
  void store(const Range &range, uint64_t offset, unsigned bytes, const Word &word);
  /// Ends the turn of a thread that only waits for a cell to change.
  void notePoll(uint64_t offset, uint64_t bits);
  bool watchesRaces(const Range &range) const;
  Touch touchAt(const Site &site) const;
  void watchRead(const Range &range);
  /// What races add to the taint of some bytes that are read or written there.
  Taint racingTaint(const Range &range, uint64_t offset, uint64_t bytes);
  void recordRace(const Range &range, uint64_t offset, const std::optional<Race> &race);

  /// Returns the taint of a value that is such a fault if it matters.
  Taint suspect(const Site &site, const Fault &fault);
  const Fault &suspectBehind(Taint bit) const;
  /// Whether such reads are sought, and none of these bytes has been written.
  bool isUnset(const Range &range, uint64_t offset, uint64_t bytes) const;
  Word garbageAt(uint64_t offset, uint64_t bytes);
  void noteStored(const Range &range, uint64_t offset, unsigned bytes, const Word &word);
  /// Whether some thread may write to it.
  bool mayChange(unsigned object) const;
  void pauseIfInVain(const Site &loop, uint64_t number);

  /// How often a warp has arrived, which it does when all its lanes that are left have.
  unsigned arrivalsOf(unsigned warp, const Barrier &barrier) const;
  void releaseBarrier(Barrier &barrier);
  void releaseExchange(const Thread &member);
  /// Lets lanes go on that are Adrift: at an exchange whose mask is made up, as `__activemask()`
  /// is. What they then do must hold for every mask. So they receive made-up values, memory that
  /// threads share is forgotten, and no later exchange of their warp is paired. As that loses
  /// much, it is for when nothing else can run. Returns whether any lane goes on.
  bool releaseAdriftLanes();
  Word exchanged(const Thread &thread, uint32_t members) const;

  /// A lane that a waiting thread needs, and that is somewhere else.
  const Thread *missedBy(const Thread &thread) const;
  void recordDivergence(const Thread &thread, const Thread *other);
  void recordStuckLanes();
  void recordClosedBarrier();

  const Program &program;
  const ConcreteLaunch &launch;
  const Scenario &scenario;
  Suspects &suspects;
  Outcome &outcome;
  Memory memory;
  StackPool stacks;
  std::vector<uint64_t> slots;

  std::vector<Index3> blocks;
  /// One list for each block, as the race detector tells storages apart by address.
  std::deque<std::vector<Storage>> shared;
  std::vector<Thread> threads;
  Thread *current = nullptr;
  bool isAlone = false;
  unsigned liveThreads = 0;
  std::array<uint32_t, warpSize> liveLanes{};
  std::array<Barrier, barrierCount> barriers;
  /// Whether a barrier has taken the arrivals of some lanes of a warp, as the hardware would not.
  bool splitsWarps = false;
  const Site *haltedAt = nullptr;
  int64_t stepsLeft = 0, turnLeft = 0;

  Range source, target;
  /// What the latest accesses have read, if all were one atomic or volatile read of one value.
  struct Poll {
    uint64_t offset = 0, bits = 0;
    unsigned repeats = 0;
  } poll;
  size_t memoryTaken = 0;
  /// Where endless loops are sought: how often memory may have changed.
  uint64_t changes = 0;
  /// The site of each bit of a taint, from bit 1.
  std::vector<const Site *> causes;
  /// The faults of the scenario's thread and of the others, by site, kind and object.
  llvm::DenseSet<std::tuple<const Site *, unsigned, uint64_t>> seen;

  /// The bits that stand for Suspects, and the latest read behind each, by bit and thread.
  Taint suspicious = 0;
  llvm::DenseMap<std::pair<Taint, unsigned>, Fault> readsBy;

  RaceDetector races;
  /// Whether a thread has gone past a wait that is not followed. Threads may be out of turn then.
  bool isOutOfTurn = false;
  /// For each global storage. What is only read cannot race.
  std::vector<bool> isWritten;
  std::array<uint32_t, warpSize> warpMeetings{};
  uint32_t blockMeetings = 0;
};

} // namespace kcheck::replay::cpu
