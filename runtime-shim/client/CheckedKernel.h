#pragma once

#include "runtime-shim/client/Connection.h"
#include "runtime-shim/client/Context.h"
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
  LeafValue::Kind kind = LeafValue::Buffer;

  /// Lets every access through.
  static Region undescribed() { return {0, cuda::Bounds().bytes, false, LeafValue::Undescribed}; }
};

struct TensorMap {
  CUdeviceptr address = 0;
  MapLayout layout;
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
  /// Held around a launch, as launches share the copies of variables.
  std::mutex running;

private:
  std::mutex loading;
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

  using RegionFinder = std::function<Region(CUdeviceptr)>;
  using MapFinder = std::function<TensorMap(const void *bytes)>;
  /// Throws WorkerError.
  Ruling rule(Mode mode, const Geometry &geometry, void *const *parameters,
              const RegionFinder &findRegion, const MapFinder &findMap = {});
  /// The kernel without checks. Throws WorkerError.
  Image &plainImage(const cuda::Sizes &block);
  /// Has the worker read a fault table. Throws WorkerError.
  Message explain(const Decision &decision, std::string table);

  void release(const cuda::Driver &driver);

  /// Whether the worker had no source for it, in which case nothing else may be used.
  bool lacksSource() const { return isMissing; }
  const std::vector<size_t> &parameterBytes() const { return sizes; }
  /// The `__device__` and `__constant__` variables that it uses.
  const std::vector<std::string> &variableNames() const { return variables; }
  const std::string &symbol() const { return identity.text("symbol"); }

private:
  std::shared_ptr<const Decision> decide(Mode mode, const RegionFinder &findRegion);
  Message newRequest() const { return Message().add("kernel", identity.encode()); }
  Image &imageIn(const Message &reply);

  Connection &connection;
  Message identity;
  bool isMissing = false;
  std::vector<size_t> sizes;
  std::vector<std::string> variables;
  std::vector<Leaf> leaves;
  /// The last launch, kept to spare allocations.
  std::string key;
  std::vector<Region> regions;
  /// The leaves that point to the first byte of a buffer.
  std::vector<uint32_t> atStart;
  std::unordered_map<std::string, std::shared_ptr<const Decision>> decisions;
  std::map<std::string, Image> images;
  std::map<cuda::Sizes, Image *> plainImages;
};

/// The start of a kernel's identity: the current device and the driver. Throws DriverError.
Message describeDevice(const cuda::Driver &driver);

/// What the driver knows about how a function was compiled.
Message describeFunction(const cuda::Driver &driver, CUfunction function);

/// Without a cluster.
Geometry geometryOf(const CUlaunchConfig &config);
/// The cluster size that a function was compiled with or has been given since; zeros if none.
cuda::Sizes requiredCluster(const cuda::Driver &driver, CUfunction function);

/// Whether a function's parameters have these sizes; true if the driver is too old to say.
bool hasParameters(const cuda::Driver &driver, CUfunction function,
                   const std::vector<size_t> &sizes);

} // namespace kcheck::shim
