#include "analyzer/launch/Architecture.h"
#include "analyzer/support/InputError.h"
#include "replay/ConcreteLaunch.h"
#include "replay/gpu/GpuTarget.h"
#include "runtime-shim/cuda/LoadedKernel.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

namespace kcheck::replay {
namespace {

using Kind = launch::Argument::Kind;

constexpr auto patience = std::chrono::seconds(30);

cuda::Sizes toSizes(const Index3 &sizes) {
  return {static_cast<unsigned>(sizes[0]), static_cast<unsigned>(sizes[1]),
          static_cast<unsigned>(sizes[2])};
}

/// The storage of a launch's buffers, filled as the scenario says.
class Buffers {
public:
  explicit Buffers(const cuda::Driver &driver) : driver(driver) {}
  Buffers(const Buffers &) = delete;
  Buffers &operator=(const Buffers &) = delete;
  ~Buffers() {
    for (const auto &[owner, address] : storages)
      driver.free(address);
  }

  void allocate(const ConcreteLaunch &launch) {
    std::map<unsigned, Int> sizes;
    for (const ConcreteArgument &argument : launch.arguments)
      if (argument.kind == Kind::Buffer)
        sizes[argument.owner] = argument.storageBytes;
    Int total = 0;
    for (const auto &[owner, bytes] : sizes)
      total += std::min(bytes, pow2(100));
    size_t available = 0, installed = 0;
    driver.check(driver.memoryInfo(&available, &installed), "measure device memory");

    for (const auto &[owner, bytes] : sizes) {
      const size_t size = std::max<Int>(bytes, 1);
      CUdeviceptr address = 0;
      const CUresult result =
          total > available ? CUDA_ERROR_OUT_OF_MEMORY : driver.allocate(&address, size);
      if (result == CUDA_ERROR_OUT_OF_MEMORY)
        throw InputError("too little device memory: the replay needs " + toString(total) +
                         " bytes and " + std::to_string(available) +
                         " are free; a replay on the CPU needs none");
      driver.check(result, "allocate a buffer");
      storages[owner] = address;
      driver.check(driver.setBytes(address, 0, size, nullptr), "clear a buffer");
    }
    for (const ConcreteArgument &argument : launch.arguments) {
      if (argument.fill.value_or(0) != 0)
        fill(argument, {argument.viewBegin, argument.viewEnd, *argument.fill});
      for (const ConcreteArgument::Run &run : argument.runs)
        fill(argument, run);
    }
  }

  void write(CUdeviceptr address, Int value, size_t bytes) const {
    driver.check(driver.copyIn(address, &value, std::min(bytes, sizeof value)), "fill a buffer");
  }

  CUdeviceptr startOf(const ConcreteArgument &argument) const {
    return storages.at(argument.owner);
  }
  void abandon() { storages.clear(); }

private:
  /// Writes one element, then doubles what is written.
  void fill(const ConcreteArgument &argument, const ConcreteArgument::Run &run) const {
    const CUdeviceptr start = startOf(argument) + static_cast<uint64_t>(run.begin);
    const size_t bytes = run.end - run.begin;
    write(start, run.value, std::min<size_t>(argument.element.bytes, bytes));
    for (size_t done = argument.element.bytes; done < bytes; done *= 2)
      driver.check(driver.copyWithin(start + done, start, std::min(done, bytes - done), nullptr),
                   "fill a buffer");
  }

  const cuda::Driver &driver;
  std::map<unsigned, CUdeviceptr> storages;
};

void writeContents(const cuda::Driver &driver, CUmodule module, const Buffers &buffers,
                   const ConcreteLaunch &launch, const Contents &contents) {
  CUdeviceptr start = 0;
  size_t bytes = 0;
  if (!contents.argument) {
    driver.findGlobal(&start, &bytes, module, contents.global.c_str());
  } else if (const ConcreteArgument &argument = launch.arguments.at(*contents.argument);
             argument.kind == Kind::Buffer) {
    start = buffers.startOf(argument);
    bytes = argument.storageBytes;
  }
  if (start != 0 && contents.byteOffset >= 0 && contents.byteOffset + contents.bytes <= bytes)
    buffers.write(start + static_cast<uint64_t>(contents.byteOffset), contents.value,
                  contents.bytes);
}

/// The bytes of the kernel's parameters, and the bounds that follow them.
struct Parameters {
  Parameters(const launch::Signature &signature, const ConcreteLaunch &launch,
             const Buffers &buffers) {
    for (const uint64_t bytes : signature.parameterBytes)
      values.emplace_back(bytes);
    for (size_t i = 0; i < signature.parameters.size(); ++i) {
      const launch::Parameter &parameter = signature.parameters[i];
      const ConcreteArgument &argument = launch.arguments[i];
      uint64_t bits = argument.bits;
      if (argument.kind == Kind::Buffer) {
        bounds.push_back({buffers.startOf(argument), static_cast<uint64_t>(argument.storageBytes)});
        bits = bounds.back().start + static_cast<uint64_t>(argument.offset);
      } else if (parameter.kind == launch::Parameter::Kind::Pointer) {
        // An undescribed pointer gets no bytes either, so that its accesses are suppressed.
        bits = argument.kind == Kind::Null ? 0 : 1ULL << 20;
        bounds.push_back({bits, 0});
      }
      std::vector<char> &value = values.at(parameter.position);
      std::memcpy(&value.at(parameter.byteOffset), &bits,
                  std::min<size_t>({(parameter.bits + 7) / 8, sizeof bits,
                                    value.size() - parameter.byteOffset}));
    }
  }

