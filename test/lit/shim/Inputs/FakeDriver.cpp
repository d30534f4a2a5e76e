#include "test/lit/shim/Inputs/FakeDriver.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <fstream>
#include <map>
#include <span>
#include <vector>

struct CUctx_st {
  CUdevice device;
};

/// A module's image is text. It was compiled for the architecture after ".target sm_", or else for
/// its device.
struct CUmod_st {
  std::string text;
  CUdevice device;
  std::map<std::string, std::vector<uint64_t>> globals;
};

struct CUlib_st {
  std::string text;
  std::map<CUdevice, CUmod_st> modules;
};

struct CUfunc_st {
  /// A CUkernel, which only some calls take, has a library and no module.
  CUmodule module;
  CUlibrary library;
  std::string name;
  std::map<CUfunction_attribute, int> attributes;
};

/// The last two arguments of a kernel that signals its faults.
struct Ticket {
  uint64_t *signal = nullptr, launch = 0;
};

struct CUgraphNode_st {
  CUDA_KERNEL_NODE_PARAMS parameters;
  std::map<CUlaunchAttributeID, CUlaunchAttributeValue> attributes;
  /// Of the arguments, only a first pointer can be read back.
  uint64_t firstArgument = 0;
  void *arguments = &firstArgument;
  Ticket ticket;
};

namespace {

struct State {
  std::array<CUctx_st, 2> contexts{{{0}, {1}}};
  std::vector<CUcontext> current{contexts.data()};
  unsigned savedModules = 0;
  bool isCapturing = false;
  Elf64_Ehdr cubin{.e_ident = ELFMAG, .e_shoff = sizeof(Elf64_Ehdr)};
  /// There is one graph.
  std::vector<CUgraphNode> graph;
};

State &state() {
  static State state;
  return state;
}

CUdevice currentDevice() { return state().current.back()->device; }
int majorOf(CUdevice device) { return device == 0 ? 9 : 8; }

CUmodule moduleOf(CUlibrary library) {
  return &library->modules.try_emplace(currentDevice(), library->text, currentDevice())
              .first->second;
}

Ticket ticketOf(CUfunction function, void **arguments) {
  const std::string_view text = function->module ? function->module->text : std::string_view();
  if (!arguments || text.find("kcheck_signalled_fault") == std::string::npos)
    return {};
  const std::string_view rest = text.substr(text.find(".entry"));
  const size_t commas = std::ranges::count(rest.substr(0, rest.find(')')), ',');
  return {*static_cast<uint64_t **>(arguments[commas - 1]),
          *static_cast<uint64_t *>(arguments[commas])};
}

void execute(CUfunction function, Ticket ticket) {
  CUmodule module = function->module ? function->module : moduleOf(function->library);
  const auto table = module->globals.find("kcheck_faults");
  const bool isGuarded = table != module->globals.end();
  std::printf("driver: runs %s%s\n", isGuarded ? "guarded " : "", function->name.c_str());
  if (function->attributes[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] != 0)
    std::puts("driver: with large clusters allowed");
  std::fflush(stdout);
  // The flag, the launch, two other words, and then count, block, thread, object, offset, bytes and
  // size.
  const std::array<uint64_t, 11> fault{1, ticket.launch, 0, 0, 1, 3, 5, 2, 4000, 4, 4000};
  if (!isGuarded || !std::getenv("FAKE_FAULT") || table->second.size() < fault.size())
    return;
  std::ranges::copy(fault, table->second.begin());
  if (ticket.signal)
    *ticket.signal = ticket.launch;
}

CUresult setNode(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS &parameters) {
  if (parameters.kernelParams)
    node->firstArgument = *static_cast<uint64_t *>(parameters.kernelParams[0]);
  if (parameters.kernelParams != &node->arguments)
    node->ticket = ticketOf(parameters.func, parameters.kernelParams);
  node->parameters = parameters;
  node->parameters.kernelParams = &node->arguments;
  return CUDA_SUCCESS;
}

CUresult addNode(CUgraphNode *made, const CUDA_KERNEL_NODE_PARAMS &parameters) {
  setNode(state().graph.emplace_back(new CUgraphNode_st), parameters);
  return made ? give(made, state().graph.back()) : CUDA_SUCCESS;
}

CUresult start(CUfunction function, void **arguments = nullptr) {
  if (state().isCapturing)
    return addNode(nullptr, {.func = function, .kernelParams = arguments});
  execute(function, ticketOf(function, arguments));
  return CUDA_SUCCESS;
}

CUDA_KERNEL_NODE_PARAMS kernelIn(const CUgraphNodeParams &node) {
  return std::bit_cast<CUDA_KERNEL_NODE_PARAMS>(node.kernel);
}

} // namespace

