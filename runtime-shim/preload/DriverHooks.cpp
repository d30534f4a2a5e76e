#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

#include <cstring>

namespace kcheck::preload {
namespace {

using cuda::Address;
using cuda::Function;
using cuda::Result;
using cuda::Stream;

/// CUDA_KERNEL_NODE_PARAMS; the first version ends after `extra`.
struct KernelNode {
  Function function;
  cuda::Dim3 grid, block;
  unsigned sharedBytes;
  void **parameters, **extra;
  Function kernel;
  cuda::Context context;
};
constexpr size_t firstNodeBytes = offsetof(KernelNode, kernel);

/// CUgraphNodeParams.
struct AnyNode {
  int type;
  std::array<int, 3> reserved;
  KernelNode kernel;
  std::array<char, 240 - sizeof(KernelNode)> rest;
};

/// In the functions that end in _ptsz, the null stream is the thread's own.
Stream explicitStream(Stream stream, const Symbol &symbol) {
  return stream || !symbol.isPerThread ? stream : reinterpret_cast<Stream>(2);
}

template <class Add>
Result addKernelNode(const KernelNode *given, size_t bytes, Add add) {
  if (!given)
    return add(given);
  KernelNode node{};
  std::memcpy(static_cast<void *>(&node), given, bytes);
  const Request request{node.function ? node.function : node.kernel,
                        {node.grid, node.block, node.sharedBytes},
                        node.parameters,
                        node.extra,
                        true};
  return Watcher::launch(request, [&](Function kernel, void **parameters, void **extra) {
    if (kernel != request.function)
      node = {kernel, node.grid, node.block, node.sharedBytes, parameters, extra};
    return add(&node);
  });
}

template <class Add>
Result addNode(AnyNode *given, Add add) {
  constexpr int kernelType = 0;
  if (!given || given->type != kernelType)
    return add(given);
  return addKernelNode(&given->kernel, sizeof(KernelNode), [&](const KernelNode *kernel) {
    AnyNode node = *given;
    node.kernel = *kernel;
    return add(&node);
  });
}

Result noteAllocation(Result result, const Address *address, size_t bytes) {
  Watcher::update([&](Watcher &watcher) { watcher.allocated(result, address, bytes); });
  return result;
}

void noteFree(Address address) {
  Watcher::update([&](Watcher &watcher) { watcher.regions.freed(address); });
}

template <class Handle>
Result noteLoad(Result result, Handle *handle, const void *image, const char *path) {
  if (result == cuda::success)
    Watcher::update([&](Watcher &watcher) {
      watcher.sources.loaded(*handle, path ? fingerprintOfFile(path) : fingerprintOf(image),
                             path ? path : "");
    });
  return result;
}

void noteUnload(void *handle) {
  Watcher::update([&](Watcher &watcher) {
    watcher.sources.unloaded(handle);
    watcher.forgetFunctions();
  });
}

Result noteContextEnd(Result result) {
  Watcher::update([](Watcher &watcher) { watcher.forgetContext(); });
  return result;
}

/// The driver itself says which version of a function it handed out.
template <class Ask>
Result handOutHook(Result result, const char *name, void **address, Ask ask) {
  constexpr uint64_t legacyStream = 1, perThreadStream = 2;
  if (result != cuda::success || !address || !*address)
    return result;
  for (Symbol &symbol : driverSymbols()) {
    void *same = nullptr;
    if (std::strcmp(symbol.baseName, name) == 0 &&
        ask(&same, symbol.version, symbol.isPerThread ? perThreadStream : legacyStream) ==
            cuda::success &&
        same == *address) {
      *address = symbol.hook;
      break;
    }
  }
  return result;
}

} // namespace

// clang-format off
#define KCHECK_GEOMETRY unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, \
                        unsigned bz, unsigned shared, Stream stream
#define KCHECK_CONFIG {{gx, gy, gz}, {bx, by, bz}, shared, explicitStream(stream, symbol)}

// Each of these has a twin for programs whose default stream is per thread.
#define KCHECK_STREAM_HOOKS(suffix) \
  KCHECK_HOOK(cuLaunchKernel##suffix, (Function f, KCHECK_GEOMETRY, void **values, void **extra), \
    return Watcher::launch({f, KCHECK_CONFIG, values, extra}, [&](Function k, void **v, void **e) { \
      return real(k, gx, gy, gz, bx, by, bz, shared, stream, v, e); })) \
  KCHECK_HOOK(cuLaunchCooperativeKernel##suffix, (Function f, KCHECK_GEOMETRY, void **values), \
    return Watcher::launch({f, KCHECK_CONFIG, values}, [&](Function k, void **v, void **) { \
      return real(k, gx, gy, gz, bx, by, bz, shared, stream, v); })) \
  KCHECK_HOOK(cuLaunchKernelEx##suffix, \
              (const cuda::LaunchConfig *config, Function f, void **values, void **extra), \
    if (!config) \
      return real(config, f, values, extra); \
    Request request{f, *config, values, extra}; \
    request.config.stream = explicitStream(config->stream, symbol); \
    return Watcher::launch(request, [&](Function k, void **v, void **e) { \
      return real(config, k, v, e); })) \
  KCHECK_HOOK(cuGraphLaunch##suffix, (void *graph, Stream stream), \
    const Result result = real(graph, stream); \
    return result != cuda::success ? result \
                                   : Watcher::graphLaunched(explicitStream(stream, symbol))) \
  KCHECK_HOOK(cuMemAllocAsync##suffix, (Address *address, size_t bytes, Stream stream), \
    return noteAllocation(real(address, bytes, stream), address, bytes)) \
  KCHECK_HOOK(cuMemAllocFromPoolAsync##suffix, \
              (Address *address, size_t bytes, void *pool, Stream stream), \
    return noteAllocation(real(address, bytes, pool, stream), address, bytes)) \
  KCHECK_HOOK(cuMemFreeAsync##suffix, (Address address, Stream stream), \
    noteFree(address); return real(address, stream))
KCHECK_STREAM_HOOKS()
KCHECK_STREAM_HOOKS(_ptsz)

#define KCHECK_NODE_HOOKS(suffix, bytes) \
  KCHECK_HOOK(cuGraphAddKernelNode##suffix, \
              (void *made, void *graph, void *after, size_t count, const KernelNode *node), \
    return addKernelNode(node, bytes, [&](auto *n) { return real(made, graph, after, count, n); })) \
  KCHECK_HOOK(cuGraphKernelNodeSetParams##suffix, (void *handle, const KernelNode *node), \
    return addKernelNode(node, bytes, [&](auto *n) { return real(handle, n); })) \
  KCHECK_HOOK(cuGraphExecKernelNodeSetParams##suffix, \
              (void *graph, void *handle, const KernelNode *node), \
    return addKernelNode(node, bytes, [&](auto *n) { return real(graph, handle, n); }))
KCHECK_NODE_HOOKS(, firstNodeBytes)
KCHECK_NODE_HOOKS(_v2, sizeof(KernelNode))

KCHECK_HOOK(cuGraphAddNode, (void *made, void *graph, void *after, size_t count, AnyNode *node),
  return addNode(node, [&](AnyNode *n) { return real(made, graph, after, count, n); }))
KCHECK_HOOK(cuGraphAddNode_v2,
            (void *made, void *graph, void *after, void *edges, size_t count, AnyNode *node),
  return addNode(node, [&](AnyNode *n) { return real(made, graph, after, edges, count, n); }))
KCHECK_HOOK(cuGraphNodeSetParams, (void *handle, AnyNode *node),
  return addNode(node, [&](AnyNode *n) { return real(handle, n); }))
KCHECK_HOOK(cuGraphExecNodeSetParams, (void *graph, void *handle, AnyNode *node),
  return addNode(node, [&](AnyNode *n) { return real(graph, handle, n); }))

KCHECK_HOOK(cuMemAlloc_v2, (Address *address, size_t bytes),
  return noteAllocation(real(address, bytes), address, bytes))
KCHECK_HOOK(cuMemAllocManaged, (Address *address, size_t bytes, unsigned flags),
  return noteAllocation(real(address, bytes, flags), address, bytes))
KCHECK_HOOK(cuMemCreate, (void *handle, size_t bytes, void *properties, uint64_t flags),
  return noteAllocation(real(handle, bytes, properties, flags), nullptr, bytes))
KCHECK_HOOK(cuMemFree_v2, (Address address), noteFree(address); return real(address))
KCHECK_HOOK(cuMemFreeHost, (Address address), noteFree(address); return real(address))
KCHECK_HOOK(cuMemHostUnregister, (Address address), noteFree(address); return real(address))
KCHECK_HOOK(cuIpcCloseMemHandle, (Address address), noteFree(address); return real(address))
KCHECK_HOOK(cuMemAddressFree, (Address address, size_t bytes),
  noteFree(address); return real(address, bytes))

KCHECK_HOOK(cuModuleLoad, (cuda::Module *module, const char *path),
  return noteLoad(real(module, path), module, nullptr, path))
KCHECK_HOOK(cuModuleLoadData, (cuda::Module *module, const void *image),
  return noteLoad(real(module, image), module, image, nullptr))
KCHECK_HOOK(cuModuleLoadDataEx,
            (cuda::Module *module, const void *image, unsigned count, void *keys, void *values),
  return noteLoad(real(module, image, count, keys, values), module, image, nullptr))
#define KCHECK_OPTIONS void *a, void *b, unsigned c, void *d, void *e, unsigned f
KCHECK_HOOK(cuLibraryLoadData, (cuda::Library *library, const void *image, KCHECK_OPTIONS),
  return noteLoad(real(library, image, a, b, c, d, e, f), library, image, nullptr))
KCHECK_HOOK(cuLibraryLoadFromFile, (cuda::Library *library, const char *path, KCHECK_OPTIONS),
  return noteLoad(real(library, path, a, b, c, d, e, f), library, nullptr, path))
KCHECK_HOOK(cuModuleUnload, (cuda::Module module), noteUnload(module); return real(module))
KCHECK_HOOK(cuLibraryUnload, (cuda::Library library), noteUnload(library); return real(library))
KCHECK_HOOK(cuCtxDestroy_v2, (cuda::Context context), return noteContextEnd(real(context)))
KCHECK_HOOK(cuDevicePrimaryCtxReset, (int device), return noteContextEnd(real(device)))
KCHECK_HOOK(cuDevicePrimaryCtxReset_v2, (int device), return noteContextEnd(real(device)))

KCHECK_HOOK(cuGetProcAddress, (const char *name, void **address, int version, uint64_t flags),
  return handOutHook(real(name, address, version, flags), name, address,
                     [&](void **a, int v, uint64_t f) { return real(name, a, v, f); }))
KCHECK_HOOK(cuGetProcAddress_v2,
            (const char *name, void **address, int version, uint64_t flags, void *status),
  return handOutHook(real(name, address, version, flags, status), name, address,
                     [&](void **a, int v, uint64_t f) { return real(name, a, v, f, nullptr); }))

#define KCHECK_ROW(base, suffix, version, isPerThread) \
  {#base #suffix, #base, version, isPerThread, reinterpret_cast<void *>(base##suffix)}
#define KCHECK_PLAIN(base, suffix, version) KCHECK_ROW(base, suffix, version, false)
#define KCHECK_TWINS(base, version) \
  KCHECK_PLAIN(base, , version), KCHECK_ROW(base, _ptsz, version, true)

std::span<Symbol> driverSymbols() {
  static Symbol symbols[] = {
      KCHECK_TWINS(cuLaunchKernel, 7000),
      KCHECK_TWINS(cuLaunchCooperativeKernel, 9000),
      KCHECK_TWINS(cuLaunchKernelEx, 11060),
      KCHECK_TWINS(cuGraphLaunch, 10000),
      KCHECK_TWINS(cuMemAllocAsync, 11020),
      KCHECK_TWINS(cuMemAllocFromPoolAsync, 11020),
      KCHECK_TWINS(cuMemFreeAsync, 11020),
      KCHECK_PLAIN(cuGraphAddKernelNode, _v2, 12000),
      KCHECK_PLAIN(cuGraphAddKernelNode, , 10000),
      KCHECK_PLAIN(cuGraphKernelNodeSetParams, _v2, 12000),
      KCHECK_PLAIN(cuGraphKernelNodeSetParams, , 10000),
      KCHECK_PLAIN(cuGraphExecKernelNodeSetParams, _v2, 12000),
      KCHECK_PLAIN(cuGraphExecKernelNodeSetParams, , 10010),
      KCHECK_PLAIN(cuGraphAddNode, _v2, 12030),
      KCHECK_PLAIN(cuGraphAddNode, , 12020),
      KCHECK_PLAIN(cuGraphNodeSetParams, , 12020),
      KCHECK_PLAIN(cuGraphExecNodeSetParams, , 12020),
      KCHECK_PLAIN(cuMemAlloc, _v2, 3020),
      KCHECK_PLAIN(cuMemAllocManaged, , 6000),
      KCHECK_PLAIN(cuMemCreate, , 10020),
      KCHECK_PLAIN(cuMemFree, _v2, 3020),
      KCHECK_PLAIN(cuMemFreeHost, , 2000),
      KCHECK_PLAIN(cuMemHostUnregister, , 4000),
      KCHECK_PLAIN(cuIpcCloseMemHandle, , 4010),
      KCHECK_PLAIN(cuMemAddressFree, , 10020),
      KCHECK_PLAIN(cuModuleLoad, , 2000),
      KCHECK_PLAIN(cuModuleLoadData, , 2000),
      KCHECK_PLAIN(cuModuleLoadDataEx, , 2010),
      KCHECK_PLAIN(cuLibraryLoadData, , 12000),
      KCHECK_PLAIN(cuLibraryLoadFromFile, , 12000),
      KCHECK_PLAIN(cuModuleUnload, , 2000),
      KCHECK_PLAIN(cuLibraryUnload, , 12000),
      KCHECK_PLAIN(cuCtxDestroy, _v2, 4000),
      KCHECK_PLAIN(cuDevicePrimaryCtxReset, _v2, 11000),
      KCHECK_PLAIN(cuDevicePrimaryCtxReset, , 7000),
      KCHECK_PLAIN(cuGetProcAddress, _v2, 12000),
      KCHECK_PLAIN(cuGetProcAddress, , 11030),
  };
  return symbols;
}
// clang-format on

} // namespace kcheck::preload
