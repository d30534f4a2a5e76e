// The driver's linker and nvJitLink, through which the output of libNVVM and NVRTC may go.

#include "runtime-shim/preload/Symbols.h"
#include "runtime-shim/preload/Watcher.h"

#include <fstream>
#include <iterator>

namespace kcheck::preload {
namespace {

template <class Result>
Result noteCreation(Result result, const void *job, std::span<const char *const> options = {}) {
  if (result == 0)
    Watcher::update([&](Watcher &watcher) {
      watcher.functions.sources.links[job] = {{options.begin(), options.end()}};
    });
  return result;
}

void addInput(Watcher &watcher, const void *job, int type, const std::string &bytes) {
  Sources &sources = watcher.functions.sources;
  Link &link = sources.links[job];
  if (std::ranges::count(link.options, "-lto") != 0)
    link.inputs.push_back({type, bytes});
  for (std::string &path : sources.store.originsOf(bytes.c_str()))
    link.origins.push_back(std::move(path));
}

template <class Result>
Result noteData(Result result, const void *job, int type, const void *data, size_t bytes) {
  if (result == 0)
    Watcher::update([&](Watcher &watcher) {
      addInput(watcher, job, type, {static_cast<const char *>(data), bytes});
    });
  return result;
}

template <class Result>
Result noteFile(Result result, const void *job, int type, const char *path) {
  if (result == 0)
    Watcher::update([&](Watcher &watcher) {
      std::ifstream file(path, std::ios::binary);
      addInput(watcher, job, type, {std::istreambuf_iterator<char>(file), {}});
    });
  return result;
}

/// Link-time optimisation makes PTX of its own, which only a job with -ptx gives away.
std::string optimisedPtx(const Link &link, void *linker) {
  const auto call = [&](const char *name, auto... arguments) {
    const auto function = reinterpret_cast<int (*)(decltype(arguments)...)>(sibling(linker, name));
    return function && function(arguments...) == 0;
  };
  std::vector<const char *> options{"-ptx"};
  for (const std::string &option : link.options)
    options.push_back(option.c_str());
  void *job = nullptr;
  if (!call("nvJitLinkCreate", &job, static_cast<uint32_t>(options.size()), options.data()))
    return "";
  const auto add = [&](const Link::Input &input) {
    return call("nvJitLinkAddData", job, input.type, input.bytes.data(), input.bytes.size(), "");
  };
  size_t bytes = 0;
  const bool isLinked = std::ranges::all_of(link.inputs, add) && call("nvJitLinkComplete", job) &&
                        call("nvJitLinkGetLinkedPtxSize", job, &bytes);
  std::string ptx(bytes, '\0');
  if (!isLinked || !call("nvJitLinkGetLinkedPtx", job, ptx.data()))
    ptx.clear();
  call("nvJitLinkDestroy", &job);
  return ptx;
}

/// `linker` is a function of nvJitLink, or null for the driver.
void noteOutput(const void *job, const void *cubin, void *linker) {
  Link link;
  Watcher::update([&](Watcher &watcher) { link = watcher.functions.sources.links[job]; });
  const std::string ptx = link.inputs.empty() ? "" : optimisedPtx(link, linker);
  Watcher::update([&](Watcher &watcher) {
    const CodeStore &store = watcher.functions.sources.store;
    // A fatbin's PTX is not what was optimised.
    if (!link.inputs.empty())
      std::erase_if(link.origins, [](const std::string &path) { return !path.ends_with(".ptx"); });
    store.noteOrigins(cubin, ptx.empty() ? link.origins : store.originsOf(ptx.c_str()));
  });
}

void noteEnd(const void *job) {
  Watcher::update([&](Watcher &watcher) { watcher.functions.sources.links.erase(job); });
}

} // namespace

// clang-format off
#define KCHECK_OPTIONS unsigned count, CUjit_option *keys, void **values
#define KCHECK_LINK_HOOKS(suffix, version) \
  KCHECK_HOOK(cuLinkCreate##suffix, version, (KCHECK_OPTIONS, CUlinkState *job), \
    const CUresult result = real(count, keys, values, job); \
    return noteCreation(result, result == CUDA_SUCCESS ? *job : nullptr)) \
  KCHECK_HOOK(cuLinkAddData##suffix, version, (CUlinkState job, CUjitInputType type, void *data, \
                                              size_t bytes, const char *name, KCHECK_OPTIONS), \
    return noteData(real(job, type, data, bytes, name, count, keys, values), job, type, data, bytes)) \
  KCHECK_HOOK(cuLinkAddFile##suffix, version, \
                   (CUlinkState job, CUjitInputType type, const char *path, KCHECK_OPTIONS), \
    return noteFile(real(job, type, path, count, keys, values), job, type, path))
