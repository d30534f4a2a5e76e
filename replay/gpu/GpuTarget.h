#pragma once

#include "replay/Replay.h"

#include <map>
#include <set>

namespace kcheck::replay::gpu {

/// What holds at every launch of some code. With it, most checks fold or move out of their loops.
struct FixedLaunch {
  struct Pointer {
    /// Its place in its storage, the size of that, and the address's last byte.
    uint64_t offset = 0, storageBytes = 0;
    uint8_t lowBits = 0;

    auto operator<=>(const Pointer &) const = default;
  };

  Index3 grid{};
  /// By their index in the signature.
  std::map<unsigned, uint64_t> integers;
  std::map<unsigned, Pointer> pointers;

  auto operator<=>(const FixedLaunch &) const = default;
};

/// How to compile a kernel for a GPU.
struct Plan {
  /// The device's architecture, and the driver's version as cuDriverGetVersion gives it.
  std::string arch = "sm_80";
  int driverVersion = 12000;
  Index3 blockSize{1, 1, 1};
  /// It is compiled in; by default the kernel's own is. The grid always counts blocks.
  std::optional<Index3> cluster;

  /// Only with checks.
  std::optional<FixedLaunch> fixed;

  /// Without checks, the kernel keeps its own parameters and has no fault table.
  bool hasChecks = true;
  /// What to check, by effects::originOf. Absent: everything.
  std::optional<std::set<unsigned>> origins;

  /// Whether it takes two more parameters after the bounds, a Signal and a number for the launch,
  /// so that nobody has to wait for it.
  bool signals = false;

  /// If there are any, only these blocks run, and the first has its barriers compared.
  std::vector<Index3> blocks;
  /// The thread whose faults are recorded apart from the others'.
  Index3 block{}, thread{};
  /// A race to watch for.
  std::optional<Fault> race;
};

/// One kind of fault at one place in the lowered kernel.
struct Site {
  Fault::Kind kind = Fault::Kind::OutOfBounds;
  const llvm::Instruction *instruction = nullptr;
  unsigned access = 0;
};

/// A kernel as PTX. With checks it takes cuda::Bounds for its pointers, and has a fault table.
struct Program {
  std::string ptx, entry;
  /// The globals that the host or the kernel may write.
  std::vector<std::string> globals;
  /// Why some of what was asked for has no check; empty if all has.
  std::string gap;
  /// Whether it waits on an mbarrier or the cluster's barrier, and at a barrier with a count.
  bool waitsForOthers = false, countsArrivals = false;

  std::vector<Site> sites;
  /// The instructions whose operands come through shared memory.
  std::set<const llvm::Instruction *> fedByOthers;
  std::vector<const llvm::Value *> variables;
  unsigned parameterCount = 0;
  std::optional<Fault> race;

  /// Reads a fault table.
  std::vector<Fault> faultsIn(std::string_view table) const;
};

/// Whether a fault table says that a thread was ended in a loop that waits for another.
bool gaveUpWaiting(std::string_view table);

/// Throws InputError, as when the kernel needs libdevice and there is none.
Program compile(const frontend::Kernel &kernel, const llvm::Function &lowered, const Plan &plan);

} // namespace kcheck::replay::gpu
