#pragma once

#include "replay/cpu/Storage.h"

namespace kcheck::replay::cpu {

/// Who touched a byte, and how much synchronisation had happened by then.
struct Touch {
  const Site *site = nullptr;
  uint16_t block = 0, thread = 0;
  effects::Atomicity atomicity = effects::Atomicity::None;
  /// How often the thread's warp and its block had met, and how often any thread had fenced.
  uint32_t warpMeetings = 0, blockMeetings = 0, fences = 0;
  /// Equal for the blocks of one cluster.
  uint16_t cluster = 0;
};

/// Shadow memory for races. Two touches race only if nothing that could order them happened in
/// between, so it errs towards silence.
class RaceDetector {
public:
  /// Both return the earlier touch that this one races with.
  std::optional<Touch> read(const Storage &storage, uint64_t offset, const Touch &touch);
  /// `before` and `after` are the byte's contents.
  std::optional<Touch> write(const Storage &storage, uint64_t offset, const Touch &touch,
                             const Word &before, const Word &after);

  /// Whether two writes would have raced had their values differed.
  bool sawEqualWrites = false;

private:
  struct History {
    /// The latest, and two that a later atomic must not hide: another thread's, and a plain one.
    Touch write, otherWrite, plainWrite;
    /// Of two threads, so that a thread's own read cannot hide another's.
    std::array<Touch, 2> reads;
  };

  History *historyOf(const Storage &storage, uint64_t offset);

  llvm::DenseMap<std::pair<const Storage *, uint64_t>, History> histories;
};

} // namespace kcheck::replay::cpu
