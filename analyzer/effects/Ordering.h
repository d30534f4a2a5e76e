#pragma once

#include <cstdint>
#include <optional>

namespace llvm {
class Instruction;
} // namespace llvm

/// What orders the accesses of a lowered kernel, besides block barriers.
namespace kcheck::effects {

/// `__syncwarp`. Votes and shuffles order no memory.
bool isWarpBarrier(const llvm::Instruction &instruction);

/// A thread commits its asynchronous copies in groups, and waits for those of each queue apart.
enum class Queue { Plain, Bulk };

/// Of a copy that completes at a wait of the thread that began it.
std::optional<Queue> queueOf(const llvm::Instruction &access);

/// Whether a copy goes through the async proxy, which sees ordinary writes only after a fence.
bool isBulkCopy(const llvm::Instruction &access);

struct Ordering {
  enum class Kind {
    /// May publish the thread's accesses, or those of others to it: a fence, or an mbarrier.
    Release,
    ProxyFence,
    Commit,
    /// For all committed groups but the newest few.
    WaitForGroups,
    /// Also for copies that are in no group yet.
    WaitForAll,
    /// Lets an mbarrier follow the copies so far.
    HandOver,
    /// For `wgmma`.
    WaitForMatrices,
  };
  Kind kind = Kind::Release;
  Queue queue = Queue::Plain;
  /// How many groups may stay pending. Nothing if it is no constant.
  std::optional<uint64_t> pending;
  /// Whether it waits only until the copies have read their sources.
  bool onlyReads = false;
};

/// Takes a call of CallKind::Ordering apart.
Ordering orderingOf(const llvm::Instruction &call);

} // namespace kcheck::effects