extern "C" {

/// A static array, into which a program may read one module after another.
char fake_static_buffer[4096];

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int *version) { return give(version, 12040); }
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
  if (which == CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS)
    return give(value, std::getenv("FAKE_PAGEABLE") != nullptr);
  return give(value, which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? majorOf(device) : 0);
}
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return give(context, &state().contexts.at(device));
}
CUresult cuCtxGetCurrent(CUcontext *context) { return give(context, state().current.back()); }
CUresult cuCtxPushCurrent(CUcontext context) {
  return give(&state().current.emplace_back(), context);
}
CUresult cuCtxPopCurrent(CUcontext *) {
  state().current.pop_back();
  return CUDA_SUCCESS;
}
CUresult cuCtxGetDevice(CUdevice *device) { return give(device, currentDevice()); }
CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
  return give(id, (context ? context->device : currentDevice()) + 1);
}
CUresult cuCtxSynchronize() { return CUDA_SUCCESS; }

// A stream other than the default ones is its context.
CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  const bool isDefault = !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  return isDefault ? cuCtxGetCurrent(context) : give(context, reinterpret_cast<CUcontext>(stream));
}
CUresult cuStreamCreate(CUstream *stream, unsigned) {
  return give(stream, reinterpret_cast<CUstream>(state().current.back()));
}
CUresult cuStreamQuery(CUstream) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) {
  if (std::getenv("FAKE_WAITS") && std::puts("driver: waits") >= 0)
    std::fflush(stdout);
  return state().isCapturing && !stream ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  const std::string text = static_cast<const char *>(image);
  *module = new CUmod_st{text, currentDevice()};
  if (const size_t at = text.find("kcheck_faults["); at != std::string::npos)
    (*module)->globals["kcheck_faults"].resize(std::stoul(text.substr(text.find('[', at) + 1, 20)) /
                                               8);
  if (const char *prefix = std::getenv("FAKE_PTX");
      prefix && text.find("LLVM") != std::string::npos)
    std::ofstream(prefix + ("-" + std::to_string(state().savedModules++)) + ".ptx") << text;
  return CUDA_SUCCESS;
}
CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned, CUjit_option *,
                            void **) {
  return cuModuleLoadData(module, image);
}
CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *, void **, unsigned,
                           CUlibraryOption *, void **, unsigned) {
  return give(library, new CUlib_st{static_cast<const char *>(image)});
}
CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library) {
  return give(module, moduleOf(library));
}
CUresult cuModuleUnload(CUmodule module) {
  delete module;
  return CUDA_SUCCESS;
}

// Every link gives the same empty cubin.
CUresult cuLinkCreate(unsigned, CUjit_option *, void **, CUlinkState *job) {
  return give(job, reinterpret_cast<CUlinkState>(&state()));
}
CUresult cuLinkAddData(CUlinkState, CUjitInputType, void *, size_t, const char *, unsigned,
                       CUjit_option *, void **) {
  return CUDA_SUCCESS;
}
CUresult cuLinkComplete(CUlinkState, void **cubin, size_t *) { return give(cubin, &state().cubin); }

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType, cuuint32_t, void *address,
                                const cuuint64_t *extents, const cuuint64_t *, const cuuint32_t *,
                                const cuuint32_t *, CUtensorMapInterleave, CUtensorMapSwizzle,
                                CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
  return give(map, CUtensorMap{{reinterpret_cast<cuuint64_t>(address), 0, extents[0], extents[1]}});
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) {
  if (module->text.find(name) == std::string::npos)
    return CUDA_ERROR_NOT_FOUND;
  const auto [entry, isNew] = module->globals.try_emplace(name, 1);
  if (isNew) {
    std::printf("driver: finds %s of device %d\n", name, module->device);
    std::fflush(stdout);
    cuMemHostRegister(entry->second.data(), 8, 0);
  }
  if (bytes)
    *bytes = entry->second.size() * 8;
  return give(address, reinterpret_cast<CUdeviceptr>(entry->second.data()));
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  return give(function, new CUfunc_st{module, nullptr, name});
}
CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name) {
  return give(kernel, reinterpret_cast<CUkernel>(new CUfunc_st{nullptr, library, name}));
}
CUresult cuKernelGetFunction(CUfunction *function, CUkernel given) {
  const auto *kernel = reinterpret_cast<CUfunction>(given);
  return cuModuleGetFunction(function, moduleOf(kernel->library), kernel->name.c_str());
}
CUresult cuFuncGetName(const char **name, CUfunction function) {
  return function->module ? give(name, function->name.c_str()) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuFuncGetModule(CUmodule *module, CUfunction function) {
  return function->module ? give(module, function->module) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  return give(&function->attributes[which], value);
}
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function) {
  if (which != CU_FUNC_ATTRIBUTE_PTX_VERSION)
    return give(value, function->attributes[which]);
  const std::string &text = function->module->text;
  const size_t at = text.find(".target sm_");
  return give(value, at == std::string::npos ? majorOf(function->module->device) * 10
                                             : std::stoi(text.substr(text.find('_', at) + 1, 3)));
}

