#include "replay/cpu/RaceDetector.h"

#include "analyzer/launch/Architecture.h"

namespace kcheck::replay::cpu {
namespace {

bool isSameThread(const Touch &left, const Touch &right) {
  return left.block == right.block && left.thread == right.thread;
}

bool conflicts(const Touch &earlier, const Touch &later) {
  const auto enough = earlier.block == later.block       ? effects::Atomicity::Block
                      : earlier.cluster == later.cluster ? effects::Atomicity::Cluster
                                                         : effects::Atomicity::Device;
  if (!earlier.site || isSameThread(earlier, later) ||
      std::min(earlier.atomicity, later.atomicity) >= enough || earlier.fences != later.fences)
    return false;
  if (earlier.block != later.block)
    return true;
  return earlier.blockMeetings == later.blockMeetings &&
         (earlier.thread / launch::warpSize != later.thread / launch::warpSize ||
          earlier.warpMeetings == later.warpMeetings);
}

} // namespace

RaceDetector::History *RaceDetector::historyOf(const Storage &storage, uint64_t offset) {
  constexpr size_t mostBytes = 380'000;
  if (histories.size() < mostBytes)
    return &histories[{&storage, offset}];
  const auto known = histories.find({&storage, offset});
  return known == histories.end() ? nullptr : &known->second;
}

std::optional<Touch> RaceDetector::read(const Storage &storage, uint64_t offset,
                                        const Touch &touch) {
  History *history = historyOf(storage, offset);
  if (!history)
    return std::nullopt;
  auto &[latest, other] = history->reads;
  // A reader of another block stays unordered the longest.
  if (!isSameThread(latest, touch) && (!other.site || other.block == touch.block))
    other = latest;
  latest = touch;
  for (const Touch &write : {history->write, history->otherWrite, history->plainWrite})
    if (conflicts(write, touch))
      return write;
  return std::nullopt;
}

std::optional<Touch> RaceDetector::write(const Storage &storage, uint64_t offset,
                                         const Touch &touch, const Word &before,
                                         const Word &after) {
  History *history = historyOf(storage, offset);
  if (!history)
    return std::nullopt;
  Touch earlier = std::exchange(history->write, touch);
  if (!isSameThread(earlier, touch))
    history->otherWrite = earlier;
  if (touch.atomicity == effects::Atomicity::None)
    history->plainWrite = touch;
  else if (!conflicts(earlier, touch))
    earlier = history->plainWrite;
  for (const Touch &read : history->reads)
    if (conflicts(read, touch))
      return read;
  if (!conflicts(earlier, touch) || ((before.taint | after.taint) & madeUpBit) != 0)
    return std::nullopt;
  if (before.bits != after.bits)
    return earlier;
  sawEqualWrites = true;
  return std::nullopt;
}

} // namespace kcheck::replay::cpu
