#include "runtime-shim/api/Report.h"
#include "runtime-shim/client/Allocation.h"
#include "runtime-shim/client/GuardedLaunch.h"

#include <dlfcn.h>
#include <filesystem>

using namespace kcheck;
using namespace kcheck::shim;

namespace {

/// The program that was installed with this library, or else the one on the PATH.
std::string findProgram() {
  if (const char *given = std::getenv("KCHECK_EXECUTABLE"))
    return given;
  Dl_info self{};
  std::error_code error;
  if (dladdr(reinterpret_cast<void *>(findProgram), &self) != 0) {
    const auto library = std::filesystem::canonical(self.dli_fname, error);
    if (const auto path = library.parent_path() / "../bin/kcheck"; exists(path, error))
      return path;
  }
  return "kcheck";
}

struct Shared {
  std::mutex turn;
  cuda::Driver driver;
  Connection connection{Connection::Way::Spawn, findProgram()};
  /// Tells apart two loads of a file that was edited in between.
  uint64_t loadCount = 0;
};

[[noreturn]] void reject(const std::string &complaint) { throw WorkerError(complaint, true); }

void require(bool holds, const char *complaint) {
  if (!holds)
    reject(complaint);
}

/// Turns whatever `action` throws into a status.
template <class Action>
kcheck_status attempt(kcheck_report **result, Action action) noexcept {
  if (result)
    *result = nullptr;
  try {
    kcheck_report report;
    kcheck_status status = KCHECK_INTERNAL_ERROR;
    try {
      status = action(report);
    } catch (const cuda::DriverError &error) {
      status =
          error.result == CUDA_ERROR_OUT_OF_MEMORY ? KCHECK_OUT_OF_MEMORY : KCHECK_DRIVER_ERROR;
      report.text = error.what();
    } catch (const WorkerError &error) {
      status = error.blamesInput ? KCHECK_BAD_INPUT : KCHECK_INTERNAL_ERROR;
      report.text = error.what();
    } catch (const std::exception &error) {
      report.text = error.what();
    }
    if (result)
      *result = new kcheck_report(std::move(report));
    return status;
  } catch (...) {
    return KCHECK_INTERNAL_ERROR;
  }
}

/// Buffers that overlap are one storage: the prover takes different ones to be disjoint.
std::optional<Region> findRegion(std::span<const kcheck_buffer> buffers, CUdeviceptr address) {
  std::optional<Region> found;
  for (const auto &[data, bytes] : buffers) {
    const auto start = reinterpret_cast<CUdeviceptr>(data);
    if (address - start < bytes || (address - start == bytes && !found))
      found = Region{start, bytes};
  }
  for (bool grew = found.has_value(); grew;) {
    grew = false;
    for (const auto &[data, bytes] : buffers) {
      const auto start = reinterpret_cast<CUdeviceptr>(data), end = found->start + found->bytes;
      if (start >= end || start + bytes <= found->start)
        continue;
      const CUdeviceptr least = std::min(start, found->start);
      const uint64_t span = std::max(start + bytes, end) - least;
      grew |= span != found->bytes;
      found = Region{least, span};
    }
  }
  return found;
}

} // namespace

struct kcheck_session {
  std::shared_ptr<Shared> shared;
};

struct kcheck_kernel {
  kcheck_status launch(const kcheck_launch &launch, kcheck_report &report);
  void gather(const kcheck_launch &launch);
  CUmodule originalModule(const Image &guarded, const cuda::Sizes &block);

  std::shared_ptr<Shared> shared;
  CheckedKernel checked;
  /// The caller's own compilation, or null.
  CUfunction function;
  std::vector<void *> parameters;
};

void kcheck_kernel::gather(const kcheck_launch &launch) {
  const std::vector<size_t> &sizes = checked.parameterBytes();
  if (launch.argument_count != sizes.size() || (!launch.arguments && !sizes.empty()))
    reject("the kernel takes " + std::to_string(sizes.size()) + " arguments, not " +
           std::to_string(launch.arguments ? launch.argument_count : 0));
  parameters.clear();
  for (size_t i = 0; i < sizes.size(); ++i) {
    const auto &[value, bytes] = launch.arguments[i];
    if (!value || bytes != sizes[i])
      reject("argument " + std::to_string(i) + " has " + std::to_string(value ? bytes : 0) +
             " bytes, but its parameter has " + std::to_string(sizes[i]));
    parameters.push_back(const_cast<void *>(value));
  }
}

CUmodule kcheck_kernel::originalModule(const Image &guarded, const cuda::Sizes &block) {
  const cuda::Driver &driver = shared->driver;
  if (guarded.description.text("global").empty())
    return nullptr;
  if (!function)
    return checked.plainImage(block).loaded(driver).module();
  CUmodule module = nullptr;
  driver.check(driver.functionModule(&module, function), "find the function's module");
  return module;
}

