#pragma once

#include "analyzer/effects/FaultKind.h"
#include "analyzer/frontend/Kernel.h"
#include "analyzer/launch/BoundLaunch.h"

namespace kcheck::replay {

using Index3 = std::array<uint64_t, 3>;

/// Bytes of one object at launch, little-endian.
struct Contents {
  /// The argument's index, or else the symbol of a global that the host may overwrite.
  std::optional<unsigned> argument;
  std::string global;
  /// From the start of the storage.
  Int byteOffset = 0;
  unsigned bytes = 4;
  Int value = 0;
};

/// What a launch leaves open, made concrete.
struct Scenario {
  /// Every dim, derived ones too.
  launch::Bindings dims;
  /// Bit patterns of the scalars that the launch does not describe, by index. Default 0.
  std::map<unsigned, Int> scalars;
  Index3 block{};
  /// Its faults are preferred to those of the block's other threads.
  Index3 thread{};
  std::vector<Contents> contents;
  /// What the rest of a buffer with `values` holds. Other buffers hold zeros, except that One
  /// gives every element the allowed value nearest to 1. The last two are for those other buffers:
  /// the least value of their type, and NaN in those of floats.
  enum class Fill { NearestZero, Least, Greatest, One, Lowest, Nan } fill = Fill::NearestZero;
  /// How reports spell each Fill.
  static constexpr std::array<std::string_view, 6> fillNames{"",    "least",  "greatest",
                                                             "one", "lowest", "nan"};

  /// Whether to record races. Should two writes race but for their equal values, the run is
  /// repeated with differing values in the buffers that may hold anything.
  bool findRaces = false;
  /// Whether to pass over races that cannot change a result, as on a value that is discarded.
  bool onlyHarmfulRaces = false;
  /// An uninitialised read, an unwritten output or an endless loop, which are found only on
  /// request. For an output the whole grid runs. Only on the CPU.
  std::optional<effects::FaultKind> sought;
  /// A second block, which runs after the first, for races between blocks.
  std::optional<Index3> otherBlock;
  /// Whether every thread gets the whole budget. Otherwise the others are cut short where they
  /// cannot change what `thread` does.
  bool wholeBlock = false;
  /// Whether to treat what buffers and the host's globals hold as values that cannot be computed,
  /// so that a recorded fault happens whatever they hold.
  bool unknownContents = false;
  /// A step is a round of a loop, an access or a checked operation: a few nanoseconds.
  uint64_t steps = 1'000'000'000;
};

struct Fault {
  using Kind = effects::FaultKind;

  Kind kind = Kind::OutOfBounds;
  /// In the lowered kernel: the access, the arithmetic that overflowed or divided, or the trap.
  const llvm::Instruction *site = nullptr;
  /// Which of effects::accessesOf(*site).
  unsigned access = 0;
  Index3 block{}, thread{};
  /// The object that the pointer derives from: an argument's index, or else an alloca or global.
  /// Neither is set for a literal null pointer.
  std::optional<unsigned> argument;
  const llvm::Value *variable = nullptr;
  /// From the start of the storage.
  Int byteOffset = 0;
  Int accessBytes = 0, objectBytes = 0;
  /// The other party of a race or a divergent barrier.
  const llvm::Instruction *otherSite = nullptr;
  Index3 otherBlock{}, otherThread{};
  /// For a trap behind a range test, on a GPU: the index and the size that it was held to.
  std::optional<std::pair<Int, Int>> failedIndex;
  effects::FaultDetail detail;
};

struct Outcome {
  /// One for each site, kind and object. Each can happen on a GPU: nothing is recorded that depends
  /// on a value the replay could not compute.
  std::vector<Fault> faults;
  /// Why the run is incomplete; empty if every thread finished.
  std::string stopped;
};

/// Runs one block of a lowered kernel on the CPU with every check on. Compiles once, runs often.
class CpuReplay {
public:
  CpuReplay(const frontend::Kernel &kernel, const llvm::Function &lowered);
  ~CpuReplay();

  /// The launch has a grid and a block.
  Outcome run(const launch::BoundLaunch &launch, const Scenario &scenario);

private:
  struct State;
  std::unique_ptr<State> state;
};

/// Runs a kernel on the first GPU with every check on. Throws InputError if there is no driver or
/// too little device memory.
class GpuReplay {
public:
  GpuReplay(const frontend::Kernel &kernel, const llvm::Function &lowered);
  ~GpuReplay();

  /// Runs the scenario's block.
  Outcome run(const launch::BoundLaunch &launch, const Scenario &scenario);
  /// Runs every block. Looks for no race and no divergent barrier.
  Outcome runGrid(const launch::BoundLaunch &launch, const Scenario &scenario);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace kcheck::replay
