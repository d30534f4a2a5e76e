#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

#include <algorithm>

namespace kcheck::preload {
namespace {

/// The attributes of a node that bear on its verdict.
using Attributes = std::array<CUlaunchAttribute, 3>;

/// All zeros for a node that is yet to be made.
Attributes attributesOf(CUgraphNode node) {
  Attributes attributes{{{CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION},
                         {CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION},
                         {CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE}}};
  if (node)
    Watcher::update([&](Watcher &watcher) {
      for (CUlaunchAttribute &attribute : attributes)
        watcher.driver().nodeAttribute(node, attribute.id, &attribute.value);
    });
  return attributes;
}

/// `Node` is one of the versions of CUDA_KERNEL_NODE_PARAMS.
template <class Node, class Set>
CUresult setKernelNode(Attributes attributes, const Node *given, Set set) {
  if (!given)
    return set(given);
  Node node = *given;
  Request request{node.func,
                  {node.gridDimX, node.gridDimY, node.gridDimZ, node.blockDimX, node.blockDimY,
                   node.blockDimZ, node.sharedMemBytes, nullptr, attributes.data(),
                   static_cast<unsigned>(attributes.size())},
                  node.kernelParams,
                  node.extra,
                  true};
  if constexpr (requires { node.kern; }) {
    if (!node.func) {
      request.function = reinterpret_cast<CUfunction>(node.kern);
      request.context = node.ctx;
    }
  }
  return Watcher::launch(request, [&](CUfunction kernel, void **parameters, void **extra) {
    if (kernel == request.function)
      return set(given);
    node.func = kernel;
    node.kernelParams = parameters;
    node.extra = extra;
    if constexpr (requires { node.kern; })
      node.kern = nullptr;
    return set(&node);
  });
}

/// Such a node's address may be one that a captured allocation had. Its size is left to the driver,
/// since nodes that are added by hand need not come in the order in which they run.
CUresult noteAllocationNode(CUresult result, const auto *node) {
  if (result == CUDA_SUCCESS)
    Watcher::update([&](Watcher &watcher) { watcher.regions.forget(node->dptr, node->bytesize); });
  return result;
}

template <class Set>
CUresult setNode(CUgraphNode handle, CUgraphNodeParams *given, Set set) {
  if (given && given->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
    return noteAllocationNode(set(given), &given->alloc);
  if (!given || given->type != CU_GRAPH_NODE_TYPE_KERNEL)
    return set(given);
  return setKernelNode(attributesOf(handle), &given->kernel, [&](const auto *kernel) {
    CUgraphNodeParams node = *given;
    node.kernel = *kernel;
    return set(&node);
  });
}

/// Decides a node again, as it will be once `change` has given it these attributes.
template <class Change>
CUresult changeAttributes(CUgraphNode handle, const Attributes &attributes, Change change) {
  CUDA_KERNEL_NODE_PARAMS node{};
  const cuda::Driver *driver = nullptr;
  Watcher::update([&](Watcher &watcher) {
    if (watcher.driver().nodeParameters(handle, &node) == CUDA_SUCCESS)
      driver = &watcher.driver();
  });
  if (!driver)
    return change();
  return setKernelNode(attributes, &node, [&](const CUDA_KERNEL_NODE_PARAMS *decided) {
    const CUresult result = change();
    return result != CUDA_SUCCESS || decided == &node ? result
                                                      : driver->setNodeParameters(handle, decided);
  });
}

template <class Change>
CUresult setAttribute(CUgraphNode handle, CUlaunchAttributeID id,
                      const CUlaunchAttributeValue *value, Change change) {
  Attributes attributes = attributesOf(handle);
  const auto changed = std::ranges::find(attributes, id, &CUlaunchAttribute::id);
  if (changed == attributes.end() || !value)
    return change();
  changed->value = *value;
  return changeAttributes(handle, attributes, change);
}

} // namespace

// clang-format off
#define KCHECK_PLACE CUgraphNode *made, CUgraph graph, const CUgraphNode *after
#define KCHECK_KERNEL_NODE_HOOKS(suffix, Node, version, execVersion) \
  KCHECK_HOOK(cuGraphAddKernelNode##suffix, version, \
              (KCHECK_PLACE, size_t count, const Node *node), \
    return setKernelNode({}, node, [&](auto *n) { return real(made, graph, after, count, n); })) \
  KCHECK_HOOK(cuGraphKernelNodeSetParams##suffix, version, (CUgraphNode handle, const Node *node), \
    return setKernelNode(attributesOf(handle), node, [&](auto *n) { return real(handle, n); })) \
  KCHECK_HOOK(cuGraphExecKernelNodeSetParams##suffix, execVersion, \
              (CUgraphExec graph, CUgraphNode handle, const Node *node), \
    return setKernelNode(attributesOf(handle), node, \
                         [&](auto *n) { return real(graph, handle, n); }))
KCHECK_KERNEL_NODE_HOOKS(, CUDA_KERNEL_NODE_PARAMS_v1, 10000, 10010)
KCHECK_KERNEL_NODE_HOOKS(_v2, CUDA_KERNEL_NODE_PARAMS_v2, 12000, 12000)

KCHECK_HOOK(cuGraphAddNode, 12020, (KCHECK_PLACE, size_t count, CUgraphNodeParams *node),
  return setNode(nullptr, node, [&](auto *n) { return real(made, graph, after, count, n); }))
KCHECK_HOOK(cuGraphAddNode_v2, 12030,
            (KCHECK_PLACE, const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *node),
  return setNode(nullptr, node, [&](auto *n) { return real(made, graph, after, edges, count, n); }))
KCHECK_HOOK(cuGraphAddNode_v3, 13040,
            (KCHECK_PLACE, const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *node),
  return setNode(nullptr, node, [&](auto *n) { return real(made, graph, after, edges, count, n); }))
KCHECK_HOOK(cuGraphNodeSetParams, 12020, (CUgraphNode handle, CUgraphNodeParams *node),
  return setNode(handle, node, [&](auto *n) { return real(handle, n); }))
KCHECK_HOOK(cuGraphNodeSetParams_v2, 13040, (CUgraphNode handle, CUgraphNodeParams *node),
  return setNode(handle, node, [&](auto *n) { return real(handle, n); }))
KCHECK_HOOK(cuGraphExecNodeSetParams, 12020,
            (CUgraphExec graph, CUgraphNode handle, CUgraphNodeParams *node),
  return setNode(handle, node, [&](auto *n) { return real(graph, handle, n); }))
KCHECK_HOOK(cuGraphAddMemAllocNode, 11040,
            (KCHECK_PLACE, size_t count, CUDA_MEM_ALLOC_NODE_PARAMS *node),
  return noteAllocationNode(real(made, graph, after, count, node), node))

KCHECK_HOOK(cuGraphKernelNodeSetAttribute, 11000,
            (CUgraphNode handle, CUlaunchAttributeID id, const CUlaunchAttributeValue *value),
  return setAttribute(handle, id, value, [&] { return real(handle, id, value); }))
KCHECK_HOOK(cuGraphKernelNodeCopyAttributes, 11000, (CUgraphNode to, CUgraphNode from),
  return changeAttributes(to, attributesOf(from), [&] { return real(to, from); }))

KCHECK_STREAM_HOOK(cuGraphLaunch, 10000, (CUgraphExec graph, CUstream stream),
  const CUresult result = real(graph, stream);
  return result != CUDA_SUCCESS ? result : Watcher::graphLaunched())
// clang-format on

} // namespace kcheck::preload