CUresult cuLaunchKernel(CUfunction function, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, unsigned, CUstream, void **arguments, void **) {
  return start(function, arguments);
}
CUresult cuLaunchKernel_ptsz(CUfunction function) {
  std::puts("driver: on the thread's stream");
  return start(function);
}
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **) {
  for (const CUlaunchAttribute &attribute : std::span(config->attrs, config->numAttrs))
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      std::printf("driver: in clusters of %u\n", attribute.value.clusterDim.x);
  return start(function, arguments);
}
CUresult cuLaunchGrid(CUfunction function, int, int) { return start(function); }
/// A version that no kcheck knows.
CUresult cuLaunchGrid_v9() { return CUDA_SUCCESS; }

CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode) {
  return give(&state().isCapturing, true);
}
CUresult cuStreamEndCapture(CUstream, CUgraph *) { return give(&state().isCapturing, false); }
CUresult cuStreamIsCapturing(CUstream, CUstreamCaptureStatus *status) {
  return give(status, state().isCapturing);
}

CUresult cuGraphAddKernelNode(CUgraphNode *made, CUgraph, const CUgraphNode *, size_t,
                              const CUDA_KERNEL_NODE_PARAMS *node) {
  return addNode(made, *node);
}
CUresult cuGraphAddNode_v3(CUgraphNode *made, CUgraph, const CUgraphNode *, const CUgraphEdgeData *,
                           size_t, CUgraphNodeParams *node) {
  return addNode(made, kernelIn(*node));
}
CUresult cuGraphNodeSetParams_v2(CUgraphNode handle, CUgraphNodeParams *node) {
  return setNode(handle, kernelIn(*node));
}
CUresult cuGraphKernelNodeSetParams(CUgraphNode handle, const CUDA_KERNEL_NODE_PARAMS *node) {
  return setNode(handle, *node);
}
CUresult cuGraphKernelNodeGetParams(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *node) {
  return give(node, handle->parameters);
}
CUresult cuGraphKernelNodeSetAttribute(CUgraphNode handle, CUlaunchAttributeID which,
                                       const CUlaunchAttributeValue *value) {
  return give(&handle->attributes[which], *value);
}
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode handle, CUlaunchAttributeID which,
                                       CUlaunchAttributeValue *value) {
  return give(value, handle->attributes[which]);
}
CUresult cuGraphLaunch(CUgraphExec, CUstream) {
  for (const CUgraphNode node : state().graph)
    execute(node->parameters.func, node->ticket);
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **address, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *) {
  // dlvsym finds this library's own functions, also where dlsym is interposed.
  using Finder = void *(*)(void *, const char *);
  const auto find = reinterpret_cast<Finder>(dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34"));
  void *self = dlopen("libcuda.so.1", RTLD_NOW);
  const int second = std::strcmp(name, "cuGraphNodeSetParams") == 0 ? 13040 : 12000;
  for (const char *suffix : {flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ? "_ptsz" : "-",
                             version >= 99000 ? "_v9" : "-", version >= 13040 ? "_v3" : "-",
                             version >= second || version < 10000 ? "_v2" : "-", ""})
    if (void *found = find(self, (name + std::string(suffix)).c_str()))
      return give(address, found);
  return CUDA_ERROR_NOT_FOUND;
}
}
