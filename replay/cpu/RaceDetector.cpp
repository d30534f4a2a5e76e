#include "replay/cpu/RaceDetector.h"

#include "analyzer/launch/Architecture.h"

namespace kcheck::replay::cpu {
namespace {

using effects::AccessKind;
using effects::Atomicity;
using effects::Ordering;
using launch::warpSize;
using Lack = effects::FaultDetail::Lack;

bool isSameThread(const Touch &left, const Touch &right) {
  return left.block == right.block && left.thread == right.thread;
}

} // namespace

Touch RaceDetector::begin(Touch touch) {
  touch.time = time;
  if (const std::optional<effects::Queue> queue = touch.site->queue) {
    ThreadState &thread = blocks[touch.block].threads[touch.thread];
    copies.push_back({touch.site, thread.groups[static_cast<size_t>(*queue)], std::nullopt});
    thread.pending.push_back(touch.copy = copies.size());
  }
  return touch;
}

void RaceDetector::complete(const Touch &now, const Ordering &wait) {
  ThreadState &thread = blocks[now.block].threads[now.thread];
  std::erase_if(thread.pending, [&](uint32_t number) {
    Copy &copy = copies[number - 1];
    const bool isOldEnough = wait.kind != Ordering::Kind::WaitForGroups || !wait.pending ||
                             copy.group + *wait.pending < thread.groups[size_t(wait.queue)];
    if (copy.site->queue != wait.queue || !isOldEnough ||
        (wait.onlyReads && copy.site->accessKind != AccessKind::Read))
      return false;
    copy.completion = now;
    copy.completion->time = time;
    return true;
  });
}

void RaceDetector::pass(const Touch &now, const Ordering &ordering) {
  BlockState &block = blocks[now.block];
  switch (ordering.kind) {
  case Ordering::Kind::Commit: ++block.threads[now.thread].groups[size_t(ordering.queue)]; break;
  case Ordering::Kind::WaitForGroups:
  case Ordering::Kind::WaitForAll: complete(now, ordering); break;
  case Ordering::Kind::ProxyFence: block.proxyFencedAt = ++time; break;
  case Ordering::Kind::WaitForMatrices: break;
  case Ordering::Kind::HandOver: complete(now, ordering); [[fallthrough]];
  case Ordering::Kind::Release:
    block.threads[now.thread].releasedAt = ++time;
    block.blockMeetings = now.blockMeetings;
    block.warpMeetings[now.thread / warpSize] = now.warpMeetings;
    break;
  }
}

void RaceDetector::passAll(const Touch &now) {
  pass(now, {Ordering::Kind::WaitForAll, effects::Queue::Bulk});
  pass(now, {Ordering::Kind::HandOver});
  pass(now, {Ordering::Kind::ProxyFence});
}

bool RaceDetector::isReleased(const Touch &touch) const {
  const BlockState &block = blocks[touch.block];
  const auto thread = block.threads.find(touch.thread);
  return (thread != block.threads.end() && thread->second.releasedAt > touch.time) ||
         block.blockMeetings > touch.blockMeetings ||
         block.warpMeetings[touch.thread / warpSize] > touch.warpMeetings;
}

bool RaceDetector::isAtomicEnough(const Touch &earlier, const Touch &later) const {
  const Atomicity enough = earlier.block == later.block       ? Atomicity::Block
                           : earlier.cluster == later.cluster ? Atomicity::Cluster
                                                              : Atomicity::Device;
  // PTX makes a volatile access a relaxed one, and a stale look before an atomic does no harm.
  const auto suffices = [&](const Site &site, const Site &other) {
    return site.atomicity >= enough ||
           (onlyHarmful &&
            (site.isVolatile || (site.accessKind == AccessKind::Read && other.isIdempotent)));
  };
  return suffices(*earlier.site, *later.site) && suffices(*later.site, *earlier.site);
}

std::optional<Race> RaceDetector::conflict(const Touch &earlier, const Touch &later) const {
  if (!earlier.site || isAtomicEnough(earlier, later))
    return std::nullopt;
  const bool isOwn = isSameThread(earlier, later);
  if (earlier.copy != 0 && !copies[earlier.copy - 1].completion) {
    if (isOwn && later.copy != 0 && earlier.site->accessKind == later.site->accessKind)
      return std::nullopt;
    return Race{earlier, earlier.block == later.block ? Lack::Wait : Lack::Order};
  }
  const Touch &end = earlier.copy != 0 ? *copies[earlier.copy - 1].completion : earlier;
  const bool haveMet =
      end.block == later.block && (end.blockMeetings != later.blockMeetings ||
                                   (end.thread / warpSize == later.thread / warpSize &&
                                    end.warpMeetings != later.warpMeetings));
  if (isOwn || haveMet || isReleased(end))
    return std::nullopt;
  const bool waitedTooLate = end.block == later.block && end.blockMeetings != earlier.blockMeetings;
  return Race{earlier, waitedTooLate ? Lack::Wait : Lack::Order};
}

RaceDetector::History *RaceDetector::historyOf(const Storage &storage, uint64_t offset) {
  constexpr size_t mostPages = 32'000;
  const std::pair key(&storage, offset / pageBytes);
  auto known = pages.find(key);
  if (known == pages.end() && pages.size() < mostPages)
    known = pages.try_emplace(key, std::make_unique<Page>()).first;
  return known == pages.end() ? nullptr : &(*known->second)[offset % pageBytes];
}

std::optional<Race> RaceDetector::read(const Storage &storage, uint64_t offset, const Touch &touch,
                                       bool isShared) {
  History *history = historyOf(storage, offset);
  if (!history)
    return std::nullopt;
  const Touch &last = history->write;
  if (last.site && isShared && touch.site->isBulkCopy && !last.site->isBulkCopy && last.copy == 0 &&
      blocks[touch.block].proxyFencedAt <= last.time)
    return Race{last, Lack::ProxyFence};
  // It reads back its own value, unless the writes race.
  if (onlyHarmful && last.site && last.copy == 0 && last.site->atomicity == Atomicity::None &&
      isSameThread(last, touch) && last.blockMeetings == touch.blockMeetings &&
      last.warpMeetings == touch.warpMeetings)
    return std::nullopt;
  auto &[latest, other] = history->reads;
  // A reader of another block stays unordered the longest.
  if (!isSameThread(latest, touch) && (!other.site || other.block == touch.block))
    other = latest;
  latest = touch;
  for (const Touch &write : {last, history->otherWrite, history->plainWrite})
    if (const std::optional<Race> race = conflict(write, touch)) {
      if (!(onlyHarmful && write.isSilent))
        return race;
      sawEqualWrites = true;
    }
  return std::nullopt;
}

std::optional<Race> RaceDetector::write(const Storage &storage, uint64_t offset, Touch touch,
                                        const Word &before, const Word &after) {
  History *history = historyOf(storage, offset);
  if (!history)
    return std::nullopt;
  const bool isMadeUp = ((before.taint | after.taint) & madeUpBit) != 0;
  touch.isSilent = !isMadeUp && before.bits == after.bits;
  Touch earlier = std::exchange(history->write, touch);
  if (!isSameThread(earlier, touch))
    history->otherWrite = earlier;
  if (touch.site->atomicity == Atomicity::None)
    history->plainWrite = touch;
  else if (!conflict(earlier, touch))
    earlier = history->plainWrite;
  std::optional<Race> race = conflict(earlier, touch);
  sawEqualWrites |= race && touch.isSilent;
  if (touch.isSilent || (isMadeUp && !trustsValues))
    race.reset();
  // Whether a read is harmed is yet to be seen, so it must not hide a write that is.
  for (const Touch &read : history->reads)
    if (const std::optional<Race> withRead = conflict(read, touch)) {
      sawEqualWrites |= onlyHarmful && touch.isSilent;
      if (!onlyHarmful || !(race || touch.isSilent))
        return withRead;
    }
  return race;
}

} // namespace kcheck::replay::cpu
