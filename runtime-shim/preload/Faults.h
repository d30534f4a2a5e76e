#pragma once

#include "replay/gpu/FaultRecords.h"
#include "runtime-shim/client/CheckedKernel.h"

namespace kcheck::preload {

/// Hears of the faults of guarded kernels without waiting for them: such a kernel writes the number
/// of its launch into the host's memory.
class Faults {
public:
  /// What it takes to explain a fault, long after the launch was made.
  struct Suspect {
    shim::CheckedKernel *kernel = nullptr;
    std::shared_ptr<const shim::Decision> decision;
  };
  /// The last two arguments of a guarded kernel.
  struct Ticket {
    CUdeviceptr signal = 0;
    uint64_t launch = 0;
  };

  /// For a launch in the current context. Throws DriverError.
  Ticket enrol(const cuda::Driver &driver, const Suspect &suspect, bool isInGraph);
  bool isIdle() const { return contexts.empty(); }
  /// Until every guarded kernel has ended.
  void wait(const cuda::Driver &driver) const;
  /// The launches that have met a fault, the first one first, with their fault tables. It asks the
  /// driver nothing if there are none. Throws DriverError.
  std::vector<std::pair<Suspect, std::string>> take(const cuda::Driver &driver);
  void forgetEnded(const cuda::Driver &driver);

private:
  struct Context {
    CUcontext handle = nullptr;
    /// It is never freed, as the driver may keep it pinned.
    volatile replay::gpu::Signal *signal = nullptr;
    CUdeviceptr signalOnDevice = 0;
    /// For reading tables while the program's streams run or are captured.
    CUstream stream = nullptr;
    /// By the address of the decision, which is the launch's number.
    std::map<uint64_t, Suspect> suspects, inGraphs, older;
    /// The last launch of each image, which takes the blame if the real one is forgotten.
    std::map<shim::Image *, Suspect> latest;

    Suspect blame(uint64_t launch, shim::Image *image) const;
  };

  static Context open(const cuda::Driver &driver);

  std::map<unsigned long long, Context> contexts;
};

} // namespace kcheck::preload
