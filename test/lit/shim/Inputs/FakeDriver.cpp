// A double of the CUDA driver. It runs no kernel: it prints each launch, and keeps device memory in
// untouched pages of the host.
//
//   FAKE_PTX=PREFIX   saves each module that kcheck made as PREFIX-N.ptx
//   FAKE_FAULT=1      makes a guarded kernel overrun its first buffer at its first site

#include "runtime-shim/cuda/Driver.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <dlfcn.h>
#include <fstream>
#include <map>
#include <sys/mman.h>
#include <vector>

using namespace kcheck::cuda;

struct kcheck::cuda::OpaqueModule {
  std::string text;
  std::map<std::string, std::vector<uint64_t>> globals;
};

struct kcheck::cuda::OpaqueFunction {
  Module module;
  std::string name;
  /// A CUkernel, which only some calls take.
  bool isKernel;
};

namespace {

constexpr size_t deviceBytes = size_t{32} << 30;

struct Device {
  std::map<Address, size_t> allocations;
  unsigned savedModules = 0;
  bool isCapturing = false;
  std::vector<Function> graph;
};

Device &device() {
  static Device state;
  return state;
}

template <class Value, class Given>
Result give(Value *to, Given value) {
  *to = static_cast<Value>(value);
  return success;
}

char *host(Address address) { return reinterpret_cast<char *>(address); }

void execute(Function function) {
  const auto table = function->module->globals.find("kcheck_faults");
  const bool isGuarded = table != function->module->globals.end();
  std::printf("driver: runs %s%s\n", isGuarded ? "guarded " : "", function->name.c_str());
  std::fflush(stdout);
  // The flag, two other words, and then count, block, thread, object, offset, bytes and size.
  constexpr std::array<uint64_t, 10> fault{1, 0, 0, 1, 3, 5, 2, 4000, 4, 4000};
  if (isGuarded && std::getenv("FAKE_FAULT") && table->second.size() >= fault.size())
    std::ranges::copy(fault, table->second.begin());
}

Result start(Function function) {
  if (device().isCapturing)
    device().graph.push_back(function);
  else
    execute(function);
  return success;
}

} // namespace

extern "C" {

Result cuInit(unsigned) { return success; }
Result cuDriverGetVersion(int *version) { return give(version, 12040); }
Result cuDeviceGetAttribute(int *value, int which, int) {
  return give(value, which == ComputeMajor ? 9 : 0);
}
Result cuCtxGetCurrent(void **context) { return give(context, &device()); }
Result cuCtxGetDevice(int *number) { return give(number, 0); }
Result cuCtxGetId(Context, unsigned long long *id) { return give(id, 1); }
Result cuStreamQuery(Stream) { return success; }
Result cuStreamSynchronize(Stream) { return device().isCapturing ? invalidValue : success; }
Result cuFuncSetAttribute(Function, int, int) { return success; }

Result cuMemGetInfo_v2(size_t *available, size_t *total) {
  return give(available, *total = deviceBytes);
}

Result cuMemAlloc_v2(Address *address, size_t bytes) {
  if (bytes > deviceBytes)
    return outOfMemory;
  *address = reinterpret_cast<Address>(mmap(nullptr, bytes + 4096, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  return give(&device().allocations[*address], bytes);
}

Result cuMemFree_v2(Address address) {
  const auto freed = device().allocations.extract(address);
  return freed && munmap(host(address), freed.mapped() + 4096) == 0 ? success : invalidValue;
}

Result cuPointerGetAttribute(size_t *value, int which, Address address) {
  for (const auto &[begin, bytes] : device().allocations)
    if (address - begin < bytes)
      return give(value, which == RangeStart ? begin : bytes);
  return invalidValue;
}

// Large buffers are never read, so their pages stay untouched.
Result cuMemsetD8Async(Address to, unsigned char value, size_t bytes, Stream) {
  std::memset(host(to), value, std::min<size_t>(bytes, 1 << 20));
  return success;
}
Result cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) {
  std::memcpy(to, from, std::min<size_t>(bytes, 1 << 20));
  return success;
}
Result cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t bytes, Stream) {
  return cuMemcpyHtoD_v2(to, from, bytes);
}
Result cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t bytes, Stream) {
  return cuMemcpyHtoD_v2(to, from, bytes);
}

