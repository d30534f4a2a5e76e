#include "runtime-shim/client/CheckedKernel.h"

#include <cstring>

namespace kcheck::shim {
namespace {

template <class Plain>
void appendBytes(std::string &bytes, const Plain &value) {
  static_assert(std::has_unique_object_representations_v<Plain>);
  bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
}

} // namespace

Message describeDevice(const cuda::Driver &driver) {
  int version = 0;
  driver.check(driver.version(&version), "tell its version");
  return Message().add("arch", driver.architecture()).add("driver", version);
}

bool hasParameters(const cuda::Driver &driver, CUfunction function,
                   const std::vector<size_t> &sizes) {
  for (size_t i = 0;; ++i) {
    size_t offset = 0, bytes = 0;
    const CUresult result = driver.functionParameter(function, i, &offset, &bytes);
    if (result != CUDA_SUCCESS)
      return result == CUDA_ERROR_NOT_FOUND || i == sizes.size();
    if (i == sizes.size() || bytes != sizes[i])
      return false;
  }
}

Message describeFunction(const cuda::Driver &driver, CUfunction function) {
  int target = 0, sharedBytes = 0;
  driver.functionAttribute(&target, CU_FUNC_ATTRIBUTE_PTX_VERSION, function);
  driver.functionAttribute(&sharedBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
  return Message().add("compiled_for", target).add("static_shared", sharedBytes);
}

Geometry geometryOf(const CUlaunchConfig &config) {
  return {cuda::gridOf(config), cuda::blockOf(config), config.sharedMemBytes};
}

cuda::Sizes requiredCluster(const cuda::Driver &driver, CUfunction function) {
  const auto size = [&](CUfunction_attribute which) -> uint32_t {
    int value = 0;
    driver.functionAttribute(&value, which, function);
    return value;
  };
  const uint32_t width = size(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  if (width == 0)
    return {};
  return {width, std::max(size(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT), 1U),
          std::max(size(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH), 1U)};
}

cuda::LoadedKernel &Image::loaded(const cuda::Driver &driver) {
  unsigned long long context = 0;
  driver.check(driver.contextId(nullptr, &context), "name the current context");
  const std::lock_guard lock(loading);
  std::unique_ptr<cuda::LoadedKernel> &kernel = byContext[context];
  if (!kernel) {
    const RelaxedCapture relaxed(driver);
    kernel = std::make_unique<cuda::LoadedKernel>(driver, description.text("ptx"),
                                                  description.text("entry"));
  }
  return *kernel;
}

void Image::release(const cuda::Driver &driver) {
  unsigned long long current = 0;
  const bool hasContext = driver.contextId(nullptr, &current) == CUDA_SUCCESS;
  for (const auto &[context, kernel] : byContext)
    if (kernel && (!hasContext || context != current))
      kernel->abandon();
  byContext.clear();
}

CheckedKernel::CheckedKernel(Connection &connection, Message given)
    : connection(connection), identity(std::move(given)) {
  const Message reply = connection.ask("describe", newRequest());
  isMissing = reply.number("missing") != 0;
  for (const std::string &bytes : reply.all("parameter"))
    sizes.push_back(std::stoull(bytes));
  variables = reply.all("variable");
  const std::string &packed = reply.text("leaves");
  leaves.resize(packed.size() / sizeof(Leaf));
  packed.copy(reinterpret_cast<char *>(leaves.data()), leaves.size() * sizeof(Leaf));
  regions.resize(leaves.size());
}

Ruling CheckedKernel::rule(Mode mode, const Geometry &geometry, void *const *parameters,
                           const RegionFinder &findRegion, const MapFinder &findMap) {
  Ruling ruling;
  std::string layouts;
  key.clear();
  atStart.clear();
  appendBytes(key, geometry);
  for (uint32_t i = 0; i < leaves.size(); ++i) {
    const Leaf &leaf = leaves[i];
    LeafValue value;
    uint64_t bits = 0;
    const char *bytes = static_cast<const char *>(parameters[leaf.position]) + leaf.byteOffset;
    if (leaf.kind == Leaf::TensorMap) {
      const TensorMap map = findMap ? findMap(bytes) : TensorMap();
      bits = map.address;
      appendBytes(layouts, map.layout);
    } else if (leaf.kind == Leaf::Pointer || leaf.matters) {
      std::memcpy(&bits, bytes, leaf.bytes);
    }
    regions[i] = Region::undescribed();
    if (leaf.kind == Leaf::Scalar) {
      value = {.kind = leaf.matters ? LeafValue::Scalar : LeafValue::Undescribed, .value = bits};
    } else if (bits == 0) {
      if (leaf.kind == Leaf::Pointer && !leaf.isGuess) {
        value.kind = LeafValue::Null;
        regions[i] = {};
      }
    } else if (const Region region = findRegion(bits);
               region.kind != LeafValue::Undescribed &&
               (region.kind != LeafValue::Host || !leaf.isGuess)) {
      regions[i] = region;
      ruling.inSlab |= region.mayBeSlab;
      if (leaf.kind == Leaf::Pointer && region.kind == LeafValue::Buffer && bits == region.start)
        atStart.push_back(i);
      uint32_t owner = 0;
      while (regions[owner].start != region.start || regions[owner].bytes != region.bytes)
        ++owner;
      value = {region.kind, static_cast<uint16_t>(region.start % 256), owner, bits - region.start,
               region.bytes};
    }
    appendBytes(key, value);
  }
  key += layouts;
  appendBytes(key, mode);

  const auto known = decisions.find(key);
  ruling.decision = known != decisions.end() ? known->second : decide(mode, findRegion);
  if (ruling.decision->image)
    for (size_t i = 0; i < leaves.size(); ++i)
      if (leaves[i].kind != Leaf::Scalar)
        ruling.bounds.push_back(regions[i].kind == LeafValue::Part
                                    ? cuda::Bounds()
                                    : cuda::Bounds{regions[i].start, regions[i].bytes});
  return ruling;
}

std::shared_ptr<const Decision> CheckedKernel::decide(Mode mode, const RegionFinder &findRegion) {
  constexpr size_t mostRemembered = 20'000;
  auto decision = std::make_shared<Decision>();
  decision->request = newRequest();
  decision->request.add("mode", static_cast<uint64_t>(mode)).add("launch", key);
  // These can only spare a launch its refusal, so they are no part of the key.
  for (const uint32_t leaf : atStart)
    if (const Region before = findRegion(regions[leaf].start - 1);
        before.kind == LeafValue::Buffer && before.start + before.bytes == regions[leaf].start)
      decision->request.add("end_leaf", leaf).add("end_bytes", before.bytes);
  try {
    const Message reply = connection.ask("decide", decision->request);
    decision->verdict = static_cast<Verdict>(reply.number("verdict"));
    decision->reply = Message::decode(reply.text("report"));
    if (decision->verdict == Verdict::Guarded) {
      decision->image = &imageIn(reply);
      decision->request.add("sites", reply.text("sites"));
    }
  } catch (const WorkerError &error) {
    // Asking again would fail again, at the same cost.
    decision->verdict = Verdict::Unproved;
    decision->reply.add("failure", error.what());
  }
  if (decisions.size() == mostRemembered)
    decisions.clear();
  return decisions[key] = std::move(decision);
}

Image &CheckedKernel::imageIn(const Message &reply) {
  const std::string &encoded = reply.text("image");
  return images.try_emplace(encoded, Message::decode(encoded)).first->second;
}

Image &CheckedKernel::plainImage(const cuda::Sizes &block) {
  Image *&image = plainImages[block];
  if (!image) {
    std::string geometry;
    appendBytes(geometry, Geometry{{}, block});
    image = &imageIn(connection.ask("compile", newRequest().add("launch", geometry)));
  }
  return *image;
}

Message CheckedKernel::explain(const Decision &decision, std::string table) {
  return Message::decode(
      connection.ask("explain", Message(decision.request).add("table", std::move(table)))
          .text("report"));
}

void CheckedKernel::release(const cuda::Driver &driver) {
  for (auto &[encoded, image] : images)
    image.release(driver);
}

} // namespace kcheck::shim