KCHECK_LINK_HOOKS(, 5050)
KCHECK_LINK_HOOKS(_v2, 6050)
KCHECK_HOOK(cuLinkComplete, 5050, (CUlinkState job, void **cubin, size_t *bytes),
  const CUresult result = real(job, cubin, bytes);
  if (result == CUDA_SUCCESS)
    noteOutput(job, *cubin, nullptr);
  return result)
KCHECK_HOOK(cuLinkDestroy, 5050, (CUlinkState job), noteEnd(job); return real(job))

// nvJitLink.h calls each function by a name with its release; bindings use the plain one.
#define KCHECK_JIT_HOOK(name, prefix, suffix, tag, ...) \
  KCHECK_INTERPOSE(int, name##tag, "libnvJitLink.so", prefix #name suffix, 0, __VA_ARGS__)
#define KCHECK_JIT_HOOKS(...) \
  KCHECK_JIT_HOOK(nvJitLinkCreate, __VA_ARGS__, (void **job, uint32_t count, const char **options), \
    const int result = real(job, count, options); \
    return result != 0 ? result : noteCreation(result, *job, {options, count})) \
  KCHECK_JIT_HOOK(nvJitLinkAddData, __VA_ARGS__, \
                  (void *job, int type, const void *data, size_t bytes, const char *name), \
    return noteData(real(job, type, data, bytes, name), job, type, data, bytes)) \
  KCHECK_JIT_HOOK(nvJitLinkAddFile, __VA_ARGS__, (void *job, int type, const char *path), \
    return noteFile(real(job, type, path), job, type, path)) \
  KCHECK_JIT_HOOK(nvJitLinkGetLinkedCubin, __VA_ARGS__, (void *job, void *cubin), \
    const int result = real(job, cubin); \
    if (result == 0) \
      noteOutput(job, cubin, reinterpret_cast<void *>(real)); \
    return result) \
  KCHECK_JIT_HOOK(nvJitLinkDestroy, __VA_ARGS__, (void **job), \
    noteEnd(job ? *job : nullptr); return real(job))
#define KCHECK_JIT_RELEASE(release) KCHECK_JIT_HOOKS("__", "_" #release, Hook##release)
KCHECK_JIT_HOOKS("", "", Hook)
KCHECK_JIT_RELEASE(12_0) KCHECK_JIT_RELEASE(12_1) KCHECK_JIT_RELEASE(12_2) KCHECK_JIT_RELEASE(12_3)
KCHECK_JIT_RELEASE(12_4) KCHECK_JIT_RELEASE(12_5) KCHECK_JIT_RELEASE(12_6) KCHECK_JIT_RELEASE(12_8)
KCHECK_JIT_RELEASE(12_9) KCHECK_JIT_RELEASE(13_0) KCHECK_JIT_RELEASE(13_1) KCHECK_JIT_RELEASE(13_2)
KCHECK_JIT_RELEASE(13_3) KCHECK_JIT_RELEASE(13_4) KCHECK_JIT_RELEASE(13_5)
// clang-format on

} // namespace kcheck::preload