Result cuModuleLoadData(Module *module, const char *image) {
  const std::string text = image;
  *module = new OpaqueModule{text};
  if (const size_t at = text.find("kcheck_faults["); at != std::string::npos)
    (*module)->globals["kcheck_faults"].resize(std::stoul(text.substr(text.find('[', at) + 1, 20)) /
                                               8);
  if (const char *prefix = std::getenv("FAKE_PTX");
      prefix && text.find("LLVM") != std::string::npos)
    std::ofstream(prefix + ("-" + std::to_string(device().savedModules++)) + ".ptx") << text;
  return success;
}
Result cuModuleLoadDataEx(Module *module, const char *image, unsigned, void *, void *) {
  return cuModuleLoadData(module, image);
}
Result cuLibraryLoadData(Module *library, const char *image, void *, void *, unsigned, void *,
                         void *, unsigned) {
  return cuModuleLoadData(library, image);
}
Result cuLibraryGetModule(Module *module, Module library) { return give(module, library); }
Result cuModuleUnload(Module module) {
  delete module;
  return success;
}

Result cuModuleGetGlobal_v2(Address *address, size_t *bytes, Module module, const char *name) {
  if (module->text.find(name) == std::string::npos)
    return notFound;
  std::vector<uint64_t> &words = module->globals.try_emplace(name, 1).first->second;
  *bytes = words.size() * 8;
  return give(address, reinterpret_cast<Address>(words.data()));
}

Result cuModuleGetFunction(Function *function, Module module, const char *name) {
  return give(function, new OpaqueFunction{module, name, false});
}
Result cuLibraryGetKernel(Function *kernel, Module library, const char *name) {
  return give(kernel, new OpaqueFunction{library, name, true});
}
Result cuKernelGetFunction(Function *function, Function kernel) {
  return cuModuleGetFunction(function, kernel->module, kernel->name.c_str());
}
Result cuFuncGetName(const char **name, Function function) {
  return function->isKernel ? invalidValue : give(name, function->name.c_str());
}
Result cuFuncGetModule(Module *module, Function function) {
  return function->isKernel ? invalidValue : give(module, function->module);
}

Result cuLaunchKernel(Function function) { return start(function); }
Result cuLaunchKernel_ptsz(Function function) {
  std::puts("driver: on the thread's stream");
  return start(function);
}
Result cuLaunchKernelEx(const LaunchConfig *, Function function) { return start(function); }

Result cuStreamBeginCapture_v2(Stream, int) { return give(&device().isCapturing, true); }
Result cuStreamEndCapture(Stream, void **) { return give(&device().isCapturing, false); }
Result cuStreamIsCapturing(Stream, int *status) { return give(status, device().isCapturing); }
Result cuGraphAddKernelNode_v2(void *, void *, void *, size_t, const Function *node) {
  device().graph.push_back(*node);
  return success;
}
Result cuGraphLaunch(void *, Stream) {
  for (const Function function : device().graph)
    execute(function);
  return success;
}

Result cuGetProcAddress_v2(const char *name, void **address, int, uint64_t flags, void *) {
  // dlvsym finds this library's own functions, also where dlsym is interposed.
  using Finder = void *(*)(void *, const char *);
  const auto find = reinterpret_cast<Finder>(dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34"));
  void *self = dlopen("libcuda.so.1", RTLD_NOW);
  for (const char *suffix : {flags == 2 ? "_ptsz" : "_v2", "_v2", ""})
    if (void *found = find(self, (name + std::string(suffix)).c_str()))
      return give(address, found);
  return notFound;
}
}
