#include "runtime-shim/preload/Watcher.h"

#include "runtime-shim/preload/Symbols.h"

#include <cstdio>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

namespace kcheck::preload {
namespace {

using shim::Verdict;

/// What a refused or faulty launch returns. It is not sticky.
constexpr CUresult recoverableError = CUDA_ERROR_INVALID_VALUE;

shim::Tally *mapTally(const std::string &folder) {
  const int file = open((folder + shim::tallyName).c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0)
    return nullptr;
  void *mapping = mmap(nullptr, sizeof(shim::Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return mapping == MAP_FAILED ? nullptr : static_cast<shim::Tally *>(mapping);
}

/// A launch may pass its parameters packed in one buffer. Empty if that lacks any of them.
std::vector<void *> unpack(const cuda::Driver &driver, CUfunction function, void **extra,
                           size_t count) {
  char *buffer = nullptr;
  size_t size = 0;
  for (; extra && extra[0]; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
      buffer = static_cast<char *>(extra[1]);
    else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
      size = *static_cast<size_t *>(extra[1]);
  }
  std::vector<void *> parameters;
  for (size_t i = 0, offset = 0, bytes = 0; i < count; ++i) {
    if (!buffer || driver.functionParameter(function, i, &offset, &bytes) != CUDA_SUCCESS ||
        offset + bytes > size)
      return {};
    parameters.push_back(buffer + offset);
  }
  return parameters;
}

} // namespace

Watcher::Watcher(const std::string &folder, shim::Tally &tally)
    : tally(tally), connection(shim::Connection::Way::Socket, folder + shim::socketName) {}

Watcher *Watcher::get() noexcept {
  static Watcher *const watcher = []() -> Watcher * {
    const char *folder = std::getenv(shim::folderVariable);
    shim::Tally *tally = folder ? mapTally(folder) : nullptr;
    if (!tally)
      return nullptr;
    auto *made = new (std::nothrow) Watcher(folder, *tally);
    if (!made)
      return nullptr;
    // A child must not inherit the lock from a thread that it does not have.
    const auto unlock = [] { get()->mutex.unlock(); };
    pthread_atfork([] { get()->mutex.lock(); }, unlock, unlock);
    return made;
  }();
  return watcher;
}

void Watcher::complain(const char *text) noexcept {
  std::fprintf(stderr, "kcheck: warning: %s\n", text);
}

const cuda::Driver &Watcher::driver() {
  return loadedDriver ? *loadedDriver : loadedDriver.emplace(realDlsym);
}

void Watcher::tell(const std::string &severity, const std::string &text) {
  connection.ask("tell", shim::Message().add("severity", severity).add("text", text));
}

void Watcher::warnOnce(const std::string &text) {
  if (warnings.insert(text).second)
    tell("warning", text);
}

void Watcher::allocated(CUresult result, const CUdeviceptr *address, uint64_t bytes) {
  if (const std::string complaint = shim::complainAboutSize(bytes); !complaint.empty()) {
    ++tally.badAllocations;
    tell("error", complaint);
  } else if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    ++tally.outOfMemory;
    tell("note", shim::describeOutOfMemory(driver(), bytes));
  } else if (result == CUDA_SUCCESS && address && bytes != 0) {
    regions.allocated(*address, bytes);
  }
}

void Watcher::forgetContext() {
  forgetFunctions();
  regions = {};
}

Watcher::Function Watcher::identify(CUfunction handle) {
  const cuda::Driver &cuda = driver();
  const shim::RelaxedCapture relaxed(cuda);
  Function function{nullptr, handle};
  const char *name = nullptr;
  if (cuda.functionName(&name, handle) != CUDA_SUCCESS) {
    cuda.check(cuda.kernelFunction(&function.handle, reinterpret_cast<CUkernel>(handle)),
               "find a kernel's function");
    cuda.check(cuda.functionName(&name, function.handle), "name a kernel");
  }
  cuda.check(cuda.functionModule(&function.module, function.handle), "find a kernel's module");

  shim::Message identity = sources.find(cuda, function.module, name);
  const shim::Message device = shim::describeDevice(cuda);
  identity.add("symbol", name)
      .add("arch", device.text("arch"))
      .add("driver", device.text("driver"));
  const auto [entry, isNew] = kernels.try_emplace(identity.encode());
  try {
    if (isNew)
      entry->second = std::make_unique<shim::CheckedKernel>(connection, identity);
  } catch (const shim::WorkerError &error) {
    tell("warning", "'" + std::string(name) + "' runs unchecked: " + error.what());
  }
  if (!entry->second || entry->second->lacksSource())
    return function;
  if (shim::hasParameters(cuda, function.handle, entry->second->parameterBytes()))
    function.kernel = entry->second.get();
  else if (isNew)
    tell("warning",
         "'" + std::string(name) + "' runs unchecked: its parameters are not those of its source");
  return function;
}

Watcher::Function &Watcher::functionOf(CUfunction handle) {
  const auto [entry, isNew] = functions.try_emplace(handle);
  if (isNew)
    entry->second = identify(handle);
  return entry->second;
}

CUresult Watcher::launch(const Request &request, Starter start) noexcept {
  if (Watcher *watcher = get(); watcher && request.function) {
    try {
      if (const std::optional<CUresult> result = watcher->intervene(request, start))
        return *result;
    } catch (const std::exception &error) {
      ++watcher->tally.unchecked;
      complain(error.what());
    }
  }
  return start(request.function, request.parameters, request.extra);
}

void Watcher::passUnchecked(unsigned launches, const char *entryPoint) noexcept {
  update([&](Watcher &self) {
    self.tally.unchecked += launches;
    self.warnOnce(std::string("launches through ") + entryPoint + " run unchecked");
  });
}

std::optional<CUresult> Watcher::intervene(const Request &request, Starter start) {
  std::unique_lock lock(mutex);
  const Function function = functionOf(request.function);
  const size_t count = function.kernel ? function.kernel->parameterBytes().size() : 0;
  std::vector<void *> unpacked;
  if (!request.parameters)
    unpacked = unpack(driver(), function.handle, request.extra, count);
  if (!function.kernel || (!request.parameters && unpacked.size() != count)) {
    ++tally.unchecked;
    return std::nullopt;
  }

  void *const *parameters = request.parameters ? request.parameters : unpacked.data();
  shim::Ruling ruling =
      function.kernel->rule(tally.mode, request.config, parameters, [this](CUdeviceptr address) {
        return regions.find(driver(), address);
      });
  Verdict verdict = ruling.decision->verdict;
  if (const std::string &failure = ruling.decision->reply.text("failure"); !failure.empty()) {
    functions[request.function].kernel = nullptr;
    throw std::runtime_error("a kernel runs unchecked: " + failure);
  }
  lock.unlock();

  std::optional<CUresult> result;
  if (verdict == Verdict::Refused)
    result = recoverableError;
  else if (verdict == Verdict::Guarded && !function.failedToGuard)
    result = guard(request, start, function, ruling, parameters);
  if (verdict == Verdict::Guarded && !result)
    verdict = Verdict::Unproved;
  ++tally.launches[static_cast<size_t>(verdict)];
  if (ruling.inSlab && verdict != Verdict::Refused)
    ++tally.inSlabs;
  return result;
}

std::optional<CUresult> Watcher::guard(const Request &request, Starter start,
                                       const Function &function, shim::Ruling &ruling,
                                       void *const *parameters) {
  const cuda::Driver &cuda = *loadedDriver;
  shim::Image &image = *ruling.decision->image;
  const std::span own(parameters, function.kernel->parameterBytes().size());
  bool hasStarted = false;
  const auto startGuarded = [&](CUfunction kernel, void **values) {
    const CUresult result = start(kernel, values, nullptr);
    hasStarted = result == CUDA_SUCCESS;
    return result;
  };

  std::string table;
  try {
    if (!request.isNode) {
      table = shim::runGuarded(cuda, ruling, request.config, own, function.module, startGuarded);
    } else if (image.description.text("global").empty()) {
      const std::lock_guard lock(image.running);
      cuda.check(startGuarded(image.loaded(cuda).function(request.config.sharedMemBytes),
                              cuda::withBounds({own.begin(), own.end()}, ruling.bounds).data()),
                 "add the kernel to a graph");
    } else {
      throw cuda::DriverError("a graph's node cannot mirror device variables",
                              CUDA_ERROR_NOT_FOUND);
    }
  } catch (const cuda::DriverError &error) {
    if (hasStarted)
      return error.result;
    update([&](Watcher &) {
      if (const auto known = functions.find(request.function); known != functions.end())
        known->second.failedToGuard = true;
      tell("warning", "'" + ruling.decision->request.text("symbol") +
                          "' runs without checks: " + error.what());
    });
    return std::nullopt;
  }

  if (!table.empty())
    return report(*function.kernel, *ruling.decision, std::move(table));
  if (unsigned long long context = 0;
      (request.isNode || shim::isCapturing(cuda, request.config.hStream)) &&
      cuda.contextId(nullptr, &context) == CUDA_SUCCESS)
    update([&](Watcher &) {
      captured.insert_or_assign({&image, context},
                                Captured{function.kernel, ruling.decision, context});
    });
  return CUDA_SUCCESS;
}

CUresult Watcher::report(shim::CheckedKernel &kernel, const shim::Decision &decision,
                         std::string table) {
  ++tally.caught;
  update([&](Watcher &) { kernel.explain(decision, std::move(table)); });
  return recoverableError;
}

CUresult Watcher::graphLaunched(CUstream stream) noexcept {
  Watcher *watcher = get();
  std::vector<Captured> launches;
  update([&](Watcher &self) {
    ++self.tally.graphLaunches;
    unsigned long long context = 0;
    if (self.captured.empty() || shim::isCapturing(self.driver(), stream) ||
        self.driver().contextId(nullptr, &context) != CUDA_SUCCESS)
      return;
    for (const auto &[key, launch] : self.captured)
      if (launch.context == context)
        launches.push_back(launch);
  });

  CUresult result = CUDA_SUCCESS;
  try {
    for (const Captured &launch : launches) {
      const cuda::Driver &cuda = *watcher->loadedDriver;
      const shim::RelaxedCapture relaxed(cuda);
      std::unique_lock lock(launch.decision->image->running);
      std::string table = launch.decision->image->loaded(cuda).takeFaults(stream);
      lock.unlock();
      if (!table.empty())
        result = watcher->report(*launch.kernel, *launch.decision, std::move(table));
    }
  } catch (const cuda::DriverError &error) {
    return error.result;
  } catch (const std::exception &error) {
    complain(error.what());
  }
  return result;
}

} // namespace kcheck::preload