  std::vector<void *> pointers() {
    std::vector<void *> own;
    for (std::vector<char> &value : values)
      if (!value.empty())
        own.push_back(value.data());
    return cuda::withBounds(own, bounds);
  }

  std::vector<std::vector<char>> values;
  std::vector<cuda::Bounds> bounds;
};

bool finishesInTime(const cuda::Driver &driver) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (driver.queryStream(nullptr) == CUDA_ERROR_NOT_READY) {
    if (std::chrono::steady_clock::now() > deadline)
      return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

} // namespace

struct GpuReplay::State {
  Outcome execute(const launch::BoundLaunch &bound, const Scenario &scenario, gpu::Plan plan);
  Outcome launch(const ConcreteLaunch &launch, const gpu::Plan &plan);

  frontend::Kernel kernel;
  const llvm::Function &lowered;
  std::optional<cuda::Driver> driver;
  /// Set when a kernel is still running, after which the device is not used again.
  bool isStuck = false;
};

Outcome GpuReplay::State::execute(const launch::BoundLaunch &bound, const Scenario &scenario,
                                  gpu::Plan plan) try {
  if (bound.arguments.size() > kernel.signature.parameters.size())
    throw InputError("a replay on a GPU cannot check the buffers behind a table of pointers; "
                     "replay on the CPU");
  if (!driver)
    driver.emplace();
  driver->ensureContext();
  plan.arch = driver->architecture();
  driver->version(&plan.driverVersion);

  std::optional<ConcreteLaunch> concrete;
  try {
    concrete.emplace(kernel.signature, bound, scenario);
  } catch (const InputError &error) {
    return {{}, error.what()};
  }
  if (concrete->isEmpty())
    return {};
  plan.blockSize = concrete->block;
  plan.cluster = concrete->cluster;
  plan.block = scenario.block;
  plan.thread = scenario.thread;
  return launch(*concrete, plan);
} catch (const cuda::DriverError &error) {
  throw InputError(std::string("cannot replay on a GPU: ") + error.what());
}

Outcome GpuReplay::State::launch(const ConcreteLaunch &launch, const gpu::Plan &plan) {
  Outcome unfinished{{}, "the kernel did not finish on the GPU"};
  if (isStuck)
    return unfinished;
  // The hardware would take kcheck's own fields for a map.
  if (std::ranges::any_of(kernel.signature.parameters, &launch::Parameter::isInTensorMap))
    return {{}, "a kernel that takes a tensor map is replayed only on the CPU"};
  Buffers buffers(*driver);
  buffers.allocate(launch);
  const gpu::Program program = gpu::compile(kernel, lowered, plan);
  cuda::LoadedKernel loaded(*driver, program.ptx, program.entry);
  for (const Contents &contents : launch.contents)
    writeContents(*driver, loaded.module(), buffers, launch, contents);

  Parameters parameters(kernel.signature, launch, buffers);
  const CUlaunchConfig config = cuda::configOf(toSizes(launch.grid), toSizes(launch.block),
                                               static_cast<unsigned>(launch.sharedBytes));
  Outcome outcome{{}, program.gap};
  try {
    const CUfunction function = loaded.function(config.sharedMemBytes);
    if (const auto [x, y, z] = launch.cluster.value_or(Index3{});
        x * y * z > launch::portableClusterBlocks)
      driver->check(driver->setFunctionAttribute(
                        function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
                    "allow large clusters");
    driver->check(driver->launch(&config, function, parameters.pointers().data(), nullptr),
                  "start the kernel");
    isStuck = !finishesInTime(*driver);
    if (isStuck) {
      buffers.abandon();
      loaded.abandon();
      return unfinished;
    }
    const std::string table = loaded.takeFaults(nullptr);
    outcome.faults = program.faultsIn(table);
    if (gpu::gaveUpWaiting(table))
      outcome.stopped = "the block waits for one that was not run";
  } catch (const cuda::DriverError &error) {
    return {{}, error.what()};
  }

  const auto isUndescribed = [&](const Fault &fault) {
    return fault.argument && launch.arguments[*fault.argument].kind == Kind::Undescribed;
  };
  if (std::erase_if(outcome.faults, isUndescribed) != 0)
    outcome.stopped = "an access goes through an undescribed pointer";
  return outcome;
}

GpuReplay::GpuReplay(const frontend::Kernel &kernel, const llvm::Function &lowered)
    : state(new State{kernel, lowered}) {}

GpuReplay::~GpuReplay() = default;

Outcome GpuReplay::runGrid(const launch::BoundLaunch &launch, const Scenario &scenario) {
  return state->execute(launch, scenario, {});
}

Outcome GpuReplay::run(const launch::BoundLaunch &launch, const Scenario &scenario) {
  gpu::Plan plan;
  plan.blocks = {scenario.block};
  Outcome outcome = state->execute(launch, scenario, plan);
  if (!scenario.findRaces)
    return outcome;

  // The CPU's shadow memory names the pairs. The GPU shows that both parties of one touch the byte
  // between the same barriers.
  for (const Fault &fault : CpuReplay(state->kernel, state->lowered).run(launch, scenario).faults) {
    if (fault.kind != Fault::Kind::Race)
      continue;
    plan.blocks = {fault.block, fault.otherBlock};
    plan.race = fault;
    const std::vector<Fault> seen = state->execute(launch, scenario, plan).faults;
    if (std::ranges::count(seen, Fault::Kind::Race, &Fault::kind) != 0)
      outcome.faults.push_back(fault);
  }
  return outcome;
}

} // namespace kcheck::replay
