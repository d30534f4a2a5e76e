#include "replay/cpu/Endings.h"

#include "replay/cpu/Searches.h"

#include <llvm/ADT/Sequence.h>

namespace kcheck::replay::cpu {
namespace {

constexpr unsigned wordBytes = 4;

bool hasFaultBeyond(const Outcome &one, const Outcome &other) {
  return other.stopped.empty() && llvm::any_of(one.faults, [&](const Fault &fault) {
           return fault.kind != Fault::Kind::UninitializedRead &&
                  llvm::none_of(other.faults,
                                [&](const Fault &twin) { return isSame(fault, twin); });
         });
}

/// Whether some bits of a word are the garbage itself and the others do not depend on it, as
/// beside bit-fields.
bool hasOnlyPadding(llvm::ArrayRef<Ending> endings, size_t storage, uint64_t offset) {
  const auto bitsIn = [&](size_t run) {
    return static_cast<uint32_t>(endings[run].globals[storage].read(offset, wordBytes).bits);
  };
  const uint32_t padding = bitsIn(1) ^ bitsIn(2);
  return padding != 0 && padding != ~0U && llvm::all_of(llvm::seq(endings.size()), [&](size_t run) {
           return bitsIn(run) ==
                  ((bitsIn(2) & ~padding) | (garbages[run] * (~0U / 0xff) & padding));
         });
}

/// Whether garbage decides that byte. If so, adds the reads that it comes from.
bool isSpoilt(llvm::ArrayRef<Ending> endings, size_t storage, uint64_t offset, Reads &reads) {
  std::optional<std::pair<uint64_t, Taint>> agreed;
  bool differs = false;
  Reads behind;
  for (const Ending &ending : endings) {
    // Of a run that was cut short, the contents are not final.
    if (!ending.outcome.stopped.empty())
      continue;
    const Word byte = ending.globals[storage].read(offset, 1);
    for (const auto &[bit, read] : ending.reads)
      if (byte.taint & bit) {
        behind.insert(read);
        differs |= (byte.taint & madeUpBit) != 0;
      }
    if (byte.taint & madeUpBit)
      continue;
    const std::pair contents(byte.bits, byte.taint & unsetBit);
    differs |= agreed.value_or(contents) != contents;
    agreed = contents;
  }
  if (differs)
    reads.merge(behind);
  return differs;
}

} // namespace

std::optional<Reads> readsThatMatter(const ConcreteLaunch &launch, llvm::ArrayRef<Ending> endings) {
  bool differ = false;
  for (const Ending &one : endings)
    for (const Ending &other : endings)
      differ |= hasFaultBeyond(one.outcome, other.outcome);

  Reads reads;
  for (size_t storage = 0; storage < endings.front().globals.size(); ++storage) {
    const ConcreteArgument *buffer =
        storage < launch.arguments.size() ? &launch.arguments[storage] : nullptr;
    if (buffer && buffer->role == launch::Role::Scratch)
      continue;
    const bool mayBePadded =
        !buffer || buffer->element.kind == launch::ElementType::Kind::Aggregate;
    std::set<uint64_t> pages;
    for (const Ending &ending : endings)
      ending.globals[storage].addWrittenPages(pages);
    for (const uint64_t page : pages)
      for (uint64_t word = page; word < page + Storage::pageBytes; word += wordBytes)
        if (!mayBePadded || !hasOnlyPadding(endings, storage, word))
          for (uint64_t at = word; at < word + wordBytes; ++at)
            differ |= isSpoilt(endings, storage, at, reads);
  }
  return differ ? std::optional(reads) : std::nullopt;
}

} // namespace kcheck::replay::cpu
