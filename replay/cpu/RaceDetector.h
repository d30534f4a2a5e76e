#pragma once

#include "replay/cpu/Storage.h"

#include <llvm/ADT/DenseMap.h>

#include <optional>

namespace kcheck::replay::cpu {

/// Who touched a byte, and how much synchronisation had happened by then.
struct Touch {
  const Site *site = nullptr;
  /// At most two blocks run.
  uint16_t block = 0, thread = 0;
  /// How often the thread's warp and its block had met.
  uint32_t warpMeetings = 0, blockMeetings = 0;
  /// Equal for the blocks of one cluster.
  uint16_t cluster = 0;
  /// The size of the access, up to that of a Word.
  uint8_t width = 0;

  // The detector fills the rest.
  /// Whether a write left the byte as it was.
  bool isSilent = false;
  /// How many fences had been passed.
  uint32_t time = 0;
  /// The asynchronous copy that it belongs to, from 1.
  uint32_t copy = 0;
};

struct Race {
  Touch earlier;
  effects::FaultDetail::Lack lack = effects::FaultDetail::Lack::Order;
};

/// Shadow memory for races. Two touches race only if nothing that could order them happened in
/// between, so it errs towards silence.
class RaceDetector {
public:
  /// `onlyHarmful` is as in a Scenario. With `trustsValues`, values that are made up differ.
  RaceDetector(bool onlyHarmful, bool trustsValues)
      : onlyHarmful(onlyHarmful), trustsValues(trustsValues) {}

  /// Stamps an access, once for all its bytes.
  Touch begin(Touch touch);
  std::optional<Race> read(const Storage &storage, uint64_t offset, const Touch &touch,
                           bool isShared);
  /// `before` and `after` are the byte's contents.
  std::optional<Race> write(const Storage &storage, uint64_t offset, Touch touch,
                            const Word &before, const Word &after);
  /// The thread passes a fence or a wait.
  void pass(const Touch &now, const effects::Ordering &ordering);
  /// It may have passed any.
  void passAll(const Touch &now);

  /// Whether a write would have raced had it changed anything.
  bool sawEqualWrites = false;

private:
  struct History {
    /// The latest, and two that a later atomic must not hide: another thread's, and a plain one.
    Touch write, otherWrite, plainWrite;
    /// Of two threads, so that a thread's own read cannot hide another's.
    std::array<Touch, 2> reads;
  };
  struct Copy {
    const Site *site;
    /// How many groups its thread had committed before.
    uint32_t group;
    /// The wait for it.
    std::optional<Touch> completion;
  };
  struct ThreadState {
    uint32_t releasedAt = 0;
    std::array<uint32_t, 2> groups{};
    std::vector<uint32_t> pending;
  };
  /// When its threads last fenced.
  struct BlockState {
    llvm::DenseMap<unsigned, ThreadState> threads;
    uint32_t blockMeetings = 0, proxyFencedAt = 0;
    std::array<uint32_t, 32> warpMeetings{};
  };

  History *historyOf(const Storage &storage, uint64_t offset);
  /// Whether a fence may have published it: its own thread's, or one behind a barrier.
  bool isReleased(const Touch &touch) const;
  bool isAtomicEnough(const Touch &earlier, const Touch &later) const;
  std::optional<Race> conflict(const Touch &earlier, const Touch &later) const;
  void complete(const Touch &now, const effects::Ordering &wait);

  const bool onlyHarmful, trustsValues;
  static constexpr uint64_t pageBytes = 16;
  using Page = std::array<History, pageBytes>;
  llvm::DenseMap<std::pair<const Storage *, uint64_t>, std::unique_ptr<Page>> pages;
  std::array<BlockState, 2> blocks;
  std::vector<Copy> copies;
  uint32_t time = 0;
};

} // namespace kcheck::replay::cpu
