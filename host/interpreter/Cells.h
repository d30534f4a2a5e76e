#pragma once

#include "host/interpreter/Value.h"

#include <map>

namespace kcheck::host {

/// The values in a stretch of bytes. What no run covers is unwritten.
class Cells {
public:
  /// More than any object has, so that a run can cover one whose size is symbolic.
  static constexpr uint64_t everything = uint64_t{1} << 62;

  /// `count` times one value of `size` bytes, which is no bundle.
  struct Run {
    uint64_t size = 1, count = 1;
    Value value;

    uint64_t bytes() const { return size * count; }
    bool operator==(const Run &) const = default;
  };

  static Cells of(const Value &value, uint64_t size);
  static Cells filledWith(const Value &value, uint64_t size = 1, uint64_t bytes = everything);

  Value read(uint64_t offset, uint64_t size) const;
  void write(uint64_t offset, uint64_t size, const Value &value);
  /// With its offsets counted from `offset`.
  Cells slice(uint64_t offset, uint64_t bytes) const;
  /// Replaces `bytes` bytes by a slice.
  void paste(uint64_t offset, uint64_t bytes, const Cells &slice);

  /// By offset.
  const std::map<uint64_t, Run> &runs() const { return byOffset; }
  bool operator==(const Cells &) const = default;

private:
  std::map<uint64_t, Run>::const_iterator firstReaching(uint64_t offset) const;
  void clear(uint64_t offset, uint64_t bytes);
  /// Into free space.
  void add(uint64_t offset, const Run &run);
  /// Adds the bytes `from` to `to` of a run.
  void addPart(uint64_t offset, const Run &run, uint64_t from, uint64_t to);

  std::map<uint64_t, Run> byOffset;
};

} // namespace kcheck::host
