#include "analyzer/effects/Protocols.h"
#include "replay/cpu/Machine.h"
#include "replay/instrument/Objects.h"

#include <llvm/IR/Instruction.h>

namespace kcheck::replay::cpu {
namespace {

using effects::AccessKind;

/// Beyond this, contents are forgotten instead of being kept.
constexpr size_t mostMemory = 128UL << 20;

Int offsetIn(const Object &object, uint64_t address, bool isNarrow) {
  const uint64_t distance = address - object.address;
  // An address below shared memory wraps in the 32 bits that kernels keep it in.
  if (isNarrow || (object.kind == Object::Kind::Shared && address >> 31 == 1))
    return static_cast<int32_t>(distance);
  return distance < object.bytes ? Int{distance} : Int{static_cast<int64_t>(distance)};
}

/// Whether an offset may be due to a rank that the kernel has put into an address without `mapa`.
bool mayNameOtherBlock(const Site &access, Int offset, const Index3 &cluster) {
  const Int blocks = Int{cluster[0]} * cluster[1] * cluster[2];
  const Int ranks = (magnitude(offset) + effects::bytesPerRank / 2) / effects::bytesPerRank;
  return ranks != 0 && ranks < blocks && effects::mayReachOtherBlocks(*access.instruction);
}

} // namespace

Storage *Machine::storageOf(const Object &object) {
  switch (object.kind) {
  case Object::Kind::Global: return &memory.globals[object.storage];
  case Object::Kind::Shared: return &shared.back()[object.storage];
  case Object::Kind::Local: return &current->locals[object.storage];
  default: return nullptr;
  }
}

void Machine::forget(uint64_t object) {
  ++changes;
  if (object == instrument::noObject || object >= memory.objects.size()) {
    for (uint64_t each = instrument::firstArgument; each < memory.objects.size(); ++each)
      forget(each);
  } else if (Storage *storage = storageOf(memory.objects[object])) {
    storage->isForgotten = true;
  }
}

Fault Machine::faultIn(Fault::Kind kind, const Range &range, Int offset) const {
  Fault fault = faultAt(kind, *range.site);
  const uint64_t firstVariable = instrument::firstArgument + launch.parameterCount;
  fault.argument = memory.argumentOf(range.object);
  if (!fault.argument && range.object >= firstVariable)
    fault.variable = program.variables[range.object - firstVariable].value;
  fault.byteOffset = offset;
  fault.accessBytes = range.bytes;
  fault.objectBytes = memory.objects[range.object].bytes;
  return fault;
}

bool Machine::isAllowed(const Site &access, uint64_t object) const {
  const effects::Residence residence = memory.objects[object].residence;
  return memory.objects[object].kind == Object::Kind::Null ||
         access.rule.permission(residence) == effects::Permission::Allowed;
}

const ConcreteArgument *Machine::argumentOf(uint64_t object) const {
  const std::optional<unsigned> index = memory.argumentOf(object);
  return index ? &launch.arguments[*index] : nullptr;
}

bool Machine::isInView(const Site &access, uint64_t object, Int offset, uint64_t bytes) const {
  const ConcreteArgument *view = argumentOf(object);
  if (!view || !view->isPartial)
    return true;
  return view->holds(offset, access.isDense ? std::min(bytes, longestRange) : 1) &&
         view->holds(offset + bytes - 1, 1);
}

uint64_t Machine::check(uint64_t site, uint64_t address, uint64_t object, Taint taint,
                        uint64_t bytes) {
  --turnLeft;
  const Site &access = program.sites[site];
  const bool writes = access.accessKind != AccessKind::Read;
  if (object >= memory.objects.size())
    object = instrument::noObject;
  Range &range = writes ? target : source;
  if (range.site != &access || (writes && access.accessKind != AccessKind::Atomic))
    poll = {};
  range = {&access, nullptr, object, 0, bytes};
  if (access.accessKind == AccessKind::Atomic)
    source = range;
  if (access.orders && scenario.findRaces)
    races.pass(touchAt(access), {});

  if (taint != 0) {
    // An address counts only if the access surely touches something.
    if (bytes != 0 && !((taint & madeUpBit) && access.hasVariableSize))
      recordCauses(taint);
    if (taint & madeUpBit) {
      if (writes)
        forget(access.staticObject);
      return 0;
    }
  }
  if (bytes == 0)
    return 0;
  const Object &within = memory.objects[object];
  const Int offset = offsetIn(within, address, access.narrowPointer);
  if (within.kind == Object::Kind::Undescribed ||
      (within.kind == Object::Kind::Shared && launch.cluster &&
       mayNameOtherBlock(access, offset, *launch.cluster))) {
    if (writes)
      halt(site);
    // The run is incomplete, but what does not depend on this value can still be seen to fault.
    haltedAt = &access;
    return 0;
  }

  if (!isAllowed(access, object)) {
    if (!isRepeat(access, Fault::Kind::InvalidOperand, object))
      record(faultIn(Fault::Kind::InvalidOperand, range, offset));
    if (writes)
      forget(object);
    return 0;
  }
  const bool isOutside = offset < 0 || offset + bytes > within.bytes;
  const bool isMisaligned =
      ((within.address + static_cast<uint64_t>(offset)) & (access.alignment - 1)) != 0;
  if (isOutside || isMisaligned) {
    if (isOutside && !isRepeat(access, Fault::Kind::OutOfBounds, object))
      record(faultIn(Fault::Kind::OutOfBounds, range, offset));
    if (isMisaligned && !isRepeat(access, Fault::Kind::Misaligned, object))
      record(faultIn(Fault::Kind::Misaligned, range, offset));
    // What it was meant to write is missing, so whatever reads that merely follows from it.
    if (writes && !isOutside)
      forget(object);
    return 0;
  }

  if (!isInView(access, object, offset, bytes) &&
      !isRepeat(access, Fault::Kind::OutsideView, object))
    record(faultIn(Fault::Kind::OutsideView, range, offset));
  range.storage = storageOf(within);
  range.offset = static_cast<uint64_t>(offset);
  if (watchesRaces(range)) {
    constexpr int64_t stepsForAByte = 8;
    turnLeft -= stepsForAByte * static_cast<int64_t>(std::min(bytes, longestRange));
    range.touch = races.begin(touchAt(access));
    range.touch.width = std::min<uint64_t>(bytes, sizeof(Word::bits));
    if (!writes && !suspects.followsRaces)
      watchRead(range);
  }
  if (access.accessKind == AccessKind::Atomic)
    source = range;
  return 0;
}

uint64_t Machine::read(uint64_t offset, uint64_t bytes) {
  --turnLeft;
  if (!source.storage)
    return returning({0, madeUpBit});
  Word word = source.storage->read(source.offset + offset, bytes);
  // What is garbage only in part may well be discarded in part.
  if (word.taint & unsetBit)
    word = isUnset(source, offset, bytes) ? garbageAt(offset, bytes) : Word{0, madeUpBit};
  word.taint |= racingTaint(source, source.offset + offset, bytes);
  if (source.site->atomicity != effects::Atomicity::None || source.site->instruction->isVolatile())
    notePoll(source.offset + offset, word.bits);
  return returning(word);
}

void Machine::notePoll(uint64_t offset, uint64_t bits) {
  constexpr unsigned mostRepeats = 128;
  poll = {offset, bits, poll.offset == offset && poll.bits == bits ? poll.repeats + 1 : 0};
  if (poll.repeats < mostRepeats)
    return;
  poll = {};
  turnLeft = std::min<int64_t>(turnLeft, 0);
}

void Machine::store(const Range &range, uint64_t offset, unsigned bytes, const Word &word) {
  --turnLeft;
  Storage &storage = *range.storage;
  offset += range.offset;
  if (scenario.sought == Fault::Kind::EndlessLoop) {
    const Word old = storage.read(offset, bytes);
    changes += ((old.taint | word.taint) & madeUpBit) != 0 ||
               ((old.bits ^ word.bits) & llvm::maskTrailingOnes<uint64_t>(bytes * 8)) != 0;
  }
  if (word.taint & suspicious)
    noteStored(range, offset, bytes, word);
  if (watchesRaces(range) && !suspects.followsRaces)
    for (unsigned at = 0; at < bytes; ++at)
      recordRace(range, offset + at,
                 races.write(storage, offset + at, range.touch, storage.read(offset + at, 1),
                             {word.bits >> at * 8 & 0xff, word.taint}));
  const size_t taken = storage.write(
      offset, bytes, {word.bits, word.taint | racingTaint(range, offset, bytes), word.object});
  memoryTaken += taken;
  if (taken != 0 && memoryTaken > mostMemory)
    storage.isForgotten = true;
}

uint64_t Machine::write(uint64_t offset, uint64_t bytes, uint64_t bits, Taint taint,
                        uint64_t object) {
  if (target.storage)
    store(target, offset, bytes, {bits, taint, object});
  return 0;
}

uint64_t Machine::fill(uint64_t byte, Taint taint) {
  if (target.storage && target.bytes > longestRange)
    target.storage->isForgotten = true;
  else if (target.storage)
    for (uint64_t at = 0; at < target.bytes; ++at)
      store(target, at, 1, {byte, taint});
  return 0;
}

uint64_t Machine::copy() {
  if (!target.storage || !source.storage || target.bytes > longestRange)
    return fill(0, madeUpBit);
  const bool backwards = target.offset > source.offset;
  // Padding is copied as it is, and counts only where it is read.
  const bool keepsUnset = scenario.sought == Fault::Kind::UninitializedRead &&
                          memory.objects[target.object].kind != Object::Kind::Global;
  if (scenario.sought && !keepsUnset && isUnset(source, 0, target.bytes)) {
    const Word garbage = garbageAt(0, target.bytes);
    return fill(garbage.bits, garbage.taint);
  }
  for (uint64_t i = 0; i < target.bytes; ++i) {
    const uint64_t at = backwards ? target.bytes - 1 - i : i;
    Word byte = source.storage->read(source.offset + at, 1);
    byte.taint = (byte.taint & unsetBit) && !keepsUnset
                     ? madeUpBit
                     : byte.taint | racingTaint(source, source.offset + at, 1);
    store(target, at, 1, byte);
  }
  return 0;
}

bool Machine::watchesRaces(const Range &range) const {
  if (!scenario.findRaces || isOutOfTurn || !range.site->isDense)
    return false;
  const Object &object = memory.objects[range.object];
  return object.kind == Object::Kind::Shared ||
         (object.kind == Object::Kind::Global && isWritten[object.storage]);
}

Touch Machine::touchAt(const Site &site) const {
  bool isInFirstCluster = true;
  for (const auto [first, own, size] :
       llvm::zip(blocks.front(), blocks.back(), launch.cluster.value_or(Index3{1, 1, 1})))
    isInFirstCluster &= first / size == own / size;
  return {&site,
          static_cast<uint16_t>(blocks.size() - 1),
          static_cast<uint16_t>(current->number),
          warpMeetings[current->number / warpSize],
          blockMeetings,
          static_cast<uint16_t>(isInFirstCluster ? 0 : 1)};
}

} // namespace kcheck::replay::cpu
