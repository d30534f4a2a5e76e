#include "runtime-shim/preload/Watcher.h"

#include "runtime-shim/preload/Environment.h"
#include "runtime-shim/preload/Symbols.h"

#include <algorithm>
#include <cstdio>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace kcheck::preload {
namespace {

using shim::Verdict;

/// What a refused launch returns, and the first wait after a fault. It is not sticky.
constexpr CUresult recoverableError = CUDA_ERROR_INVALID_VALUE;

shim::Tally *mapTally(const std::string &folder) {
  const int file = open((folder + shim::tallyName).c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0)
    return nullptr;
  void *mapping = mmap(nullptr, sizeof(shim::Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return mapping == MAP_FAILED ? nullptr : static_cast<shim::Tally *>(mapping);
}

} // namespace

Watcher::Watcher(const std::string &folder, shim::Tally &tally)
    : connection(shim::Connection::Way::Socket, folder + shim::socketName),
      functions(connection, folder), tally(tally), launchesBlock(isOne("CUDA_LAUNCH_BLOCKING")) {}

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
    pthread_atfork([] { get()->mutex.lock(); }, [] { get()->mutex.unlock(); },
                   [] {
                     get()->faults = {};
                     get()->mutex.unlock();
                   });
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

void Watcher::warnOnce(const std::string &text) {
  if (warnings.insert(text).second)
    connection.tell("warning", text);
}

void Watcher::judgeAllocation(CUresult result, uint64_t bytes) {
  if (const std::string complaint = shim::complainAboutSize(bytes); !complaint.empty()) {
    ++tally.badAllocations;
    connection.tell("error", complaint);
  } else if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    ++tally.outOfMemory;
    connection.tell("note", shim::describeOutOfMemory(driver(), bytes));
  }
}

CUresult Watcher::launch(Request request, Starter start) noexcept {
  if (request.isNode)
    update([&](Watcher &self) {
      if (const auto known = self.originals.find(request.function); known != self.originals.end())
        request.function = known->second;
    });
  if (Watcher *watcher = get(); watcher && request.function) {
    try {
      if (const std::optional<CUresult> result = watcher->intervene(request, start))
        return *result;
    } catch (const std::exception &error) {
      watcher->tally.addUnchecked("", 1);
      complain(error.what());
    }
  }
  return start(request.function, request.parameters, request.extra);
}

void Watcher::passUnchecked(unsigned launches, const char *entryPoint) noexcept {
  update([&](Watcher &self) {
    self.tally.addUnchecked("", launches);
    self.warnOnce(std::string("launches through ") + entryPoint + " run unchecked");
  });
}

shim::Region Watcher::regionFor(const Request &request, CUdeviceptr address) {
  shim::Region region = regions.find(driver(), address);
  // More of a reserved range may be mapped by the time that a graph runs.
  if (regions.isReserved(address) && region.kind != shim::LeafValue::Undescribed &&
      (request.isNode || shim::isCapturing(driver(), request.config.hStream)))
    region.kind = shim::LeafValue::Part;
  return region;
}

std::optional<CUresult> Watcher::intervene(const Request &request, Starter start) {
  std::unique_lock lock(mutex);
  const cuda::Driver &cuda = driver();
  collectFaults(Wait::No);
  const CUcontext context =
      request.context ? request.context : shim::contextOf(cuda, request.config.hStream);
  const shim::InContext inContext(cuda, context);
  const std::shared_ptr<Function> function = functions.find(cuda, context, request.function);
  const auto leaveUnchecked = [&](const char *cause) {
    if (cause)
      warnOnce("'" + function->kernel->symbol() + "' runs unchecked: " + cause);
    tally.addUnchecked(function->owner, 1);
    return std::nullopt;
  };
  if (!function->kernel || function->failedToDecide)
    return leaveUnchecked(nullptr);
  if (const char *cause = request.uncertainty())
    return leaveUnchecked(cause);
  const size_t count = function->kernel->parameterBytes().size();
  std::vector<void *> unpacked;
  if (!request.parameters)
    unpacked = request.unpack(cuda, function->handle, count);
  if (!request.parameters && unpacked.size() != count)
    return leaveUnchecked("its arguments cannot be read");

  void *const *parameters = request.parameters ? request.parameters : unpacked.data();
  regions.usedIn(context);
  // The prover takes a buffer to be apart from every variable, and guarded code has copies of them.
  bool pointsToVariable = false;
  shim::Ruling ruling = function->kernel->rule(
      tally.mode, request.geometry(cuda, function->handle), parameters,
      [&](CUdeviceptr address) {
        const shim::Region region = regionFor(request, address);
        if (std::ranges::count(function->variables, region.start) == 0)
          return region;
        pointsToVariable = true;
        return shim::Region::undescribed();
      },
      [&](const void *bytes) { return tensorMaps.find(bytes); });
  Verdict verdict = ruling.decision->verdict;
  if (const std::string &failure = ruling.decision->reply.text("failure"); !failure.empty()) {
    function->failedToDecide = true;
    return leaveUnchecked(failure.c_str());
  }
  if (verdict == Verdict::Guarded && pointsToVariable)
    warnOnce("'" + function->kernel->symbol() +
             "' runs without checks: an argument points to a variable that it also names");
  const bool canGuard = !function->failedToGuard && !pointsToVariable;
  lock.unlock();

  std::optional<CUresult> result;
  if (verdict == Verdict::Refused)
    result = recoverableError;
  else if (verdict == Verdict::Guarded && canGuard)
    result = guard(request, start, *function, ruling, parameters);
  if (verdict == Verdict::Guarded && !result)
    verdict = Verdict::Unproved;
  tally.add(verdict, ruling.inSlab);
  return result;
}

std::optional<CUresult> Watcher::guard(const Request &request, Starter start, Function &function,
                                       shim::Ruling &ruling, void *const *parameters) {
  const cuda::Driver &cuda = *loadedDriver;
  shim::Image &image = *ruling.decision->image;
  const std::span own(parameters, function.kernel->parameterBytes().size());
  CUfunction started = nullptr;
  const auto startGuarded = [&](CUfunction kernel, void **values) {
    const CUresult result = start(kernel, values, nullptr);
    started = result == CUDA_SUCCESS ? kernel : nullptr;
    return result;
  };

  const bool isInGraph = request.isNode || shim::isCapturing(cuda, request.config.hStream);
  const bool hasVariables = !image.description.text("global").empty();
  try {
    Faults::Ticket ticket;
    {
      const std::lock_guard lock(mutex);
      ticket = faults.enrol(cuda, {function.kernel, ruling.decision}, isInGraph);
    }
    // This runs before the runtime's own handler, which it registered before its first launch.
    std::call_once(collectsAtExit, [] {
      std::atexit([] { update([](Watcher &self) { self.collectFaults(Wait::Yes); }); });
    });
    const std::array<void *, 2> trailing{&ticket.signal, &ticket.launch};
    if (request.isNode && hasVariables)
      throw cuda::DriverError("a graph's node cannot mirror device variables",
                              CUDA_ERROR_NOT_FOUND);
    shim::queueGuarded(cuda, ruling, request.config, own, trailing,
                       {function.handle, function.module}, startGuarded);
  } catch (const cuda::DriverError &error) {
    if (started)
      return error.result;
    update([&](Watcher &) {
      function.failedToGuard = true;
      warnOnce("'" + function.kernel->symbol() + "' runs without checks: " + error.what());
    });
    return std::nullopt;
  }

  // The copies of variables around a captured kernel cannot be taken back.
  if (isInGraph && !hasVariables)
    update([&](Watcher &) { originals[started] = request.function; });
  return launchesBlock && !isInGraph ? waited(CUDA_SUCCESS) : CUDA_SUCCESS;
}

void Watcher::collectFaults(Wait wait) {
  if (faults.isIdle())
    return;
  if (wait == Wait::Yes)
    faults.wait(driver());
  for (auto &[suspect, table] : faults.take(driver())) {
    ++tally.caught;
    owesError = true;
    suspect.kernel->explain(*suspect.decision, std::move(table));
  }
}

CUresult Watcher::waited(CUresult result) noexcept {
  if (result != CUDA_SUCCESS)
    return result;
  update([](Watcher &self) { self.collectFaults(Wait::No); });
  update([&](Watcher &self) {
    if (std::exchange(self.owesError, false))
      result = recoverableError;
  });
  return result;
}

CUresult Watcher::graphLaunched() noexcept {
  Watcher *watcher = get();
  if (!watcher)
    return CUDA_SUCCESS;
  ++watcher->tally.graphLaunches;
  if (watcher->launchesBlock)
    return waited(CUDA_SUCCESS);
  update([](Watcher &self) { self.collectFaults(Wait::No); });
  return CUDA_SUCCESS;
}

} // namespace kcheck::preload
