#pragma once

#include "analyzer/effects/Effects.h"
#include "replay/Replay.h"

namespace kcheck::replay::cpu {

/// Bit 0 says that a value is made up. Each other bit stands for a site that overflowed.
using Taint = uint64_t;
inline constexpr Taint madeUpBit = 1;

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
};

/// An alloca or global of the lowered kernel.
struct Variable {
  const llvm::Value *value = nullptr;
  uint64_t address = 0;
};

/// The array that the machine and the compiled kernel share.
enum Slot : unsigned {
  /// The shadow of what the last hook returned.
  TaintSlot,
  ObjectSlot,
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

  Entry entry = nullptr;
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
