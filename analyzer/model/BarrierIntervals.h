#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVector.h>

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class Loop;
class LoopInfo;
} // namespace llvm

namespace kcheck::model {

/// Whether an instruction waits for every thread of the block, not for a stated number.
bool isBlockBarrier(const llvm::Instruction &instruction);

/// Adds the blocks from which a marked one can be reached.
void markPredecessors(llvm::DenseSet<const llvm::BasicBlock *> &marked);

/// How a kernel's block barriers cut its control flow into intervals. While no barrier diverges,
/// all threads of a block are in the same interval.
class BarrierIntervals {
public:
  BarrierIntervals(const llvm::Function &function, const llvm::LoopInfo &loops);

  /// One way to get to an instruction without passing another barrier.
  struct Origin {
    /// Null for the kernel's start.
    const llvm::Instruction *barrier = nullptr;
    /// The outermost loop around that barrier whose back edge was taken since, if any.
    const llvm::Loop *repeated = nullptr;
    bool operator==(const Origin &) const = default;
  };
  using Origins = llvm::SmallVector<Origin, 2>;

  /// Of a barrier itself: those of the interval that it ends.
  Origins originsOf(const llvm::Instruction &instruction) const;
  /// Whether one thread can be at `a` while another of its block is at `b`.
  bool mayCoincide(const llvm::Instruction &a, const llvm::Instruction &b) const;
  /// Whether no iteration can end without passing a barrier.
  bool synchronises(const llvm::Loop &loop) const;

  /// Whether threads that part at a branch may wait at different barriers, or in different rounds.
  bool mustAgreeOn(const llvm::Instruction &terminator) const;
  /// Whether a branch leads both to a barrier and past it, to work that all threads do.
  bool bypassesBarrier(const llvm::Instruction &terminator) const;
  /// In a kernel with a barrier for a stated number of threads: whether a branch has any barrier
  /// between it and where its ways meet.
  bool decidesCount(const llvm::Instruction &terminator) const;
  /// Whether a branch lets some threads end normally while others go on to a barrier.
  bool isEarlyExit(const llvm::Instruction &terminator) const;
  /// Whether an edge is the way out of such a branch.
  bool leavesEarly(const llvm::BasicBlock &from, const llvm::BasicBlock &to) const;
  /// The instructions that may write to shared memory.
  llvm::ArrayRef<const llvm::Instruction *> sharedWrites() const { return writes; }
  /// Whether one of them is an asynchronous copy, which may land in any later interval.
  bool writesAsynchronously() const { return anyAsynchronous; }

private:
  void findMeetings(const llvm::Function &function);
  void spread(const llvm::Instruction *barrier, const llvm::BasicBlock &from);
  /// Whether all ways from a branch to a barrier lead through `meeting`, in one iteration.
  bool meetIn(const llvm::BasicBlock &branch, const llvm::BasicBlock &meeting) const;

  const llvm::LoopInfo &loops;
  llvm::DenseMap<const llvm::BasicBlock *, llvm::SmallVector<const llvm::Instruction *, 1>>
      barriers;
  llvm::DenseMap<const llvm::BasicBlock *, Origins> onEntry;
  /// The blocks from whose start a barrier, or a return, can be reached.
  llvm::DenseSet<const llvm::BasicBlock *> beforeBarrier, beforeReturn;
  /// Likewise an access.
  llvm::DenseSet<const llvm::BasicBlock *> beforeAccess;
  /// The blocks with a barrier that is not for the whole block.
  llvm::DenseSet<const llvm::BasicBlock *> counting;
  /// For each branch, where all its ways meet, if they do.
  llvm::DenseMap<const llvm::BasicBlock *, const llvm::BasicBlock *> meetings;
  llvm::SmallVector<const llvm::Instruction *> writes;
  bool anyAsynchronous = false;
};

} // namespace kcheck::model
