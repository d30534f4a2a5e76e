#include "runtime-shim/preload/Request.h"

#include "runtime-shim/client/CheckedKernel.h"

namespace kcheck::preload {
namespace {

/// Zeros if the launch lacks the attribute.
CUlaunchAttributeValue valueOf(const CUlaunchConfig &config, CUlaunchAttributeID id) {
  CUlaunchAttributeValue value{};
  for (const CUlaunchAttribute &attribute :
       std::span(config.attrs, config.attrs ? config.numAttrs : 0))
    if (attribute.id == id)
      value = attribute.value;
  return value;
}

cuda::Sizes sizesOf(const CUlaunchConfig &config, CUlaunchAttributeID id) {
  const auto [x, y, z] = valueOf(config, id).clusterDim;
  return {x, y, z};
}

} // namespace

std::vector<void *> Request::unpack(const cuda::Driver &driver, CUfunction handle,
                                    size_t count) const {
  char *buffer = nullptr;
  size_t size = 0;
  for (void **pair = extra; pair && pair[0]; pair += 2) {
    if (pair[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
      buffer = static_cast<char *>(pair[1]);
    else if (pair[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
      size = *static_cast<size_t *>(pair[1]);
  }
  std::vector<void *> values;
  for (size_t i = 0, offset = 0, bytes = 0; i < count; ++i) {
    if (!buffer || driver.functionParameter(handle, i, &offset, &bytes) != CUDA_SUCCESS ||
        offset + bytes > size)
      return {};
    values.push_back(buffer + offset);
  }
  return values;
}

shim::Geometry Request::geometry(const cuda::Driver &driver, CUfunction handle) const {
  shim::Geometry geometry = shim::geometryOf(config);
  geometry.cluster = sizesOf(config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  if (geometry.cluster == cuda::Sizes())
    geometry.cluster = shim::requiredCluster(driver, handle);
  geometry.clusterIsOpen = isNode && geometry.cluster == cuda::Sizes();
  return geometry;
}

const char *Request::uncertainty() const {
  if (valueOf(config, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
          .deviceUpdatableKernelNode.deviceUpdatable != 0)
    return "the device may change its grid and arguments";
  const cuda::Sizes preferred = sizesOf(config, CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION);
  if (preferred != cuda::Sizes() &&
      preferred != sizesOf(config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION))
    return "the device chooses between two cluster sizes";
  return nullptr;
}

} // namespace kcheck::preload