kcheck_status kcheck_kernel::launch(const kcheck_launch &launch, kcheck_report &report) {
  constexpr std::array modes{Mode::Guard, Mode::Check, Mode::GuardAll};
  if (static_cast<size_t>(launch.mode) >= modes.size() || (!launch.buffers && launch.buffer_count))
    reject("the launch has an unknown mode or lacks its buffers");
  const std::lock_guard lock(shared->turn);
  const cuda::Driver &driver = shared->driver;
  driver.ensureContext();
  gather(launch);
  CUlaunchConfig config =
      cuda::configOf(std::to_array(launch.grid), std::to_array(launch.block), launch.shared_bytes);
  config.hStream = static_cast<CUstream>(launch.stream);
  if (config.gridDimX == 0 || config.gridDimY == 0 || config.gridDimZ == 0) {
    report.protection = KCHECK_PROVED;
    return KCHECK_OK;
  }

  Geometry geometry = geometryOf(config);
  if (function)
    geometry.cluster = requiredCluster(driver, function);
  Ruling ruling =
      checked.rule(modes[launch.mode], geometry, parameters.data(), [&](CUdeviceptr at) {
        const std::optional<Region> given = findRegion({launch.buffers, launch.buffer_count}, at);
        return given ? *given : askDriverForRegion(driver, at).value_or(Region::undescribed());
      });
  const Decision &decision = *ruling.decision;
  const auto start = [&](CUfunction kernel, void **values) {
    return driver.launch(&config, kernel, values, nullptr);
  };
  if (decision.verdict == Verdict::Guarded) {
    require(!isCapturing(driver, config.hStream),
            "a launch that needs checks cannot be captured: nothing would read its faults");
    report.protection = KCHECK_GUARDED;
    queueGuarded(driver, ruling, config, parameters, {},
                 {function, originalModule(*decision.image, cuda::blockOf(config))}, start);
    const RelaxedCapture relaxed(driver);
    std::string table = decision.image->loaded(driver).takeFaults(config.hStream);
    if (table.empty()) {
      report.read(decision.reply);
      return KCHECK_OK;
    }
    const Message findings = checked.explain(decision, std::move(table));
    report.read(findings);
    return KCHECK_FAULT;
  }

  if (decision.verdict == Verdict::Proved)
    report.protection = KCHECK_PROVED;
  else
    report.read(decision.reply);
  if (decision.verdict == Verdict::Refused)
    return KCHECK_REFUSED;
  if (!decision.reply.text("failure").empty())
    return KCHECK_INTERNAL_ERROR;
  driver.check(start(function ? function
                              : checked.plainImage(cuda::blockOf(config))
                                    .loaded(driver)
                                    .function(config.sharedMemBytes),
                     parameters.data()),
               "start the kernel");
  return KCHECK_OK;
}

extern "C" {

kcheck_status kcheck_session_open(kcheck_session **session, kcheck_report **report) {
  return attempt(report, [&](kcheck_report &) {
    require(session, "there is no place for the session");
    *session = nullptr;
    auto shared = std::make_shared<Shared>();
    shared->driver.ensureContext();
    *session = new kcheck_session{std::move(shared)};
    return KCHECK_OK;
  });
}

void kcheck_session_close(kcheck_session *session) { delete session; }

kcheck_status kcheck_kernel_load(kcheck_session *session, const kcheck_source *source,
                                 kcheck_kernel **kernel, kcheck_report **report) {
  return attempt(report, [&](kcheck_report &) {
    require(kernel, "there is no place for the kernel");
    *kernel = nullptr;
    require(session, "the session is not open");
    require(source && source->struct_size >= sizeof *source, "the source's struct_size is not set");
    Shared &shared = *session->shared;
    const std::lock_guard lock(shared.turn);
    shared.driver.ensureContext();

    Message identity = describeDevice(shared.driver);
    identity.add("instance", ++shared.loadCount)
        .add("folder", std::filesystem::current_path())
        .add("path", source->path && *source->path ? source->path : "kernel.cu")
        .add("name", source->kernel ? source->kernel : "");
    if (source->text)
      identity.add("text", source->text);
    for (size_t i = 0; i < source->flag_count; ++i) {
      require(source->flags && source->flags[i], "a flag is null");
      identity.add("flag", source->flags[i]);
    }
    const auto function = static_cast<CUfunction>(source->function);
    // The caller can reach every variable of its own module.
    if (function)
      identity.add(describeFunction(shared.driver, function)).add("exposed", "*");
    CheckedKernel checked(shared.connection, identity);
    require(!function || hasParameters(shared.driver, function, checked.parameterBytes()),
            "the function's parameters are not those of the source");
    *kernel = new kcheck_kernel{session->shared, std::move(checked), function};
    return KCHECK_OK;
  });
}

void kcheck_kernel_free(kcheck_kernel *kernel) {
  if (kernel)
    kernel->checked.release(kernel->shared->driver);
  delete kernel;
}

kcheck_status kcheck_kernel_launch(kcheck_kernel *kernel, const kcheck_launch *launch,
                                   kcheck_report **report) {
  return attempt(report, [&](kcheck_report &filled) {
    if (!kernel || !launch || launch->struct_size < sizeof *launch)
      reject(kernel ? "the launch's struct_size is not set" : "the kernel is not loaded");
    return kernel->launch(*launch, filled);
  });
}

kcheck_status kcheck_allocate(kcheck_session *session, int64_t bytes, void **data,
                              kcheck_report **report) {
  return attempt(report, [&](kcheck_report &filled) {
    require(data, "there is no place for the pointer");
    *data = nullptr;
    require(session, "the session is not open");
    filled.text = complainAboutSize(bytes);
    if (!filled.text.empty())
      return KCHECK_BAD_SIZE;
    const cuda::Driver &driver = session->shared->driver;
    driver.ensureContext();
    CUdeviceptr address = 0;
    const CUresult result = bytes == 0 ? CUDA_SUCCESS : driver.allocate(&address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
      throw cuda::DriverError(describeOutOfMemory(driver, bytes), result);
    driver.check(result, "allocate");
    *data = reinterpret_cast<void *>(address);
    return KCHECK_OK;
  });
}

void kcheck_deallocate(kcheck_session *session, void *data) {
  if (session && data)
    session->shared->driver.free(reinterpret_cast<CUdeviceptr>(data));
}
}
