// The reads of Suspects, from where they are made to where their values arrive.

#include "replay/cpu/Machine.h"

#include <llvm/ADT/StableHashing.h>

namespace kcheck::replay::cpu {
namespace {

Suspects::Read keyOf(const Touch &touch, uint64_t offset) {
  const uint16_t thread = touch.site->accessKind == effects::AccessKind::Read ? touch.thread : 0;
  return {touch.site, uint32_t{touch.block} << 16 | thread, touch.blockMeetings, offset};
}

} // namespace

Taint Machine::suspect(const Site &site, const Fault &fault) {
  const Taint bit = bitFor(site);
  suspicious |= bit;
  // The thread that uses the value has most often read it, and last.
  readsBy.try_emplace({bit, ~0U}, fault);
  readsBy[{bit, current->number}] = fault;
  return bit;
}

const Fault &Machine::suspectBehind(Taint bit) const {
  const auto own = readsBy.find({bit, current->number});
  return (own != readsBy.end() ? own : readsBy.find({bit, ~0U}))->second;
}

uint64_t Machine::unset(uint64_t site) {
  const Site &here = program.sites[site];
  if (scenario.sought != Fault::Kind::UninitializedRead)
    return returning({});
  return returning({suspects.garbage * (~uint64_t{0} / 0xff),
                    suspect(here, faultAt(Fault::Kind::UninitializedRead, here))});
}

bool Machine::isUnset(const Range &range, uint64_t offset, uint64_t bytes) const {
  for (uint64_t at = 0; at < bytes; ++at)
    if (!(range.storage->read(range.offset + offset + at, 1).taint & unsetBit))
      return false;
  return scenario.sought == Fault::Kind::UninitializedRead &&
         isInView(*range.site, range.object, range.offset + offset, bytes);
}

Word Machine::garbageAt(uint64_t offset, uint64_t bytes) {
  Fault fault = faultIn(Fault::Kind::UninitializedRead, source, source.offset + offset);
  fault.accessBytes = bytes;
  return {suspects.garbage * (~uint64_t{0} / 0xff), suspect(*source.site, fault)};
}

void Machine::noteStored(const Range &range, uint64_t offset, unsigned bytes, const Word &word) {
  const ConcreteArgument *buffer = argumentOf(range.object);
  if (memory.objects[range.object].kind != Object::Kind::Global ||
      (buffer && buffer->role == launch::Role::Scratch && !scenario.findRaces))
    return;
  if (scenario.findRaces || (word.taint & madeUpBit))
    return recordCauses(word.taint & suspicious);
  for (Taint rest = word.taint & suspicious; rest != 0; rest &= rest - 1) {
    const size_t site = causes[std::countr_zero(rest) - 1] - program.sites.data();
    suspects.stored.try_emplace(site, Suspects::Stored{suspectBehind(rest & -rest)})
        .first->second.digest +=
        llvm::stable_hash_combine(offset, word.bits & llvm::maskTrailingOnes<uint64_t>(bytes * 8));
  }
}

Ending Machine::end() {
  Ending ending{std::move(memory.globals), {}, outcome};
  for (const auto [index, cause] : llvm::enumerate(causes))
    if (const Taint bit = Taint{2} << index; bit & suspicious)
      ending.reads.emplace_back(bit, cause->instruction);
  return ending;
}

void Machine::watchRead(const Range &range) {
  const bool isShared = memory.objects[range.object].kind == Object::Kind::Shared;
  for (uint64_t at = range.offset; at < range.offset + std::min(range.bytes, longestRange); ++at)
    recordRace(range, at, races.read(*range.storage, at, range.touch, isShared));
}

Taint Machine::racingTaint(const Range &range, uint64_t offset, uint64_t bytes) {
  if (!suspects.followsRaces || !range.touch.site)
    return 0;
  for (uint64_t at = offset; at < offset + bytes; ++at)
    // A word that is wider than the write holds several fields, and that one may be discarded.
    if (const auto found = suspects.racing.find(keyOf(range.touch, at));
        found != suspects.racing.end() && found->second.width >= bytes)
      return suspect(*range.site, found->second.fault);
  return 0;
}

void Machine::recordRace(const Range &range, uint64_t offset, const std::optional<Race> &race) {
  if (!race)
    return;
  const Touch &other = race->earlier;
  const bool otherReads = other.site->accessKind == effects::AccessKind::Read;
  // The reader if there is one, or else the later writer.
  const Touch &followed = otherReads ? other : range.touch;
  const Touch &writer = otherReads ? range.touch : other;
  const bool mayBeHarmless = scenario.onlyHarmfulRaces &&
                             (followed.site->accessKind == effects::AccessKind::Read
                                  ? followed.site->isFollowed
                                  : memory.objects[range.object].kind == Object::Kind::Shared);
  constexpr size_t mostSuspects = 20'000;
  const uint64_t pair = (other.site - program.sites.data()) << 32 | range.object;
  if (mayBeHarmless
          ? suspects.racing.size() >= mostSuspects
          : !seen.insert({range.site, static_cast<unsigned>(Fault::Kind::Race) * 2, pair}).second)
    return;
  Fault fault = faultIn(Fault::Kind::Race, range, range.offset);
  fault.otherSite = other.site->instruction;
  fault.otherBlock = blocks[other.block];
  fault.otherThread = indexOf(other.thread);
  fault.detail.lack = race->lack;
  fault.detail.contestedByte = offset;
  if (mayBeHarmless)
    suspects.racing.try_emplace(keyOf(followed, offset),
                                Suspects::Racing{std::move(fault), followed.site->isFollowed
                                                                       ? writer.width
                                                                       : followed.width});
  else
    record(fault);
}

} // namespace kcheck::replay::cpu
