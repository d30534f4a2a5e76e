#pragma once

#include "runtime-shim/client/Connection.h"
#include "runtime-shim/cuda/LoadedKernel.h"

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>

namespace kcheck::shim {

/// The memory that a pointer may touch.
struct Region {
  CUdeviceptr start = 0;
  uint64_t bytes = 0;
  /// Whether it may be a pool's slab, of which the buffer is only a part.
  bool mayBeSlab = false;
};

/// PTX from the worker. It is loaded into a context when it first runs there.
class Image {
public:
  explicit Image(Message description) : description(std::move(description)) {}

  /// Throws DriverError.
  cuda::LoadedKernel &loaded(const cuda::Driver &driver);
  /// Unloads it from the current context. Others may be gone, so it stays in them.
  void release(const cuda::Driver &driver);

  const Message description;
  /// Held from a launch until its faults are taken, as launches share the fault table.
  std::mutex running;

private:
  std::map<unsigned long long, std::unique_ptr<cuda::LoadedKernel>> byContext;
};

/// What the worker said about one distinct launch.
struct Decision {
  Verdict verdict = Verdict::Unproved;
  /// The request and its reply.
  Message request, reply;
  /// For a guarded launch.
  Image *image = nullptr;
};

/// One launch, ready to run.
struct Ruling {
  std::shared_ptr<const Decision> decision;
  /// For a guarded launch.
  std::vector<cuda::Bounds> bounds;
  bool inSlab = false;
};

/// A kernel whose source the worker has read. It remembers verdicts. Not thread-safe.
class CheckedKernel {
public:
  /// `identity` says where the source is. Throws WorkerError.
  CheckedKernel(Connection &connection, Message identity);

  using RegionFinder = std::function<std::optional<Region>(CUdeviceptr)>;
  /// Throws WorkerError.
  Ruling rule(Mode mode, const CUlaunchConfig &config, void *const *parameters,
              const RegionFinder &findRegion);
  /// The kernel without checks. Throws WorkerError.
  Image &plainImage(const cuda::Sizes &block);
  /// Has the worker read a fault table. Throws WorkerError.
  Message explain(const Decision &decision, std::string table);

  void release(const cuda::Driver &driver);

  /// Whether the worker had no source for it, in which case nothing else may be used.
  bool lacksSource() const { return isMissing; }
  const std::vector<size_t> &parameterBytes() const { return sizes; }

private:
  std::shared_ptr<const Decision> decide(Mode mode);
  Image &imageIn(const Message &reply);

  Connection &connection;
  Message identity;
  bool isMissing = false;
  std::vector<size_t> sizes;
  std::vector<Leaf> leaves;
  /// The last launch, kept to spare allocations.
  std::string key;
  std::vector<Region> regions;
  std::unordered_map<std::string, std::shared_ptr<const Decision>> decisions;
  std::map<std::string, Image> images;
  std::map<cuda::Sizes, Image *> plainImages;
};

/// While it lives, this thread may load modules although a stream is being captured.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const cuda::Driver &driver) : driver(driver) {
    driver.exchangeCaptureMode(&mode);
  }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { driver.exchangeCaptureMode(&mode); }

private:
  const cuda::Driver &driver;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// The start of a kernel's identity: the current device and the driver. Throws DriverError.
Message describeDevice(const cuda::Driver &driver);

/// Whether a function's parameters have these sizes; true if the driver is too old to say.
bool hasParameters(const cuda::Driver &driver, CUfunction function,
                   const std::vector<size_t> &sizes);

bool isCapturing(const cuda::Driver &driver, CUstream stream);

} // namespace kcheck::shim
