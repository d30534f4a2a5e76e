#pragma once

#include "analyzer/effects/Effects.h"
#include "analyzer/effects/Ordering.h"
#include "replay/Replay.h"

#include <functional>

namespace kcheck::replay::cpu {

/// Bit 0 says that a value is made up, and the last bit that a byte of memory was never written.
/// Each other bit stands for a site: one that overflowed, or a read under suspicion.
using Taint = uint64_t;
inline constexpr Taint madeUpBit = 1, unsetBit = Taint{1} << 63;

/// A place where the compiled kernel calls the machine.
struct Site {
  enum class Operation {
    Access,
    Overflow,
    ZeroDivisor,
    BrokenFlag,
    Branch,
    Trap,
    Halt,
    Fence,
    /// Waits for other threads in a way that the machine does not follow.
    UnmodelledWait,
    Barrier,
    /// At a barrier, without waiting.
    Arrival,
    Exchange,
    Requirement,
    Convergence,
    Return,
    /// The first value of a local that nothing initialises.
    Unset,
    /// The header of a loop.
    Round,
  };

  Operation operation = Operation::Halt;
  /// In the lowered kernel.
  const llvm::Instruction *instruction = nullptr;

  unsigned access = 0;
  effects::AccessKind accessKind = effects::AccessKind::Read;
  effects::AccessRule rule;
  uint64_t alignment = 1;
  bool narrowPointer = false;
  bool hasVariableSize = false;
  /// The object that it touches, where that is known at compile time.
  unsigned staticObject = 0;
  /// Whether the access touches every byte of its range; a strided one does not.
  bool isDense = true;
  effects::Atomicity atomicity = effects::Atomicity::None;
  /// Whether it may order other accesses, as an acquire does.
  bool orders = false;

  /// Whether its branch may skip an instruction that needs a whole warp.
  bool skipsConvergence = false;
  bool isGuard = false;
  /// Whether a made-up condition can jump to where the branch's paths meet again.
  bool isSkippable = false;
  /// The objects that the skipped code may write.
  std::vector<unsigned> clobbered;

  effects::Combination combination = effects::Combination::None;
  /// Exchange::form.
  const llvm::Function *form = nullptr;
  /// Whether all threads of the block must reach this very barrier.
  bool isAligned = false;

  /// Whether it is `__syncwarp`.
  bool isWarpBarrier = false;
  /// Of a fence or a wait.
  effects::Ordering ordering;
  /// Of a copy that its thread must wait for.
  std::optional<effects::Queue> queue;
  bool isBulkCopy = false;
  /// Whether a value that it reads is followed, as that of a load is.
  bool isFollowed = false;
  bool isVolatile = false;
  /// An atomic that is often tried only after a plain look: a comparison, a minimum, a mask.
  bool isIdempotent = false;

  /// Of a loop: the objects whose contents decide it, and how many threads decide it together.
  std::vector<unsigned> consulted;
  unsigned company = 1;
  /// LoopState::polls.
  bool polls = false;
};

/// An alloca or global of the lowered kernel.
struct Variable {
  const llvm::Value *value = nullptr;
  uint64_t address = 0;
};

/// What stands for a function's address: apart from null, from all objects and from other
/// functions.
uint64_t addressOf(const llvm::Function &function);

/// The array that the machine and the compiled kernel share.
enum Slot : unsigned {
  /// The shadow of what the last hook returned.
  TaintSlot,
  ObjectSlot,
  /// The bits of a taint that pass through made-up floats, and through other made-up results.
  FloatMaskSlot,
  OpaqueMaskSlot,
  /// ntid, ctaid and nctaid.
  BlockSizeSlot,
  BlockIndexSlot = BlockSizeSlot + 3,
  GridSizeSlot = BlockIndexSlot + 3,
  ClusterSizeSlot = GridSizeSlot + 3,
  HasClusterSlot = ClusterSizeSlot + 3,
  DynamicSharedSlot,
  TotalSharedSlot,
  FirstParameterSlot,
};

class Machine;

/// A kernel compiled for the CPU. Its pointers are numbers in an address space of its own, and only
/// the machine gives them meaning.
struct Program {
  using Entry = void (*)(Machine *, uint64_t *slots, uint64_t x, uint64_t y, uint64_t z);

  /// The machine code, or an interpreter.
  std::function<std::remove_pointer_t<Entry>> entry;
  std::vector<Site> sites;
  std::vector<Variable> variables;
  /// Absent where the compiler has a choice.
  std::optional<uint64_t> staticSharedBytes;
  /// The objects that any instruction may write.
  std::vector<unsigned> written;
  std::vector<unsigned> pointerParameters;
  uint64_t stackBytes = 0;
  bool synchronises = false;
  /// Whether what one thread does can change what another touches.
  bool communicates = false;
};

} // namespace kcheck::replay::cpu
