#pragma once

#include <cstdint>

namespace llvm {
class Value;
} // namespace llvm

namespace kcheck::effects {

struct Access;

/// The bytes of a struct in a variable that an access touches, if a pointer into a member array
/// stays in that array. It decides only which stored values are followed: the model holds a load
/// that does meet another member's store to any value.
struct Member {
  /// Null if they are not known.
  const llvm::Value *variable = nullptr;
  int64_t begin = 0, end = 0;

  bool mayOverlap(const Member &other) const {
    return !variable || variable != other.variable || (begin < other.end && other.begin < end);
  }
};

Member memberOf(const Access &access);

} // namespace kcheck::effects
