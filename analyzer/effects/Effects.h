#pragma once

#include "analyzer/effects/Rules.h"
#include "analyzer/effects/Threads.h"

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <optional>
#include <string>

namespace llvm {
class CallBase;
class Function;
class Instruction;
class Value;
} // namespace llvm

namespace kcheck::effects {

/// Adds to the kernel's module a copy of it in which inline PTX, NVVM intrinsics and libdevice
/// calls are spelt out, so that the prover and the replay read one meaning. The copy holds plain
/// instructions and the calls that CallKind lists. A predicate becomes a branch, an integer
/// address an `inttoptr` into its address space, and an approximate float operation carries `afn`.
/// New instructions keep the debug location of what they replace, and never carry `nsw`.
llvm::Function *lower(llvm::Function &kernel);

enum class CallKind {
  /// A target-independent LLVM intrinsic that only computes: smin, ctpop, fma, floor, fptosi.sat.
  Pure,
  /// See registerOf(). The lane and the warp size derive from these.
  Register,
  /// Touches what accessesOf() says. A result is not modelled.
  Memory,
  /// `kcheck.arbitrary.*`: any value can really occur, as for an uninitialised variable or a clock.
  Arbitrary,
  /// `kcheck.opaque.*`: touches no memory; its result is not modelled.
  Opaque,
  /// Not modelled, and may touch any memory.
  Unknown,
  /// See barrierOf().
  Barrier,
  /// Reads a value of another lane; see exchangeOf().
  Shuffle,
  /// Other exchanges and waits within a warp: vote, match, redux, activemask, bar.warp.sync.
  Warp,
  /// Orders memory in a way that is not modelled: fences, mbarrier, waits for asynchronous copies.
  Ordering,
  /// See requirementOf().
  Requirement,
  /// See convergenceOf().
  Convergence,
  /// A failed assert or a trap. The thread ends.
  Trap,
  /// No effect that matters: lifetime markers, prefetches, nanosleep.
  Ignored,
};

CallKind classify(const llvm::CallBase &call);

/// For messages: the PTX instruction or function behind an instruction of a lowered kernel, or a
/// failed assertion's text. Empty for ordinary instructions.
std::string describe(const llvm::Instruction &instruction);

enum class AccessKind { Read, Write, Atomic };

/// The threads whose atomic accesses an access cannot race with.
enum class Atomicity { None, Block, Cluster, Device };

struct Access {
  llvm::Value *pointer;
  /// An unsigned integer. Zero bytes touch nothing and need no alignment.
  llvm::Value *bytes;
  uint64_t alignment;
  AccessKind kind;
  /// Completes at a later wait, as cp.async does.
  bool asynchronous = false;
  /// A whole warp touches a strided tile, and this is the smallest range around it. Its ends say
  /// whether the tile is in bounds; it does not say which thread touches which byte between them.
  bool collective = false;
  /// Also of atomic loads and stores, whose kind is Read and Write.
  Atomicity atomicity = Atomicity::None;
};

/// What an instruction of a lowered kernel touches: loads, stores, atomics and Memory calls.
llvm::SmallVector<Access, 2> accessesOf(const llvm::Instruction &instruction);

/// The instruction that one of a lowered kernel came from, as its zero-based position in
/// llvm::instructions(kernel) when lower() ran. Works on copies of the lowered kernel too.
std::optional<unsigned> originOf(const llvm::Instruction &lowered);

struct PredicatedAccess : Access {
  /// An i1: whether the access happens.
  llvm::Value *predicate;
};

struct Footprint {
  llvm::SmallVector<PredicatedAccess, 2> accesses;
  /// For each Requirement, an i1: whether it applies and fails.
  llvm::SmallVector<llvm::Value *, 1> violations;
};

/// Emits, in front of an instruction of a kernel that is not lowered, straight-line IR without side
/// effects for what it is about to touch and require. The lists follow the lowered instructions
/// with this origin, in their order. Returns nothing, and emits nothing, if the instruction is not
/// modelled or an address depends on what the instruction itself loads.
std::optional<Footprint> emitFootprint(llvm::Instruction &original);

} // namespace kcheck::effects
