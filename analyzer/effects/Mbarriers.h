#pragma once

#include <cstdint>
#include <optional>

namespace llvm {
class Instruction;
class Loop;
class Value;
} // namespace llvm

namespace kcheck::effects {

/// The value of the `_` that straightenWaits() leaves as the result of a wait which is retried.
constexpr uint64_t retriedSink = 1;

enum class MbarrierAction {
  Init,
  Invalidate,
  Arrive,
  Expect,
  ExpectAndArrive,
  /// Acquires, if the phase with that parity is complete.
  TestParity,
  /// Any other test: it changes nothing.
  Look,
  Other,
};

struct MbarrierOperation {
  MbarrierAction action = MbarrierAction::Other;
  /// An i32: arrivals, bytes or a parity.
  const llvm::Value *number = nullptr;
  /// Whether a test is repeated until it succeeds.
  bool isRetried = false;
};

/// Of a call of CallKind::Ordering. The instruction before it is the access to the mbarrier.
std::optional<MbarrierOperation> mbarrierOperationOf(const llvm::Instruction &call);

/// Whether a loop touches nothing else, and no thread goes on from it before that test succeeded.
bool retries(const llvm::Loop &loop, const llvm::Instruction &test);

} // namespace kcheck::effects
