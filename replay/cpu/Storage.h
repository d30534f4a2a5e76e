#pragma once

#include "replay/cpu/Program.h"

#include <llvm/ADT/DenseMap.h>

#include <set>

namespace kcheck::replay::cpu {

/// Up to eight bytes, with their shadow.
struct Word {
  uint64_t bits = 0;
  Taint taint = 0;
  uint64_t object = 0;
};

/// The bytes of one allocation. Only those that were written take memory.
class Storage {
public:
  /// What a range holds until it is written.
  struct Pattern {
    uint64_t begin = 0, end = ~uint64_t{0};
    unsigned elementBytes = 1;
    uint64_t value = 0;
    /// Added to `value` up to 15 times, differently in each element.
    uint64_t variation = 0;
  };

  Pattern background;
  /// These win over the background. Where two disagree, the contents are made up.
  std::vector<Pattern> views;
  /// Set when it may have been written in ways that were not followed.
  bool isForgotten = false;
  /// Whether its bytes have the unsetBit until they are written.
  bool startsUnset = false;
  /// Whether they are made up until then.
  bool startsUnknown = false;

  Word read(uint64_t offset, unsigned bytes) const;
  /// Returns how many bytes of memory that took.
  size_t write(uint64_t offset, unsigned bytes, const Word &word);

  static constexpr uint64_t pageBytes = 128;
  /// Adds the offsets at which they start.
  void addWrittenPages(std::set<uint64_t> &starts) const;

private:
  struct Shadows {
    std::array<Taint, pageBytes> taints{};
    std::array<uint32_t, pageBytes> objects{};
  };
  struct Page {
    std::array<uint8_t, pageBytes> bytes{};
    std::unique_ptr<Shadows> shadows;
  };

  Word initialByte(uint64_t offset) const;
  static size_t setByte(Page &page, uint64_t index, const Word &byte);

  llvm::DenseMap<uint64_t, std::unique_ptr<Page>> pages;
};

} // namespace kcheck::replay::cpu
