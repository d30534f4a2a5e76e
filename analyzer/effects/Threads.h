#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace llvm {
class Function;
class IRBuilderBase;
class Instruction;
class Value;
} // namespace llvm

/// Who a thread is and how it meets others, as the instructions of a lowered kernel say.
namespace kcheck::effects {

struct Register {
  /// Those of clusters that are not here are computed from ClusterSize.
  enum class Kind {
    ThreadIndex,
    BlockSize,
    BlockIndex,
    GridSize,
    ClusterSize,
    /// 1 if the launch or the kernel states a cluster, even of one block.
    HasCluster,
    DynamicSharedBytes,
    /// Static and dynamic, rounded up to whole units.
    TotalSharedBytes,
  };

  Kind kind;
  /// 0 if it has none.
  unsigned axis;
};

/// What a call of CallKind::Register reads.
std::optional<Register> registerOf(const llvm::Instruction &instruction);

/// What threads that meet make of the values that they bring.
enum class Combination {
  /// There is no result, or it is not modelled.
  None,
  /// The value of one lane.
  Read,
  Uniform,
  Ballot,
  Match,
  Add,
  Min,
  Max,
  UnsignedMin,
  UnsignedMax,
  And,
  Or,
  Xor,
};

inline constexpr unsigned barrierCount = 16;

struct Barrier {
  llvm::Value *number = nullptr;
  /// Null if it waits for every thread of the block that has not exited.
  llvm::Value *count = nullptr;
  /// An i1, null unless it has a result.
  llvm::Value *vote = nullptr;
  Combination combination = Combination::None;
  /// False if the thread only arrives.
  bool waits = true;
  /// Whether all threads that it waits for must execute this very instruction.
  bool isAligned = false;
};

/// Takes a call of CallKind::Barrier apart.
std::optional<Barrier> barrierOf(const llvm::Instruction &instruction);

/// A meeting of the lanes that a mask names.
struct Exchange {
  llvm::Value *mask = nullptr;
  /// Null for Combination::None.
  llvm::Value *value = nullptr;
  /// For Combination::Read: from 0 to 31.
  llvm::Value *lane = nullptr;
  Combination combination = Combination::None;
  /// Lanes meet, also at different instructions, only if these have the same form.
  const llvm::Function *form = nullptr;
};

/// Takes a call of CallKind::Shuffle or CallKind::Warp apart. Nothing if it waits for no lane.
std::optional<Exchange> exchangeOf(const llvm::Instruction &instruction);

/// Whether a call of CallKind::Ordering may wait for what other threads write.
bool waitsForOthers(const llvm::Instruction &instruction);

/// Whether an access names the shared memory of the whole cluster, not only of its own block.
bool mayReachOtherBlocks(const llvm::Instruction &instruction);

// For code that is built to run on a GPU.

void emitExit(llvm::IRBuilderBase &builder);
/// Whether a condition holds in any lane. The whole warp must execute it.
llvm::Value *emitAnyLane(llvm::IRBuilderBase &builder, llvm::Value *condition);
/// Makes the kernel run in clusters of this size, on a grid that counts blocks.
void fixCluster(llvm::Function &kernel, const std::array<uint64_t, 3> &size);
/// Tells the back end that no block is larger.
void limitBlock(llvm::Function &kernel, const std::array<uint64_t, 3> &size);

} // namespace kcheck::effects
