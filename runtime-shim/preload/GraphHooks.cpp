#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

namespace kcheck::preload {
namespace {

/// `Node` is one of the versions of CUDA_KERNEL_NODE_PARAMS.
template <class Node, class Set>
CUresult setKernelNode(const Node *given, Set set) {
  if (!given)
    return set(given);
  Node node = *given;
  Request request{node.func,
                  {node.gridDimX, node.gridDimY, node.gridDimZ, node.blockDimX, node.blockDimY,
                   node.blockDimZ, node.sharedMemBytes},
                  node.kernelParams,
                  node.extra,
                  true};
  if constexpr (requires { node.kern; })
    if (!node.func)
      request.function = reinterpret_cast<CUfunction>(node.kern);
  return Watcher::launch(request, [&](CUfunction kernel, void **parameters, void **extra) {
    if (kernel == request.function)
      return set(given);
    node.func = kernel;
    node.kernelParams = parameters;
    node.extra = extra;
    return set(&node);
  });
}

template <class Set>
CUresult setNode(CUgraphNodeParams *given, Set set) {
  if (!given || given->type != CU_GRAPH_NODE_TYPE_KERNEL)
    return set(given);
  return setKernelNode(&given->kernel, [&](const CUDA_KERNEL_NODE_PARAMS_v3 *kernel) {
    CUgraphNodeParams node = *given;
    node.kernel = *kernel;
    return set(&node);
  });
}

} // namespace

// clang-format off
#define KCHECK_PLACE CUgraphNode *made, CUgraph graph, const CUgraphNode *after
#define KCHECK_KERNEL_NODE_HOOKS(suffix, Node, version, execVersion) \
  KCHECK_HOOK(cuGraphAddKernelNode##suffix, version, (KCHECK_PLACE, size_t count, const Node *node), \
    return setKernelNode(node, [&](auto *n) { return real(made, graph, after, count, n); })) \
  KCHECK_HOOK(cuGraphKernelNodeSetParams##suffix, version, (CUgraphNode handle, const Node *node), \
    return setKernelNode(node, [&](auto *n) { return real(handle, n); })) \
  KCHECK_HOOK(cuGraphExecKernelNodeSetParams##suffix, execVersion, \
              (CUgraphExec graph, CUgraphNode handle, const Node *node), \
    return setKernelNode(node, [&](auto *n) { return real(graph, handle, n); }))
KCHECK_KERNEL_NODE_HOOKS(, CUDA_KERNEL_NODE_PARAMS_v1, 10000, 10010)
KCHECK_KERNEL_NODE_HOOKS(_v2, CUDA_KERNEL_NODE_PARAMS_v2, 12000, 12000)

KCHECK_HOOK(cuGraphAddNode, 12020, (KCHECK_PLACE, size_t count, CUgraphNodeParams *node),
  return setNode(node, [&](auto *n) { return real(made, graph, after, count, n); }))
KCHECK_HOOK(cuGraphAddNode_v2, 12030,
            (KCHECK_PLACE, const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *node),
  return setNode(node, [&](auto *n) { return real(made, graph, after, edges, count, n); }))
KCHECK_HOOK(cuGraphAddNode_v3, 13040,
            (KCHECK_PLACE, const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *node),
  return setNode(node, [&](auto *n) { return real(made, graph, after, edges, count, n); }))
KCHECK_HOOK(cuGraphNodeSetParams, 12020, (CUgraphNode handle, CUgraphNodeParams *node),
  return setNode(node, [&](auto *n) { return real(handle, n); }))
KCHECK_HOOK(cuGraphNodeSetParams_v2, 13040, (CUgraphNode handle, CUgraphNodeParams *node),
  return setNode(node, [&](auto *n) { return real(handle, n); }))
KCHECK_HOOK(cuGraphExecNodeSetParams, 12020,
            (CUgraphExec graph, CUgraphNode handle, CUgraphNodeParams *node),
  return setNode(node, [&](auto *n) { return real(graph, handle, n); }))

KCHECK_STREAM_HOOK(cuGraphLaunch, 10000, (CUgraphExec graph, CUstream stream),
  const CUresult result = real(graph, stream);
  return result != CUDA_SUCCESS ? result : Watcher::graphLaunched(explicitStream(stream, symbol)))
// clang-format on

} // namespace kcheck::preload
